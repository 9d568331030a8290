// SPDX-License-Identifier: GPL-2.0
/* Whether the answer to an ATTACH keeps to the protocol. */
#include <common/attached.h>

static bool rblk_limits_within(const struct rblk_wire_attached *attached,
			       const struct rblk_limits *wanted)
{
	struct rblk_limits agreed = rblk_limits_from_wire(&attached->limits);
	struct rblk_limits both = rblk_limits_min(&agreed, wanted);
	u32 silence_ms = le32_to_cpu(attached->silence_ms);

	return rblk_limits_valid(&agreed) && !memcmp(&both, &agreed, sizeof(both)) &&
	       silence_ms >= RBLK_MIN_SILENCE_MS && silence_ms <= RBLK_MAX_SILENCE_MS;
}

static bool rblk_disk_possible(const struct rblk_wire_attached *attached)
{
	u32 logical = le32_to_cpu(attached->disk.logical_block_size);
	u32 physical = le32_to_cpu(attached->disk.physical_block_size);
	struct rblk_reason why;

	return is_power_of_2(logical) && is_power_of_2(physical) &&
	       logical >= 1U << SECTOR_SHIFT && physical >= logical &&
	       le64_to_cpu(attached->disk.sectors) <= RBLK_MAX_SECTORS &&
	       !attached->disk_id[RBLK_ID_SIZE - 1] &&
	       !rblk_id_check((const char *)attached->disk_id, &why);
}

const char *rblk_attached_fault(const struct rblk_wire_attached *attached,
				const struct rblk_limits *wanted)
{
	if (!rblk_limits_within(attached, wanted))
		return "granted limits that were not asked for";
	return rblk_disk_possible(attached) ? NULL : "describes an impossible disk";
}
