/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_BAN_H
#define RBLK_BAN_H

#include <uapi/rblk_wire.h>

struct rblk_reason;

int rblk_ban(enum rblk_ban_action action, char *text, char *answer, struct rblk_reason *why);

#endif
