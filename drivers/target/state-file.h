/* SPDX-License-Identifier: GPL-2.0 */
/* An export's state file, and the roster's. Documentation/admin/recovery.rst gives the rules. */
#ifndef RBLKT_STATE_FILE_H
#define RBLKT_STATE_FILE_H

struct rblk_reason;
struct rblk_roster;
struct rblk_state;

enum rblkt_write_mode {
	RBLKT_WRITE_ALL,
	RBLKT_WRITE_CHANGES,	/* only if what the file reads as is known to be on its disk */
};

/* A file that is missing or damaged reads as all zeroes. */
int rblkt_state_read(const char *id, struct rblk_state *state, struct rblk_reason *why);
int rblkt_state_write(const char *id, struct rblk_state *state, enum rblkt_write_mode mode,
		      struct rblk_reason *why);

/* Returns -ENOENT, with no reason, if there is none. One that is damaged is an error. */
int rblkt_roster_read(struct rblk_roster *roster, struct rblk_reason *why);
int rblkt_roster_write(struct rblk_roster *roster, enum rblkt_write_mode mode,
		       struct rblk_reason *why);

#endif
