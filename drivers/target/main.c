// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the target. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/siphash.h>

#include <rblk/fabric.h>
#include <rblk/release.h>

#include "accept.h"
#include "admin.h"
#include "attachment.h"
#include "configfs.h"
#include "index.h"
#include "locks.h"
#include "main.h"
#include "petition.h"
#include "roster-file.h"
#include "seal.h"
#include "sysfs.h"

/* More at once would only make each later, while its host's deadline runs. */
#define RBLKT_BUILDS_PER_CPU	4

/* Guards the lists of exports, attachments and connections. */
DEFINE_MUTEX(rblkt_lock);
static unsigned int rblkt_lock_noio;

/* What HELLO offers. */
u64 rblkt_features = RBLK_FEATURE_HOST_ID | RBLK_FEATURE_UNSTABLE | RBLK_FEATURE_CREDITS |
		     RBLK_FEATURE_GATHER | RBLK_FEATURE_LINEAGE | RBLK_FEATURE_POOLS |
		     RBLK_FEATURE_SIGNING | RBLK_FEATURE_ENCRYPT | RBLK_FEATURE_BANS |
		     RBLK_FEATURE_PR;

/* Bound and of high priority like the CQs' own, so one worker runs both. */
struct workqueue_struct *rblkt_io_wq;
/* For the replies of queues that encrypt. */
struct workqueue_struct *rblkt_cipher_wq;
/* For building queues. The ends of connections wait for it. */
struct workqueue_struct *rblkt_accept_wq;
/* For the ends of connections, up to where they would wait on a disk. */
struct workqueue_struct *rblkt_end_wq;
/* For the starts and the ends of exports, on which no I/O depends. */
struct workqueue_struct *rblkt_admin_wq;

static hsiphash_key_t rblkt_hash_key;

/* With a secret, so that no host can aim at one bucket. */
u32 rblkt_hash(const void *data, size_t size)
{
	return hsiphash(data, size, &rblkt_hash_key);
}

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
	int builds = min_t(int, num_online_cpus() * RBLKT_BUILDS_PER_CPU, WQ_MAX_ACTIVE);
	struct rblk_reason why;
	int err = -ENOMEM;

	get_random_bytes(&rblkt_hash_key, sizeof(rblkt_hash_key));
	if (rblk_checksum_prepare(&why))
		pr_warn("no host can have checksums: %s\n", why.text);
	else
		rblkt_features |= RBLK_FEATURE_CHECKSUM;

	rblkt_io_wq = alloc_workqueue("rblk_io", RBLKT_IO_WQ_FLAGS, 0);
	if (!rblkt_io_wq)
		return err;
	rblkt_cipher_wq = alloc_workqueue("rblk_cipher", RBLKT_CIPHER_WQ_FLAGS, 0);
	if (!rblkt_cipher_wq)
		goto destroy_io_wq;
	rblkt_accept_wq = alloc_workqueue("rblk_accept", WQ_MEM_RECLAIM | WQ_UNBOUND, builds);
	if (!rblkt_accept_wq)
		goto destroy_cipher_wq;
	rblkt_end_wq = alloc_workqueue("rblk_end", WQ_MEM_RECLAIM | WQ_UNBOUND, 0);
	if (!rblkt_end_wq)
		goto destroy_accept_wq;
	rblkt_admin_wq = alloc_workqueue("rblk_admin", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (!rblkt_admin_wq)
		goto destroy_end_wq;
	err = class_register(&rblkt_class);
	if (err)
		goto destroy_admin_wq;
	err = rblkt_index_init();
	if (err)
		goto unregister_class;
	err = rblkt_petitions_init();
	if (err)
		goto exit_index;
	err = rblkt_roster_init();
	if (err)
		goto exit_petitions;
	err = rblkt_configfs_init();
	if (err)
		goto exit_roster;
	err = rblkt_admin_init();
	if (err)
		goto exit_configfs;
	return 0;

exit_configfs:
	rblkt_configfs_exit();
exit_roster:
	rblkt_roster_exit();
exit_petitions:
	rblkt_petitions_exit();
exit_index:
	rblkt_index_exit();
unregister_class:
	class_unregister(&rblkt_class);
destroy_admin_wq:
	destroy_workqueue(rblkt_admin_wq);
destroy_end_wq:
	destroy_workqueue(rblkt_end_wq);
destroy_accept_wq:
	destroy_workqueue(rblkt_accept_wq);
destroy_cipher_wq:
	destroy_workqueue(rblkt_cipher_wq);
destroy_io_wq:
	destroy_workqueue(rblkt_io_wq);
	return err;
}
module_init(rblkt_init);

/* Exports pin the module, so only hosts that were never admitted are left. */
static void __exit rblkt_exit(void)
{
	rblkt_admin_exit();
	rblkt_take_lock();
	rblkt_end_handshakes();
	rblkt_forget_revoked(0);
	rblkt_drop_lock();
	destroy_workqueue(rblkt_end_wq);
	destroy_workqueue(rblkt_accept_wq);
	destroy_workqueue(rblkt_admin_wq);
	destroy_workqueue(rblkt_cipher_wq);
	destroy_workqueue(rblkt_io_wq);
	rblkt_seal_exit();
	rblkt_configfs_exit();
	rblkt_roster_exit();
	rblkt_petitions_exit();
	rblkt_index_exit();
	class_unregister(&rblkt_class);
}
module_exit(rblkt_exit);

MODULE_DESCRIPTION("RDMA block device: target");
MODULE_VERSION(RBLK_RELEASE);
MODULE_LICENSE("GPL");
