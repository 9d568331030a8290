/* SPDX-License-Identifier: GPL-2.0 */
/* Explaining a failure. The code is in text.c. */
#ifndef RBLK_COMMON_REASON_H
#define RBLK_COMMON_REASON_H

#include <common/shim.h>
#include <uapi/rblk_admin.h>

/* Why something failed. */
struct rblk_reason {
	enum rblk_reason_code code;	/* for a program, beside the errno */
	char text[RBLK_REASON_SIZE];	/* for a person: one line, without a final period */
};

/* Fills in @why, with unprintable bytes replaced by '?', and returns @err. */
__printf(4, 5)
int rblk_explain_as(struct rblk_reason *why, enum rblk_reason_code code, int err,
		    const char *fmt, ...);
#define rblk_explain(why, ...) rblk_explain_as(why, RBLK_REASON_OTHER, __VA_ARGS__)

#endif
