// SPDX-License-Identifier: GPL-2.0
/*
 * Faults on cue. Writing "N" to one's parameter makes it strike at every Nth
 * chance from then on, "N,TIMES" only so often, and "0" never. Reading gives
 * how often it has struck since the module was loaded.
 */
#include <linux/hash.h>

#include "strict.h"

struct strict_fault strict_fail_alloc, strict_fail_map, strict_fail_mr;
struct strict_fault strict_fail_post_send, strict_fail_post_recv;
struct strict_fault strict_flip_data, strict_flip_entry;
/* Lists of both kinds, unless a test wants one. */
struct strict_fault strict_merge = { .interval = 2, .countdown = 2, .left = UINT_MAX };

bool strict_strikes(struct strict_fault *fault)
{
	unsigned long flags;
	bool strikes;

	spin_lock_irqsave(&strict_lock, flags);
	strikes = fault->interval && fault->left && !--fault->countdown;
	if (strikes) {
		fault->countdown = fault->interval;
		fault->left--;
		fault->struck++;
	}
	spin_unlock_irqrestore(&strict_lock, flags);
	return strikes;
}

/* A number below @range. They are well spread, and the same after every load. */
u32 strict_pick(u32 range)
{
	static atomic_t picks;

	return reciprocal_scale(hash_32(atomic_inc_return(&picks), 32), range);
}

/* In the bounce buffer, so that the sender's own copy stays good. */
void strict_flip(u64 dma, u32 length)
{
	u32 bit = strict_pick(length * BITS_PER_BYTE);
	u8 *data = (u8 *)(uintptr_t)dma;

	data[bit / BITS_PER_BYTE] ^= BIT(bit % BITS_PER_BYTE);
}

static int strict_fault_set(const char *text, const struct kernel_param *param)
{
	unsigned int interval, times = UINT_MAX;
	struct strict_fault *fault = param->arg;

	if (sscanf(text, "%u,%u", &interval, &times) < 1)
		return -EINVAL;

	spin_lock_irq(&strict_lock);
	fault->interval = interval;
	fault->countdown = interval;
	fault->left = times;
	spin_unlock_irq(&strict_lock);
	return 0;
}

static int strict_fault_get(char *text, const struct kernel_param *param)
{
	const struct strict_fault *fault = param->arg;

	return sysfs_emit(text, "%u\n", READ_ONCE(fault->struck));
}

static const struct kernel_param_ops strict_fault_ops = {
	.set	= strict_fault_set,
	.get	= strict_fault_get,
};

module_param_cb(fail_alloc, &strict_fault_ops, &strict_fail_alloc, 0644);
MODULE_PARM_DESC(fail_alloc, "Refuse memory, or a cm_id, PD, MR, CQ, QP or rdma_rw context");
module_param_cb(fail_map, &strict_fault_ops, &strict_fail_map, 0644);
MODULE_PARM_DESC(fail_map, "Refuse to map a buffer or a list");
module_param_cb(fail_mr, &strict_fault_ops, &strict_fail_mr, 0644);
MODULE_PARM_DESC(fail_mr, "Refuse an MR, and so a node's I/O queue but not its control queue");
module_param_cb(fail_post_send, &strict_fault_ops, &strict_fail_post_send, 0644);
MODULE_PARM_DESC(fail_post_send, "Refuse a work request on a send queue, even within a chain");
module_param_cb(fail_post_recv, &strict_fault_ops, &strict_fail_post_recv, 0644);
MODULE_PARM_DESC(fail_post_recv, "Refuse a receive, even within a chain");
module_param_cb(flip_data, &strict_fault_ops, &strict_flip_data, 0644);
MODULE_PARM_DESC(flip_data, "Flip a bit of the data that leaves this host, registered or not");
module_param_cb(flip_entry, &strict_fault_ops, &strict_flip_entry, 0644);
MODULE_PARM_DESC(flip_entry, "Flip a bit of the entries or trailer that leave on an I/O queue");
module_param_cb(merge, &strict_fault_ops, &strict_merge, 0644);
MODULE_PARM_DESC(merge, "Join a list's entries, as an IOMMU does (default: 2)");
