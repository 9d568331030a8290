// SPDX-License-Identifier: GPL-2.0
/* rblk_fabric.ko, which also carries what both ends use of core/ and common/. */
#include <linux/module.h>

#include <core/cipher.h>
#include <rblk/release.h>

#include "adapter.h"
#include "checksum.h"
#include "chore.h"
#include "cq.h"
#include "pages.h"
#include "supply.h"

static int __init rblk_fabric_init(void)
{
	int err = rblk_cq_init();

	if (err)
		return err;
	err = rblk_pages_init();
	if (err)
		goto exit_cq;
	err = rblk_supply_init();
	if (err)
		goto exit_pages;
	err = rblk_chores_init();
	if (err)
		goto exit_supply;
	err = rblk_adapters_init();
	if (err)
		goto exit_chores;
	return 0;

exit_chores:
	rblk_chores_exit();
exit_supply:
	rblk_supply_exit();
exit_pages:
	rblk_pages_exit();
exit_cq:
	rblk_cq_exit();
	return err;
}
module_init(rblk_fabric_init);

static void __exit rblk_fabric_exit(void)
{
	rblk_adapters_exit();
	rblk_chores_exit();
	rblk_supply_exit();
	rblk_pages_exit();
	rblk_cq_exit();
	rblk_checksum_exit();
	rblk_ciphers_exit();
}
module_exit(rblk_fabric_exit);

MODULE_DESCRIPTION("RDMA block device: fabric layer");
MODULE_VERSION(RBLK_RELEASE);
MODULE_LICENSE("GPL");
