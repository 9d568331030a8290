/* SPDX-License-Identifier: GPL-2.0 */
/* Guessing what was meant. A guess is only ever suggested, and never acted on. */
#ifndef RBLK_TOOL_SLIP_H
#define RBLK_TOOL_SLIP_H

struct guess {
	const char *typed;
	const char *best;	/* NULL until a candidate is near enough */
	unsigned int distance;
	bool is_tied;		/* another is as near */
};

/* Keeps @candidate if it is the nearest yet to what was typed. */
void slip_consider(struct guess *guess, const char *candidate);

/*
 * If @typed is a SPEC as NFS, scp or mount(8) would have it, returns ours for the
 * caller to free, and otherwise NULL.
 */
char *slip_mend_spec(const char *typed);

#endif
