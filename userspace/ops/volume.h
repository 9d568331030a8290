/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the volume that the user means. */
#ifndef RBLK_TOOL_VOLUME_H
#define RBLK_TOOL_VOLUME_H

struct json_object;

/* Among @volumes, by local name or by the name or path of its disk. Returns an exit status. */
int volume_find(struct json_object *volumes, const char *given, struct json_object **volume);

#endif
