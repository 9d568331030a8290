/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_ATTACHED_H
#define RBLK_ATTACHED_H

#include <common/convert.h>

#define RBLK_MAX_SECTORS	(LLONG_MAX >> SECTOR_SHIFT)

static inline bool rblk_disk_flag(const struct rblk_wire_disk *geometry, enum rblk_disk_flag flag)
{
	return le32_to_cpu(geometry->flags) & flag;
}

/* Returns what is wrong with the answer to an ATTACH, or NULL. */
const char *rblk_attached_fault(const struct rblk_wire_attached *attached,
				const struct rblk_limits *wanted);

#endif
