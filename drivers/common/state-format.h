/* SPDX-License-Identifier: GPL-2.0 */
/* Encoding, checking and decoding an export's state file, whose layout is in uapi. */
#ifndef RBLK_STATE_FORMAT_H
#define RBLK_STATE_FORMAT_H

#include <common/shim.h>
#include <uapi/rblk_state.h>

/* A record, as the newest format has it. Too large for a stack. */
struct rblk_state {
	struct rblk_state_head head;
	struct rblk_state_disk disk;	/* all zero if the format had none */
	struct rblk_state_lineage lineage;	/* likewise */
	struct rblk_state_pr pr;	/* likewise */
	struct rblk_state_host hosts[RBLK_STATE_MAX_HOSTS];
};

/* Completes the head. Returns how many bytes of @state make one copy. */
size_t rblk_state_encode(struct rblk_state *state);

/*
 * Decodes the first whole copy, in whichever format. @read is like pread(), but
 * returns a negative errno.
 *
 * Returns 0; -EPROTONOSUPPORT if a later release wrote the file; an error of
 * @read's; or -EUCLEAN if every copy is missing or damaged.
 */
int rblk_state_decode(struct rblk_state *state,
		      ssize_t (*read)(void *file, void *buffer, size_t size, loff_t position),
		      void *file);

#endif
