// SPDX-License-Identifier: GPL-2.0
/* Soft-RoCE passed off as InfiniBand, with a subnet manager that takes its time. */
#include <linux/delay.h>

#include "strict.h"

static bool infiniband;
module_param(infiniband, bool, 0444);
MODULE_PARM_DESC(infiniband, "Tell the fabric layer that every port is InfiniBand");

static unsigned int route_ms;
module_param(route_ms, uint, 0644);
MODULE_PARM_DESC(route_ms, "Milliseconds that the subnet manager takes to give a route");

static unsigned int routes_dropped;
module_param(routes_dropped, uint, 0444);
MODULE_PARM_DESC(routes_dropped, "Counts the routes that came after their timeout");

bool strict_protocol_ib(const struct ib_device *device, u32 port)
{
	return infiniband || rdma_protocol_ib(device, port);
}

int strict_resolve_route(struct rdma_cm_id *cm_id, unsigned long timeout_ms)
{
	unsigned int ms = READ_ONCE(route_ms);

	if (ms)
		msleep(min_t(unsigned long, ms, timeout_ms));
	if (ms <= timeout_ms)
		return rdma_resolve_route(cm_id, timeout_ms);

	spin_lock_irq(&strict_lock);
	routes_dropped++;
	spin_unlock_irq(&strict_lock);
	return -ETIMEDOUT;
}
