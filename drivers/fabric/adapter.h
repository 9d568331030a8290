/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_ADAPTER_H
#define RBLK_FABRIC_ADAPTER_H

#include <rblk/fabric.h>

int rblk_adapters_init(void);
void rblk_adapters_exit(void);
bool rblk_have_adapter(void);
int rblk_adapter_bind(struct rblk_qp_group *group, struct ib_device *device);

#endif
