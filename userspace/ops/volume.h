/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the volume that the user means. */
#ifndef RBLK_TOOL_VOLUME_H
#define RBLK_TOOL_VOLUME_H

#include "kernel/volumes.h"

/*
 * By local name, or by the name or path of its disk. *@found starts empty, and on
 * success has just that volume. Returns an exit status.
 */
int volume_find(const char *given, struct volumes *found);

/* Whether @given could name a volume, and names nothing */
bool volume_is_absent(const char *given);

#endif
