/* SPDX-License-Identifier: GPL-2.0 */
/* The exports' directories. */
#ifndef RBLKT_CONFIGFS_H
#define RBLKT_CONFIGFS_H

#include <linux/types.h>

struct rblkt_export;

struct rblkt_export *rblkt_export_get(const char *name);
void rblkt_export_put(struct rblkt_export *export);
bool rblkt_export_pin(struct rblkt_export *export);
void rblkt_export_unpin(struct rblkt_export *export);
int rblkt_configfs_init(void);
void rblkt_configfs_exit(void);

#endif
