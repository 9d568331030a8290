// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the initiator. */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include <common/convert.h>
#include <common/reason.h>
#include <rblk/release.h>

#include "admin.h"
#include "admission.h"
#include "class.h"
#include "key-file.h"
#include "log.h"
#include "main.h"
#include "volume.h"

/* For what a volume keeps of its dead connections. Each path has a queue of its own. */
struct workqueue_struct *rblk_path_wq;
/* For what ends a path's waits on the network, and so must itself wait for nothing. */
struct workqueue_struct *rblk_watch_wq;

static char *attach;
module_param(attach, charp, 0444);
MODULE_PARM_DESC(attach, "Volumes to attach: ADDR[:PORT]/NAME[,OPTION...], separated by ';'");

static int __init rblk_connect_spec(const char *text)
{
	char name[RBLK_NAME_SIZE] = "attach=";
	struct rblk_reason why;
	int err;

	err = PTR_ERR_OR_ZERO(rblk_volume_connect(text, RBLK_ATTACH_AT_BOOT, name, &why));
	if (err)
		pr_err("%s: %s\n", name, why.text);
	/* insmod would read these as an unknown symbol, a bad signature and "loaded". */
	if (err == -ENOENT)
		return -ENXIO;
	if (err == -ENOKEY || err == -EKEYREJECTED)
		return -EACCES;
	return err == -EEXIST ? -EINVAL : err;
}

/* No disk appears until all are connected, so a failure seldom takes one away. */
static int __init rblk_attach_at_load(void)
{
	char *copy, *rest, *text;
	int err = 0;

	if (!attach)
		return 0;
	copy = kstrdup(attach, GFP_KERNEL);
	if (!copy)
		return -ENOMEM;

	rest = copy;
	while (!err && (text = strsep(&rest, ";")))
		if (*skip_spaces(text))
			err = rblk_connect_spec(text);
	kfree(copy);
	return err ?: rblk_volume_publish_all();
}

static void rblk_unload(void)
{
	rblk_volume_remove_all();
	rblk_class_exit();
	destroy_workqueue(rblk_watch_wq);
	destroy_workqueue(rblk_path_wq);
	rblk_key_file_unload();
}

static int __init rblk_init(void)
{
	const unsigned int flags = WQ_UNBOUND | WQ_MEM_RECLAIM | WQ_HIGHPRI;
	int err = -ENOMEM;

	rblk_path_wq = alloc_workqueue("rblk_reserve", flags, 0);
	if (!rblk_path_wq)
		return err;
	rblk_watch_wq = alloc_workqueue("rblk_watch", flags, 0);
	if (!rblk_watch_wq)
		goto destroy_path_wq;
	err = rblk_class_init();
	if (err)
		goto destroy_watch_wq;

	err = rblk_key_file_load() ?: rblk_attach_at_load() ?: rblk_admin_init();
	if (err) {
		rblk_unload();
		return err;
	}
	rblk_class_open();
	return 0;

destroy_watch_wq:
	destroy_workqueue(rblk_watch_wq);
destroy_path_wq:
	destroy_workqueue(rblk_path_wq);
	return err;
}
module_init(rblk_init);

static void __exit rblk_exit(void)
{
	rblk_admin_exit();
	rblk_unload();
}
module_exit(rblk_exit);

MODULE_DESCRIPTION("RDMA block device: initiator");
MODULE_VERSION(RBLK_RELEASE);
MODULE_LICENSE("GPL");
