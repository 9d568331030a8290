/* SPDX-License-Identifier: GPL-2.0 */
/* What is amiss and what to do, in sentences too long for a column. */
#ifndef RBLK_TOOL_ADVICE_H
#define RBLK_TOOL_ADVICE_H

#include <json.h>

/* Each prints an empty line and then the advice, or nothing if all is well. */
void advice_print_volume(struct json_object *volume);
void advice_print_export(struct json_object *export);

#endif
