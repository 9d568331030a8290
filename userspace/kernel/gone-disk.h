/* SPDX-License-Identifier: GPL-2.0 */
/* Which exports wait for a disk that has gone. */
#ifndef RBLK_TOOL_KERNEL_GONE_DISK_H
#define RBLK_TOOL_KERNEL_GONE_DISK_H

#include <stdbool.h>

#include "kernel/exports.h"

/* Has it lost its disk? That stays so if an attempt to resume it has left it stopped. */
bool gone_disk_is_awaited(const struct export_state *export);

/* Returns the id by which its disk is known again, or NULL if it cannot resume by one. */
const char *gone_disk_id(const struct export_state *export);

/* Before an attempt, which stops it. Returns an exit status. */
int gone_disk_mark(const struct export_state *export);

/* Forgets any failed attempt, as the export has been made anew or removed. */
void gone_disk_forget(const char *name);

#endif
