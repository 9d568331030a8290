/* SPDX-License-Identifier: GPL-2.0 */
/* Taking an export's disk, and giving it back. All of these can wait for it. */
#ifndef RBLKT_CLAIM_H
#define RBLKT_CLAIM_H

struct rblk_reason;
struct rblkt_export;

int rblkt_disk_open(struct rblkt_export *export, struct rblk_reason *why);
int rblkt_disk_sync(struct rblkt_export *export, struct rblk_reason *why);
int rblkt_disk_flush(struct rblkt_export *export);
void rblkt_disk_close(struct rblkt_export *export);

#endif
