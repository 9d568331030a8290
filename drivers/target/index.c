// SPDX-License-Identifier: GPL-2.0
/*
 * The index of exports. See Documentation/ABI/sysfs-class-rblk_target.
 * An export is in it only while its name, its id and its disk are all its own, so
 * no two links can clash.
 */
#include <linux/blkdev.h>
#include <linux/kobject.h>
#include <linux/module.h>

#include <common/reason.h>

#include "attachment.h"
#include "export.h"
#include "index.h"
#include "locks.h"

static struct kobject *rblkt_by_name, *rblkt_by_id, *rblkt_by_disk;

static void rblkt_index_unlink(struct rblkt_export *export)
{
	if (!export->index.dir)
		return;
	sysfs_remove_link(rblkt_by_disk, export->index.disk);
	sysfs_remove_link(rblkt_by_id, export->id);
	kobject_del(export->index.dir);
	kobject_put(export->index.dir);
	export->index.dir = NULL;
}

int rblkt_index_add(struct rblkt_export *export, struct rblk_reason *why)
{
	struct rblkt_index *index = &export->index;
	dev_t number = export->disk.bdev->bd_dev;

	lockdep_assert_held(&rblkt_lock);

	/* A disk that has gone may have passed its number on. */
	snprintf(index->disk, sizeof(index->disk), "%u:%u@%llu", MAJOR(number), MINOR(number),
		 export->diskseq);
	index->dir = kobject_create_and_add(rblkt_export_name(export), rblkt_by_name);
	if (index->dir && !sysfs_create_link(rblkt_by_id, index->dir, export->id) &&
	    !sysfs_create_link(rblkt_by_disk, index->dir, index->disk))
		return 0;
	rblkt_index_unlink(export);
	return rblk_explain(why, -ENOMEM, "out of memory");
}

void rblkt_index_remove(struct rblkt_export *export)
{
	rblkt_take_lock();
	rblkt_index_unlink(export);
	rblkt_drop_lock();
}

int rblkt_index_add_attachment(struct rblkt_attachment *attachment)
{
	struct kobject *dir = attachment->export->index.dir;

	lockdep_assert_held(&rblkt_lock);

	return dir ? sysfs_create_link(dir, &attachment->dev.kobj, dev_name(&attachment->dev)) : 0;
}

void rblkt_index_remove_attachment(struct rblkt_attachment *attachment)
{
	struct kobject *dir = attachment->export->index.dir;

	lockdep_assert_held(&rblkt_lock);

	if (dir)
		sysfs_remove_link(dir, dev_name(&attachment->dev));
}

int rblkt_index_init(void)
{
	struct kobject *module = &THIS_MODULE->mkobj.kobj;

	rblkt_by_name = kobject_create_and_add("by-name", module);
	rblkt_by_id = kobject_create_and_add("by-id", module);
	rblkt_by_disk = kobject_create_and_add("by-disk", module);
	if (rblkt_by_name && rblkt_by_id && rblkt_by_disk)
		return 0;
	rblkt_index_exit();
	return -ENOMEM;
}

void rblkt_index_exit(void)
{
	kobject_put(rblkt_by_disk);
	kobject_put(rblkt_by_id);
	kobject_put(rblkt_by_name);
}
