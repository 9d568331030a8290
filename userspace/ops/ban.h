/* SPDX-License-Identifier: GPL-2.0 */
/* Fencing a host, on this target or on another. */
#ifndef RBLK_TOOL_OPS_BAN_H
#define RBLK_TOOL_OPS_BAN_H

#include <stdbool.h>

#include <uapi/rblk_wire.h>

struct ban_order {
	enum rblk_ban_action action;
	const char *key;		/* the value of --key, or NULL */
	bool may_be_unknown;
};

/* @subject is [ADDR/]HOST. An inquiry prints its answer. Returns an exit status. */
int ban_submit(const struct ban_order *order, const char *subject);

#endif
