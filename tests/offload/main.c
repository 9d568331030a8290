// SPDX-License-Identifier: GPL-2.0
/*
 * An RDMA card and a disk whose own work costs the guest nothing, and a meter of
 * what is left to the CPU. See "The offload mode" in Documentation/dev/testing.rst.
 */
#include <linux/module.h>

#include "card.h"
#include "clock.h"
#include "disk.h"
#include "meter.h"

static char *netdev = "eth0";
module_param(netdev, charp, 0444);
MODULE_PARM_DESC(netdev, "The interface whose addresses the card takes");

static int __init offload_init(void)
{
	int err;

	hw_clock_init();
	meter_init();
	err = disk_add();
	if (err)
		goto exit_meter;
	err = card_add(netdev);
	if (err)
		goto remove_disk;
	return 0;

remove_disk:
	disk_remove();
exit_meter:
	meter_exit();
	hw_clock_exit();
	return err;
}
module_init(offload_init);

static void __exit offload_exit(void)
{
	card_remove();
	disk_remove();
	meter_exit();
	hw_clock_exit();
}
module_exit(offload_exit);

MODULE_DESCRIPTION("Simulated RDMA card and disk, for rblk's benchmark");
MODULE_LICENSE("GPL");
