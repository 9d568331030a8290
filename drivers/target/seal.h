/* SPDX-License-Identifier: GPL-2.0 */
/* Whether hosts would resume on the disk as they left it. */
#ifndef RBLKT_SEAL_H
#define RBLKT_SEAL_H

#include <linux/types.h>

struct block_device;
struct rblk_reason;
struct rblk_state;
struct rblkt_export;

u64 rblkt_sectors_written(struct block_device *bdev);
void rblkt_seal_describe(struct rblkt_export *export);
bool rblkt_seal_close(struct rblkt_export *export);
void rblkt_seal_remember(struct rblkt_export *export);
void rblkt_seal_exit(void);
int rblkt_seal_check(struct rblkt_export *export, const struct rblk_state *state,
		     struct rblk_reason *why);

#endif
