// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the target. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/sched/mm.h>

#include <rblk/fabric.h>
#include <rblk/release.h>

#include "admin.h"
#include "configfs.h"
#include "conn.h"
#include "locks.h"
#include "main.h"
#include "seal.h"
#include "sysfs.h"

/* Guards the lists of exports, attachments and connections. */
DEFINE_MUTEX(rblkt_lock);
static unsigned int rblkt_lock_noio;

/* What HELLO offers. */
u64 rblkt_features = RBLK_FEATURE_HOST_ID | RBLK_FEATURE_UNSTABLE;

/* Bound and of high priority like the CQs' own, so one worker runs both. */
struct workqueue_struct *rblkt_io_wq;
/* For the ends of connections, up to where they would wait on a disk. */
struct workqueue_struct *rblkt_end_wq;
/* For state files and the ends of exports, on which no I/O depends. */
struct workqueue_struct *rblkt_admin_wq;

/* A reclaim that wrote to a volume of this very host could need the lock. */
void rblkt_take_lock(void)
{
	mutex_lock(&rblkt_lock);
	rblkt_lock_noio = memalloc_noio_save();
}

void rblkt_drop_lock(void)
{
	memalloc_noio_restore(rblkt_lock_noio);
	mutex_unlock(&rblkt_lock);
}

static int __init rblkt_init(void)
{
	struct rblk_reason why;
	int err = -ENOMEM;

	if (rblk_checksum_prepare(&why))
		pr_warn("no host can have checksums: %s\n", why.text);
	else
		rblkt_features |= RBLK_FEATURE_CHECKSUM;

	rblkt_io_wq = alloc_workqueue("rblk_io", RBLKT_IO_WQ_FLAGS, 0);
	if (!rblkt_io_wq)
		return err;
	rblkt_end_wq = alloc_workqueue("rblk_end", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (!rblkt_end_wq)
		goto destroy_io_wq;
	rblkt_admin_wq = alloc_workqueue("rblk_admin", WQ_UNBOUND, 0);
	if (!rblkt_admin_wq)
		goto destroy_end_wq;
	err = class_register(&rblkt_class);
	if (err)
		goto destroy_admin_wq;
	err = rblkt_configfs_init();
	if (err)
		goto unregister_class;
	err = rblkt_admin_init();
	if (err)
		goto exit_configfs;
	return 0;

exit_configfs:
	rblkt_configfs_exit();
unregister_class:
	class_unregister(&rblkt_class);
destroy_admin_wq:
	destroy_workqueue(rblkt_admin_wq);
destroy_end_wq:
	destroy_workqueue(rblkt_end_wq);
destroy_io_wq:
	destroy_workqueue(rblkt_io_wq);
	return err;
}
module_init(rblkt_init);

/* Exports pin the module, so only hosts that were never admitted are left. */
static void __exit rblkt_exit(void)
{
	rblkt_admin_exit();
	rblkt_conn_end_all();
	destroy_workqueue(rblkt_end_wq);
	destroy_workqueue(rblkt_admin_wq);
	destroy_workqueue(rblkt_io_wq);
	rblkt_seal_exit();
	rblkt_configfs_exit();
	class_unregister(&rblkt_class);
}
module_exit(rblkt_exit);

MODULE_DESCRIPTION("RDMA block device: target");
MODULE_VERSION(RBLK_RELEASE);
MODULE_LICENSE("GPL");
