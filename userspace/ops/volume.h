/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the volume that the user means. */
#ifndef RBLK_TOOL_VOLUME_H
#define RBLK_TOOL_VOLUME_H

#include "kernel/volumes.h"

/* Among @volumes, by local name or by the name or path of its disk. Returns an exit status. */
int volume_find(const struct volumes *volumes, const char *given,
		const struct volume_state **volume);

#endif
