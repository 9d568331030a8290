/* SPDX-License-Identifier: GPL-2.0 */
/* What a survey cannot see: where a file's disk has got to, and the past of what runs. */
#ifndef RBLK_TOOL_INQUIRE_H
#define RBLK_TOOL_INQUIRE_H

#include "config/config.h"

/*
 * As survey_host(), but an entry whose disk is elsewhere gets that device. Besides
 * a volume's "holders", the result has the flag "had_file", and in an export whose
 * disk has gone, "awaits_disk": that disk's own id, or "".
 */
struct json_object *inquire_host(struct config *config);

/* Does the absolute @path lead to whichever disk the kernel finds in that turn? */
bool inquire_is_kernel_name(const char *path);

/* Is a file with this @path and a disk id for the disk with that id, wherever it is? */
bool inquire_yields_to_id(const char *path);

/* Returns a line for the caller to free if only such a name says which disk, or else NULL. */
char *inquire_doubt(const struct entry *entry);

#endif
