// SPDX-License-Identifier: GPL-2.0
/* Limits, statuses and health, as both ends read them. */
#include <common/convert.h>

static_assert(sizeof(struct rblk_wire_attach) == 448, "fixed by the protocol");
static_assert(sizeof(struct rblk_wire_attached) == 344, "fixed by the protocol");
static_assert(sizeof(struct rblk_wire_control) == 496, "fixed by the protocol");
static_assert(sizeof(struct rblk_wire_command) == 40, "fixed by the protocol");
static_assert(sizeof(struct rblk_wire_completion) == 24, "fixed by the protocol");

struct rblk_limits rblk_limits_from_wire(const struct rblk_wire_limits *wire)
{
	return (struct rblk_limits) {
		.queues		= le16_to_cpu(wire->queues),
		.depth		= le16_to_cpu(wire->depth),
		.max_io		= le32_to_cpu(wire->max_io),
		.max_inline	= le32_to_cpu(wire->max_inline),
		.max_payload	= le32_to_cpu(wire->max_payload),
	};
}
EXPORT_SYMBOL_GPL(rblk_limits_from_wire);

struct rblk_wire_limits rblk_limits_to_wire(const struct rblk_limits *limits)
{
	return (struct rblk_wire_limits) {
		.queues		= cpu_to_le16(limits->queues),
		.depth		= cpu_to_le16(limits->depth),
		.max_io		= cpu_to_le32(limits->max_io),
		.max_inline	= cpu_to_le32(limits->max_inline),
		.max_payload	= cpu_to_le32(limits->max_payload),
	};
}
EXPORT_SYMBOL_GPL(rblk_limits_to_wire);

struct rblk_limits rblk_limits_min(const struct rblk_limits *a,
				   const struct rblk_limits *b)
{
	return (struct rblk_limits) {
		.queues		= min(a->queues, b->queues),
		.depth		= min(a->depth, b->depth),
		.max_io		= min(a->max_io, b->max_io),
		.max_inline	= min(a->max_inline, b->max_inline),
		.max_payload	= min(a->max_payload, b->max_payload),
	};
}
EXPORT_SYMBOL_GPL(rblk_limits_min);

bool rblk_limits_valid(const struct rblk_limits *limits)
{
	return limits->queues && limits->depth &&
	       limits->max_io >= RBLK_MIN_MAX_IO &&
	       IS_ALIGNED(limits->max_io, 4096) &&
	       limits->max_inline <= limits->max_payload &&
	       limits->max_inline <= limits->max_io;
}
EXPORT_SYMBOL_GPL(rblk_limits_valid);

/* The errnos are those that errno_to_blk_status() gives each meaning. */
static const int rblk_status_errnos[] = {
	[RBLK_STATUS_OK]		= 0,
	[RBLK_STATUS_IO_ERROR]		= -EIO,
	[RBLK_STATUS_NOT_SUPPORTED]	= -EOPNOTSUPP,
	[RBLK_STATUS_OUT_OF_RANGE]	= -EIO,
	[RBLK_STATUS_READ_ONLY]		= -EIO,
	[RBLK_STATUS_NO_SPACE]		= -ENOSPC,
	[RBLK_STATUS_MEDIUM]		= -ENODATA,
	[RBLK_STATUS_DEVICE_FAULT]	= -EREMOTEIO,
	[RBLK_STATUS_TIMEOUT]		= -ETIMEDOUT,
	[RBLK_STATUS_PROTECTION]	= -EILSEQ,
	[RBLK_STATUS_RESERVED]		= -EBADE,
	[RBLK_STATUS_OFFLINE]		= -ENODEV,
};

enum rblk_status rblk_status_from_errno(int err)
{
	unsigned int status;

	for (status = 0; status < ARRAY_SIZE(rblk_status_errnos); status++)
		if (rblk_status_errnos[status] == err)
			return status;
	return RBLK_STATUS_IO_ERROR;
}
EXPORT_SYMBOL_GPL(rblk_status_from_errno);

int rblk_status_to_errno(u16 status)
{
	if (status >= ARRAY_SIZE(rblk_status_errnos))
		return -EIO;
	return rblk_status_errnos[status];
}
EXPORT_SYMBOL_GPL(rblk_status_to_errno);

const char *rblk_standing_name(u32 standing)
{
	switch (standing) {
	case RBLK_STANDING_UNKNOWN:
		return "unknown";
	case RBLK_STANDING_FREE:
		return "unfenced";
	case RBLK_STANDING_BANNED:
		return "fenced";
	default:
		return "partly";
	}
}
EXPORT_SYMBOL_GPL(rblk_standing_name);

const char * const rblk_health_names[RBLK_NR_HEALTHS] = {
	[RBLK_HEALTH_UNKNOWN]		= "unknown",
	[RBLK_HEALTH_CLEAN]		= "clean",
	[RBLK_HEALTH_REBUILDING]	= "rebuilding",
	[RBLK_HEALTH_DEGRADED]		= "degraded",
	[RBLK_HEALTH_GONE]		= "gone",
};
EXPORT_SYMBOL_GPL(rblk_health_names);
