/* SPDX-License-Identifier: GPL-2.0 */
/* The identity of a disk, whatever its name in /dev. */
#ifndef RBLK_TOOL_DISKID_H
#define RBLK_TOOL_DISKID_H

#include <stdbool.h>

/* Returns a legal id for the block device, for the caller to free, or NULL if it has none. */
char *diskid_derive(const char *path);

bool diskid_matches(const char *path, const char *id);

/* Has @id the form of one that diskid_derive() makes? */
bool diskid_is_derived(const char *id);

/* Is it what the kernel makes up for an export with none, and forgets at the stop? */
bool diskid_is_random(const char *id);

#endif
