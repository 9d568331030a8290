// SPDX-License-Identifier: GPL-2.0
/*
 * QP groups, and the adapters that they live on. An adapter that is going away
 * fails its QP groups, and waits until their owners have released them.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>

#include <rblk/release.h>

#include "internal.h"

/* Guarded by rblk_adapters_lock; freed by rblk_adapter_remove(). */
struct rblk_adapter {
	struct list_head entry;
	struct ib_device *device;
	struct list_head groups;
};

static LIST_HEAD(rblk_adapters);
static DEFINE_MUTEX(rblk_adapters_lock);
static DECLARE_WAIT_QUEUE_HEAD(rblk_qp_group_released);
static struct ib_client rblk_client;

void rblk_qp_group_init(struct rblk_qp_group *group,
			void (*on_failure)(struct rblk_qp_group *group))
{
	group->tos = RBLK_DEFAULT_TOS;
	group->on_failure = on_failure;
	spin_lock_init(&group->lock);
	init_waitqueue_head(&group->wait);
}
EXPORT_SYMBOL_GPL(rblk_qp_group_init);

/* Fails @group unless it has failed before. Returns its first error. */
int rblk_qp_group_fail_as(struct rblk_qp_group *group, enum rblk_reason_code code, int err,
			  const char *fmt, ...)
{
	struct va_format vaf = { .fmt = fmt };
	unsigned long flags;
	va_list args;

	spin_lock_irqsave(&group->lock, flags);
	if (!group->error) {
		va_start(args, fmt);
		vaf.va = &args;
		rblk_explain_as(&group->reason, code, err, "%pV", &vaf);
		va_end(args);
		/* Pairs with rblk_qp_group_error(). */
		smp_store_release(&group->error, err);
		wake_up_all(&group->wait);
		group->on_failure(group);
	}
	err = group->error;
	spin_unlock_irqrestore(&group->lock, flags);
	return err;
}
EXPORT_SYMBOL_GPL(rblk_qp_group_fail_as);

void rblk_qp_group_signal(struct rblk_qp_group *group, bool *done)
{
	/* Pairs with rblk_signalled(). */
	smp_store_release(done, true);
	wake_up_all(&group->wait);
}
EXPORT_SYMBOL_GPL(rblk_qp_group_signal);

static bool rblk_signalled(const bool *done)
{
	/* Pairs with rblk_qp_group_signal(), to see what came with the signal. */
	return smp_load_acquire(done);
}

/*
 * Waits for @done to be signalled. Otherwise returns -ETIME at @deadline, for
 * the caller to explain, or the error that has failed @group.
 */
int rblk_qp_group_wait(struct rblk_qp_group *group, const bool *done,
		       unsigned long deadline)
{
	long left = max_t(long, (long)(deadline - jiffies), 0);

	left = wait_event_killable_timeout(group->wait,
					   rblk_signalled(done) ||
					   rblk_qp_group_error(group), left);
	if (left < 0)
		return rblk_qp_group_fail(group, -EINTR, "interrupted");
	if (rblk_signalled(done))
		return 0;
	return rblk_qp_group_error(group) ?: -ETIME;
}
EXPORT_SYMBOL_GPL(rblk_qp_group_wait);

bool rblk_have_adapter(void)
{
	return !list_empty(&rblk_adapters);
}

/* Virtual functions and software devices come and go, and may get new GUIDs. */
static bool rblk_adapter_lasting(struct ib_device *device)
{
	struct device *parent = device->dev.parent;

	return parent && dev_is_pci(parent) && !to_pci_dev(parent)->is_virtfn;
}

/* The lowest GUID of this host's cards, or failing those of any adapter, or 0. */
u64 rblk_first_guid(void)
{
	const struct rblk_adapter *adapter;
	u64 of_cards = 0, of_all = 0;

	mutex_lock(&rblk_adapters_lock);
	list_for_each_entry(adapter, &rblk_adapters, entry) {
		u64 guid = be64_to_cpu(adapter->device->node_guid);

		of_all = min_not_zero(of_all, guid);
		if (rblk_adapter_lasting(adapter->device))
			of_cards = min_not_zero(of_cards, guid);
	}
	mutex_unlock(&rblk_adapters_lock);
	return of_cards ?: of_all;
}
EXPORT_SYMBOL_GPL(rblk_first_guid);

static struct rblk_adapter *rblk_adapter_find(const struct ib_device *device)
{
	struct rblk_adapter *adapter;

