/* SPDX-License-Identifier: GPL-2.0 */
/* Sizes as people write them. Every unit is a power of 1024, as for LVM. */
#ifndef RBLK_TOOL_UTIL_SIZE_H
#define RBLK_TOOL_UTIL_SIZE_H

#define MIN_SIZE	(1024ULL * 1024)
#define MAX_SIZE	(MIN_SIZE * MIN_SIZE * MIN_SIZE)	/* 1024P */

/* Messages call it @label. Returns an exit status. */
int size_parse(const char *label, const char *given, unsigned long long *bytes);

/* Returns a string for the caller to free. */
char *format_size(unsigned long long bytes);

#endif
