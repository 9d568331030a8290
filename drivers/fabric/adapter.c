// SPDX-License-Identifier: GPL-2.0
/*
 * Adapters, and the QP groups that are bound to them. An adapter that is going
 * away fails its QP groups, and waits until their owners have released them.
 */
#include <linux/pci.h>
#include <linux/slab.h>

#include "adapter.h"
#include "limits.h"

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

/**
 * rblk_first_guid() - a number that identifies this host across boots
 *
 * Context: Process context. Takes the fabric's mutex.
 * Return: the lowest GUID of this host's cards, or failing those of any adapter, or 0.
 */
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

/* From here on, the adapter's removal fails the group and waits for it to leave. */
static bool rblk_adapter_join(struct rblk_qp_group *group, const struct ib_device *device)
{
	struct rblk_adapter *adapter;

	mutex_lock(&rblk_adapters_lock);
	adapter = rblk_adapter_find(device);
	if (adapter)
		list_add(&group->entry, &adapter->groups);
	mutex_unlock(&rblk_adapters_lock);
	return adapter;
}

static void rblk_adapter_leave(struct rblk_qp_group *group)
{
	mutex_lock(&rblk_adapters_lock);
	list_del(&group->entry);
	mutex_unlock(&rblk_adapters_lock);
	wake_up_all(&rblk_qp_group_released);
}

/* The first queue chooses the adapter, and the others must follow it. */
int rblk_adapter_bind(struct rblk_qp_group *group, struct ib_device *device)
{
	struct ib_pd *pd;

	if (group->device == device)
		return 0;
	if (group->device)
		return rblk_qp_group_fail(group, -ENETRESET,
					  "the route moved from %s to %s",
					  dev_name(&group->device->dev),
					  dev_name(&device->dev));
	if (!rblk_adapter_usable(device))
		return rblk_qp_group_fail(group, -EOPNOTSUPP,
					  "%s lacks fast memory registration or scatter lists",
					  dev_name(&device->dev));
	if (!rblk_adapter_join(group, device))
		return rblk_qp_group_fail(group, -ENODEV, "%s is not available",
					  dev_name(&device->dev));

	/* Outside the mutex, since it can be a command to the adapter's firmware. */
	pd = ib_alloc_pd(device, 0);
	if (IS_ERR(pd)) {
		rblk_adapter_leave(group);
		return rblk_qp_group_fail(group, PTR_ERR(pd),
					  "%s has no protection domain to spare",
					  dev_name(&device->dev));
	}
	group->pd = pd;
	group->device = device;
	return 0;
}

/**
 * rblk_qp_group_release() - free the protection domain, and let go of the adapter
 * @group: its queues are closed and its MRs destroyed; it may never have had an
 *	adapter, or have been released before
 *
 * An adapter's removal waits for this.
 *
 * Context: Process context. Takes the fabric's mutex.
 */
void rblk_qp_group_release(struct rblk_qp_group *group)
{
	if (!group->device)
		return;

	ib_dealloc_pd(group->pd);
	group->pd = NULL;
	group->device = NULL;
	rblk_adapter_leave(group);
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

int rblk_adapters_init(void)
{
	return ib_register_client(&rblk_client);
}

void rblk_adapters_exit(void)
{
	ib_unregister_client(&rblk_client);
}
