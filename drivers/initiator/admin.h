/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_ADMIN_H
#define RBLK_ADMIN_H

#include <common/text.h>

/* One request, on the stack of whoever asks. */
struct rblk_admin_job {
	char *text;			/* cut up as it is read */
	char *answer;			/* RBLK_ADMIN_ANSWER_SIZE zeroes, if it has one */
	struct rblk_reason *why;
	char name[RBLK_NAME_SIZE];	/* of the volume, as soon as that is known */
};

int rblk_admin_run(const char *file, struct rblk_admin_job *job);
int rblk_admin_init(void);
void rblk_admin_exit(void);

#endif
