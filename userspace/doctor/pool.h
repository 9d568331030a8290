/* SPDX-License-Identifier: GPL-2.0 */
/* Facts and sentences are many and small, and all last until the report is printed. */
#ifndef RBLK_DOCTOR_POOL_H
#define RBLK_DOCTOR_POOL_H

#include "util/format.h"

/* Takes over @allocation, which may be NULL, and returns it. */
void *pool_keep(void *allocation);

/* Returns zeroed memory. */
void *pool_alloc(size_t count, size_t size);

#define pool_format(...)	((const char *)pool_keep(format(__VA_ARGS__)))

/* Returns @list, which starts as NULL, with @item after a comma. */
const char *pool_join(const char *list, const char *item);

void pool_free_all(void);

#endif
