/* SPDX-License-Identifier: GPL-2.0 */
/* Naming the hosts that a change of an export's grants or key has disconnected. */
#ifndef RBLK_TOOL_CUTOFF_H
#define RBLK_TOOL_CUTOFF_H

#include <json.h>

/* Before the change. Returns an array of those that are connected. */
struct json_object *cutoff_list_hosts(const char *name);

/* After it. Takes over @before. */
void cutoff_report(const char *name, struct json_object *before);

#endif
