/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code in this folder is pure: it takes no lock, reads no clock and touches no
 * device. It builds into the modules, the tool and the unit tests, and gets what
 * it needs of the kernel from here.
 */
#ifndef RBLK_SHIM_H
#define RBLK_SHIM_H

#ifdef __KERNEL__

#include <linux/blk_types.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/string.h>

#else

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <linux/types.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define __printf(string, first)	__attribute__((__format__(printf, string, first)))
#define __stringify_1(text)	#text
#define __stringify(macro)	__stringify_1(macro)
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define EXPORT_SYMBOL_GPL(name)	static_assert(true, #name)

#define IS_ALIGNED(value, unit)	(!((value) & ((unit) - 1)))
#define SECTOR_SHIFT		9

#define u8			__u8
#define u16			__u16
#define u32			__u32
#define u64			__u64
#define le16_to_cpu		le16toh
#define le32_to_cpu		le32toh
#define le64_to_cpu		le64toh
#define cpu_to_le16		htole16
#define cpu_to_le32		htole32
#define min_t(type, a, b)	((type)min(a, b))

static inline u64 min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline bool is_power_of_2(unsigned long value)
{
	return value && IS_ALIGNED(value, value);
}

static inline int kstrtouint(const char *text, int base, unsigned int *result)
{
	unsigned long long value;
	char *end;

	value = strtoull(text, &end, base);
	if (end == text || *end)
		return -EINVAL;
	if (value > UINT_MAX)
		return -ERANGE;
	*result = value;
	return 0;
}

#endif /* __KERNEL__ */

#endif
