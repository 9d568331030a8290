/* SPDX-License-Identifier: GPL-2.0 */
/* Removing a volume. */
#ifndef RBLK_TOOL_OPS_DETACH_H
#define RBLK_TOOL_OPS_DETACH_H

#include <uapi/rblk_admin.h>

/* Names the holders of @device if it is refused. Returns an exit status. */
int detach_unless_used(const char *name, const char *device);

/* Whatever holds it or is unwritten. Returns 0 or a negative errno. */
int detach_by_force(const char *name, struct rblk_admin_reply *reply);

#endif
