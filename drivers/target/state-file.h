/* SPDX-License-Identifier: GPL-2.0 */
/* An export's state file. Documentation/admin/recovery.rst gives the rules. */
#ifndef RBLKT_STATE_FILE_H
#define RBLKT_STATE_FILE_H

struct rblk_reason;
struct rblk_state;

enum rblkt_write_mode {
	RBLKT_WRITE_ALL,
	RBLKT_WRITE_CHANGES,	/* only if what the file reads as is known to be on its disk */
};

/* A file that is missing or damaged reads as all zeroes. */
int rblkt_state_read(const char *id, struct rblk_state *state, struct rblk_reason *why);
int rblkt_state_write(const char *id, struct rblk_state *state, enum rblkt_write_mode mode,
		      struct rblk_reason *why);

#endif
