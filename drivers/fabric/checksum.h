/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_CHECKSUM_H
#define RBLK_FABRIC_CHECKSUM_H

#include <rblk/fabric.h>

void rblk_checksum_exit(void);

/* Of @length bytes of entries, and the trailer that follows them. */
static inline __le32 rblk_tail_checksum(const void *tail, u32 length)
{
	return rblk_checksum(tail, length + offsetof(struct rblk_wire_trailer, checksum));
}

#endif
