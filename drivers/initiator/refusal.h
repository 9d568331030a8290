/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_REFUSAL_H
#define RBLK_REFUSAL_H

#include <linux/types.h>

struct rblk_control;

int rblk_fail_shut_out(struct rblk_control *control, const char *export, u16 status);

#endif
