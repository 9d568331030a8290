/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_BACKOFF_H
#define RBLK_BACKOFF_H

/* When a path is to connect, and for how long it is to try. */
struct rblk_backoff {
	unsigned long changed;		/* when it last came up or went down */
	unsigned long tried;		/* when the latest attempt began */
	unsigned int attempts;		/* since it went down */
	unsigned int flaps;		/* short lives in a row */
};

void rblk_backoff_rise(struct rblk_backoff *backoff);
void rblk_backoff_fall(struct rblk_backoff *backoff);
unsigned long rblk_backoff_begin(struct rblk_backoff *backoff);
unsigned long rblk_backoff_delay(const struct rblk_backoff *backoff);
unsigned long rblk_backoff_damping(const struct rblk_backoff *backoff);

#endif
