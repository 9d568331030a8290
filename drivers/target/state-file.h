/* SPDX-License-Identifier: GPL-2.0 */
/* An export's state file. Documentation/admin/recovery.rst gives the rules. */
#ifndef RBLKT_STATE_FILE_H
#define RBLKT_STATE_FILE_H

#include <uapi/rblk_state.h>

struct rblk_reason;

/* A record, as the newest format has it. */
struct rblkt_state {
	struct rblk_state_head head;
	struct rblk_state_disk disk;	/* all zero if the format had none */
	struct rblk_state_host hosts[RBLK_STATE_MAX_HOSTS];
};

/* A file that is missing or damaged reads as all zeroes. */
int rblkt_state_read(const char *id, struct rblkt_state *state,
		     struct rblk_reason *why);
int rblkt_state_write(const char *id, struct rblkt_state *state,
		      struct rblk_reason *why);

#endif
