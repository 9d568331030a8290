/* SPDX-License-Identifier: GPL-2.0 */
/* What entries say of limits, statuses and health, as far as both ends read it alike. */
#ifndef RBLK_CONVERT_H
#define RBLK_CONVERT_H

#include <common/frame.h>
#include <common/text.h>

struct rblk_limits rblk_limits_from_wire(const struct rblk_wire_limits *wire);
struct rblk_wire_limits rblk_limits_to_wire(const struct rblk_limits *limits);
struct rblk_limits rblk_limits_min(const struct rblk_limits *a,
				   const struct rblk_limits *b);
bool rblk_limits_valid(const struct rblk_limits *limits);
enum rblk_status rblk_status_from_errno(int err);
int rblk_status_to_errno(u16 status);

/* The word that the control devices answer with. It takes any number. */
const char *rblk_standing_name(u32 standing);

#define RBLK_NR_HEALTHS	(RBLK_HEALTH_GONE + 1)

extern const char * const rblk_health_names[RBLK_NR_HEALTHS];

#endif
