/* SPDX-License-Identifier: GPL-2.0 */
/* Finding, making and removing volumes. Each returns an exit status. */
#ifndef RBLK_TOOL_VOLUME_H
#define RBLK_TOOL_VOLUME_H

struct json_object;

/* Among @volumes, by local name or by the name or path of its disk. */
int volume_find(struct json_object *volumes, const char *given, struct json_object **volume);

/* Never takes over. If the kernel refuses, *@err is its negative errno. */
int attach_unless_held(const char *spec, int *err);

int detach_unless_used(const char *name, const char *device);

#endif
