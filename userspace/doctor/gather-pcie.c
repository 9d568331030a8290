// SPDX-License-Identifier: GPL-2.0
/* An adapter's PCI function, and the links between that and the CPU. */
#include "doctor/gather.h"
#include "doctor/sysfs.h"

static long long lane_mbps(int megatransfers)
{
	if (megatransfers <= 5000)
		return megatransfers * 8 / 10;
	if (megatransfers <= 32000)
		return megatransfers * 128 / 130;
	return megatransfers;
}

/* @kind is "current" or "max". */
static struct pcie_link read_link(const char *dir, const char *kind)
{
	const char *speed = sysfs_text(dir, pile_format("%s_link_speed", kind)) ?: "";
	struct pcie_link link = {
		.address = pile_format("%s", basename(dir)),
		.megatransfers = strtod(speed, NULL) * 1000,
		.lanes = sysfs_number(dir, pile_format("%s_link_width", kind)),
		.mbps = UNKNOWN,
	};

	if (link.megatransfers > 0 && link.lanes > 0)
		link.mbps = lane_mbps(link.megatransfers) * link.lanes;
	return link;
}

/* UNKNOWN is less than any speed, so one link that cannot be read makes the whole unknown. */
static struct pcie_link find_slowest_link(char *dir)
{
	struct pcie_link slowest = read_link(dir, "current");

	while (sysfs_go_up(dir) && sysfs_has(dir, "current_link_speed")) {
		struct pcie_link link = read_link(dir, "current");

		if (link.mbps < slowest.mbps)
			slowest = link;
	}
	return slowest;
}

void gather_pcie(struct adapter *adapter)
{
	const char *device = sysfs_path(adapter->dir, "device");
	const char *driver = sysfs_resolve(device, "driver");
	/* A virtual function has no link of its own. */
	char *card = sysfs_resolve(device, "physfn") ?: sysfs_resolve(adapter->dir, "device");

	adapter->driver = driver ? basename(driver) : "";
	adapter->vendor_id = sysfs_number(device, "vendor");
	adapter->device_id = sysfs_number(device, "device");
	adapter->numa_node = sysfs_number(device, "numa_node");
	adapter->best_link.mbps = UNKNOWN;
	adapter->slowest_link.mbps = UNKNOWN;
	/* Of i40e's cards only the X722 has RDMA. It is in the chipset, and claims 2.5 GT/s x1. */
	if (card && !has_driver(adapter, "i40e")) {
		adapter->best_link = read_link(card, "max");
		adapter->slowest_link = find_slowest_link(card);
	}
}
