/* SPDX-License-Identifier: GPL-2.0 */
/* Facts and sentences are many and small, and all last until the report is printed. */
#ifndef RBLK_DOCTOR_PILE_H
#define RBLK_DOCTOR_PILE_H

#include "util/format.h"

/* Takes over @allocation, which may be NULL, and returns it. */
void *pile_keep(void *allocation);

/* Returns zeroed memory. */
void *pile_alloc(size_t count, size_t size);

#define pile_format(...)	((const char *)pile_keep(format(__VA_ARGS__)))

/* Returns @list, which starts as NULL, with @item after a comma. */
const char *pile_join(const char *list, const char *item);

void pile_free_all(void);

#endif