	list_for_each_entry(adapter, &rblk_adapters, entry)
		if (adapter->device == device)
			return adapter;
	return NULL;
}

static int rblk_qp_group_join(struct rblk_qp_group *group,
			      struct rblk_adapter *adapter)
{
	struct ib_device *device = adapter->device;
	struct ib_pd *pd;

	if (!rblk_adapter_usable(device))
		return rblk_qp_group_fail(group, -EOPNOTSUPP,
					  "%s lacks fast memory registration or scatter lists",
					  dev_name(&device->dev));
	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd))
		return rblk_qp_group_fail(group, PTR_ERR(pd),
					  "%s has no protection domain to spare",
					  dev_name(&device->dev));
	group->pd = pd;
	group->device = device;
	list_add(&group->entry, &adapter->groups);
	return 0;
}

/* The first queue chooses the adapter, and the others must follow it. */
int rblk_qp_group_bind(struct rblk_qp_group *group, struct ib_device *device)
{
	struct rblk_adapter *adapter;
	int err;

	if (group->device == device)
		return 0;
	if (group->device)
		return rblk_qp_group_fail(group, -ENETRESET,
					  "the route moved from %s to %s",
					  dev_name(&group->device->dev),
					  dev_name(&device->dev));

	mutex_lock(&rblk_adapters_lock);
	adapter = rblk_adapter_find(device);
	if (adapter)
		err = rblk_qp_group_join(group, adapter);
	else
		err = rblk_qp_group_fail(group, -ENODEV, "%s is not available",
					 dev_name(&device->dev));
	mutex_unlock(&rblk_adapters_lock);
	return err;
}

/* Called once all of the QP group's queues are closed. */
void rblk_qp_group_release(struct rblk_qp_group *group)
{
	if (!group->device)
		return;

	ib_dealloc_pd(group->pd);
	group->pd = NULL;
	group->device = NULL;
	mutex_lock(&rblk_adapters_lock);
	list_del(&group->entry);
	mutex_unlock(&rblk_adapters_lock);
	wake_up_all(&rblk_qp_group_released);
}
EXPORT_SYMBOL_GPL(rblk_qp_group_release);

static int rblk_adapter_add(struct ib_device *device)
{
	struct rblk_adapter *adapter = kzalloc(sizeof(*adapter), GFP_KERNEL);

	if (!adapter)
		return -ENOMEM;

	adapter->device = device;
	INIT_LIST_HEAD(&adapter->groups);
	ib_set_client_data(device, &rblk_client, adapter);
	mutex_lock(&rblk_adapters_lock);
	list_add(&adapter->entry, &rblk_adapters);
	mutex_unlock(&rblk_adapters_lock);
	return 0;
}

static void rblk_adapter_remove(struct ib_device *device, void *client_data)
{
	struct rblk_adapter *adapter = client_data;
	struct rblk_qp_group *group;

	mutex_lock(&rblk_adapters_lock);
	list_del(&adapter->entry);
	list_for_each_entry(group, &adapter->groups, entry) {
		rblk_qp_group_fail(group, -ENODEV, "%s was removed",
				   dev_name(&device->dev));
		WRITE_ONCE(group->adapter_leaving, true);
		if (group->on_removal)
			group->on_removal(group);
	}
	while (!list_empty(&adapter->groups)) {
		mutex_unlock(&rblk_adapters_lock);
		wait_event(rblk_qp_group_released, list_empty(&adapter->groups));
		mutex_lock(&rblk_adapters_lock);
	}
	mutex_unlock(&rblk_adapters_lock);
	kfree(adapter);
}

static struct ib_client rblk_client = {
	.name	= "rblk",
	.add	= rblk_adapter_add,
	.remove	= rblk_adapter_remove,
};

static int __init rblk_fabric_init(void)
{
	int err = rblk_cq_init();

	if (err)
		return err;
	err = rblk_block_init();
	if (err)
		goto exit_cq;
	err = ib_register_client(&rblk_client);
	if (err)
		goto exit_block;
	return 0;

exit_block:
	rblk_block_exit();
exit_cq:
	rblk_cq_exit();
	return err;
}
module_init(rblk_fabric_init);

static void __exit rblk_fabric_exit(void)
{
	ib_unregister_client(&rblk_client);
	rblk_block_exit();
	rblk_cq_exit();
	rblk_checksum_exit();
}
module_exit(rblk_fabric_exit);

MODULE_DESCRIPTION("RDMA block device: fabric layer");
MODULE_VERSION(RBLK_RELEASE);
MODULE_LICENSE("GPL");
