/* SPDX-License-Identifier: GPL-2.0 */
/* What an export's disk is like at this moment. None of these waits for it. */
#ifndef RBLKT_DISK_H
#define RBLKT_DISK_H

#include <linux/types.h>

#include <uapi/rblk_wire.h>

struct rblkt_export;
struct rblkt_params;

bool rblkt_disk_gone(struct rblkt_export *export);
u64 rblkt_disk_sectors(struct rblkt_export *export);
enum rblk_health rblkt_disk_health(struct rblkt_export *export);
struct rblk_wire_disk rblkt_disk_describe(struct rblkt_export *export, bool read_only);
void rblkt_disk_params(struct rblkt_export *export, struct rblkt_params *params);

#endif
