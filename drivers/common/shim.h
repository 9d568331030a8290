/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code in this folder is pure: it takes no lock, reads no clock and touches no
 * device. It builds into the modules, the tool and the unit tests, and gets what
 * it needs of the kernel from here.
 */
#ifndef RBLK_SHIM_H
#define RBLK_SHIM_H

#ifdef __KERNEL__

#include <linux/bitmap.h>
#include <linux/blkdev.h>
#include <linux/crc32.h>
#include <linux/errno.h>
#include <linux/export.h>
#include <linux/inet.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <net/ipv6.h>

/* @text has room for INET6_ADDRSTRLEN bytes. */
static inline void rblk_inet_ntop(int family, const void *address, char *text)
{
	if (family == AF_INET)
		snprintf(text, INET6_ADDRSTRLEN, "%pI4", address);
	else
		snprintf(text, INET6_ADDRSTRLEN, "%pI6c", address);
}

/* Whether the first @length bytes of @text are exactly one address of @family. */
static inline bool rblk_inet_pton(int family, const char *text, int length, void *address)
{
	const char *end;

	/* These stop at any stray character, such as a mistyped "+ro". */
	if (family == AF_INET)
		return in4_pton(text, length, address, -1, &end) && end == text + length;
	return in6_pton(text, length, address, -1, &end) && end == text + length;
}

#else

#include <arpa/inet.h>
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
#include <zlib.h>

#define __printf(string, first)	__attribute__((__format__(printf, string, first)))
#define __stringify_1(text)	#text
#define __stringify(macro)	__stringify_1(macro)
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define EXPORT_SYMBOL_GPL(name)	static_assert(true, #name)

#define IS_ALIGNED(value, unit)	(!((value) & ((unit) - 1)))
#define DIV_ROUND_UP(n, unit)	ceil_quotient(n, unit)
#define BITS_PER_LONG		(CHAR_BIT * sizeof(long))
#define DECLARE_BITMAP(name, bits) unsigned long name[((bits) + BITS_PER_LONG - 1) / BITS_PER_LONG]
#define MSEC_PER_SEC		1000L
#define NSEC_PER_MSEC		1000000L
#define NSEC_PER_SEC		1000000000L
#define SECTOR_SHIFT		9
#define SZ_4K			0x1000
#define SZ_16K			0x4000
#define SZ_32K			0x8000
#define SZ_128K			0x20000
#define SZ_1M			0x100000
#define SZ_4M			0x400000
#define SZ_32M			0x2000000

#define u8			__u8
#define u16			__u16
#define u32			__u32
#define u64			__u64
#define s64			__s64
#define le16_to_cpu		le16toh
#define le32_to_cpu		le32toh
#define le64_to_cpu		le64toh
#define cpu_to_le16		htole16
#define cpu_to_le32		htole32
#define cpu_to_le64		htole64
#define div_s64(n, divisor)	((s64)(n) / (divisor))
#define div_u64(n, divisor)	((u64)(n) / (divisor))
#define max3(a, b, c)		max(max(a, b), c)
#define min_t(type, a, b)	((type)min(a, b))

static inline u64 min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u64 clamp(u64 value, u64 low, u64 high)
{
	return min(max(value, low), high);
}

static inline u64 ceil_quotient(u64 n, u64 unit)
{
	return (n + unit - 1) / unit;
}

static inline u64 round_up(u64 n, u64 unit)
{
	return DIV_ROUND_UP(n, unit) * unit;
}

static inline unsigned long roundup_pow_of_two(unsigned long n)
{
	unsigned long power = 1;

	while (power < n)
		power *= 2;
	return power;
}

static inline void bitmap_set(unsigned long *map, unsigned long start, unsigned int count)
{
	for (unsigned long bit = start; bit < start + count; bit++)
		map[bit / BITS_PER_LONG] |= 1UL << bit % BITS_PER_LONG;
}

static inline void bitmap_clear(unsigned long *map, unsigned long start, unsigned int count)
{
	for (unsigned long bit = start; bit < start + count; bit++)
		map[bit / BITS_PER_LONG] &= ~(1UL << bit % BITS_PER_LONG);
}

static inline void bitmap_zero(unsigned long *map, unsigned int size)
{
	bitmap_clear(map, 0, size);
}

static inline bool test_bit(unsigned long bit, const unsigned long *map)
{
	return map[bit / BITS_PER_LONG] >> bit % BITS_PER_LONG & 1;
}

static inline bool __test_and_set_bit(unsigned long bit, unsigned long *map)
{
	bool was = test_bit(bit, map);

	bitmap_set(map, bit, 1);
	return was;
}

/* Returns @size if there is none. */
static inline unsigned long find_last_bit(const unsigned long *map, unsigned long size)
{
	for (unsigned long bit = size; bit--;)
		if (test_bit(bit, map))
			return bit;
	return size;
}

/* Returns more than @size if there is none. */
static inline unsigned long bitmap_find_next_zero_area(const unsigned long *map, unsigned long size,
						       unsigned long start, unsigned int count,
						       unsigned long align_mask)
{
	for (unsigned long bit = start; bit < size; bit++) {
		if (test_bit(bit, map) || start & align_mask)
			start = bit + 1;
		else if (bit + 1 == start + count)
			return start;
	}
	return size + 1;
}

static inline unsigned long find_first_zero_bit(const unsigned long *map, unsigned long size)
{
	return bitmap_find_next_zero_area(map, size, 0, 1, 0);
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

static inline u32 crc32_le(u32 crc, const u8 *data, size_t length)
{
	return ~crc32(~crc, data, length);
}

static inline void rblk_inet_ntop(int family, const void *address, char *text)
{
	inet_ntop(family, address, text, INET6_ADDRSTRLEN);
}

/* Stricter than the kernel, which also takes leading zeroes in IPv4. */
static inline bool rblk_inet_pton(int family, const char *text, int length, void *address)
{
	char copy[INET6_ADDRSTRLEN];

	return snprintf(copy, sizeof(copy), "%.*s", length, text) < INET6_ADDRSTRLEN &&
	       inet_pton(family, copy, address) == 1;
}

static inline bool ipv6_prefix_equal(const struct in6_addr *a, const struct in6_addr *b,
				     unsigned int prefix)
{
	unsigned int bytes = prefix / 8, bits = prefix % 8;

	return !memcmp(a, b, bytes) &&
	       !(bits && (a->s6_addr[bytes] ^ b->s6_addr[bytes]) >> (8 - bits));
}

#endif /* __KERNEL__ */

#endif
