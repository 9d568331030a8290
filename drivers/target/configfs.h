/* SPDX-License-Identifier: GPL-2.0 */
/* The exports' directories. */
#ifndef RBLKT_CONFIGFS_H
#define RBLKT_CONFIGFS_H

struct rblk_reason;
struct rblkt_export;

struct rblkt_export *rblkt_export_pin(const char *name, struct rblk_reason *why);
void rblkt_export_unpin(struct rblkt_export *export);
int rblkt_configfs_init(void);
void rblkt_configfs_exit(void);

#endif
