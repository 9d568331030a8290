/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_TOOL_PROMETHEUS_H
#define RBLK_TOOL_PROMETHEUS_H

#include <json.h>

/* @root is the object that status --json prints. */
void prometheus_print(struct json_object *root);

#endif
