/* SPDX-License-Identifier: GPL-2.0 */
/* Why an attach, or one of its paths, did not connect, and what to type next. */
#ifndef RBLK_TOOL_REFUSAL_H
#define RBLK_TOOL_REFUSAL_H

#include <uapi/rblk_admin.h>

#include "ops/request.h"

/* The kernel has refused the SPEC @text with @err. */
void refusal_explain(const struct request *request, const char *text, int err,
		     const struct rblk_admin_reply *reply);

/* Gives the paths of the new volume @name a few seconds, and names those that are not up. */
void refusal_name_down_paths(const char *name);

#endif
