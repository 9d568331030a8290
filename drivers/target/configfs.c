// SPDX-License-Identifier: GPL-2.0
/* The exports' directories. See Documentation/ABI/configfs-rblk. */
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include <common/text.h>

#include "ban.h"
#include "configfs.h"
#include "disk.h"
#include "export.h"
#include "export-attrs.h"
#include "keys.h"
#include "locks.h"
#include "main.h"
#include "pool.h"

/* configfs holds up every other mkdir, rmdir and rblkt_export_pin() meanwhile. */
#define RBLKT_RMDIR_PATIENCE	(5 * HZ)

/* Under rblkt_lock, by name. configfs has only a list. */
static DEFINE_HASHTABLE(rblkt_directories, RBLKT_HASH_BITS);

static void rblkt_export_release(struct config_item *item)
{
	struct rblkt_export *export = rblkt_export_of(item);

	rblkt_keys_put(&export->keys);
	kvfree(export->invitations);
	kfree(export);
}

static struct configfs_item_operations rblkt_export_item_ops = {
	.release	= rblkt_export_release,
};

static const struct config_item_type rblkt_export_type = {
	.ct_owner	= THIS_MODULE,
	.ct_item_ops	= &rblkt_export_item_ops,
	.ct_attrs	= rblkt_export_attrs,
};

static struct config_group *rblkt_export_make(struct config_group *parent,
					      const char *name)
{
	struct rblkt_export *export;
	struct rblk_reason why;

	if (rblk_name_check(name, &why))
		return ERR_PTR(-EINVAL);
	export = kzalloc(sizeof(*export), GFP_KERNEL);
	if (!export)
		return ERR_PTR(-ENOMEM);

	rblkt_export_init(export);
	config_group_init_type_name(&export->group, name, &rblkt_export_type);
	rblkt_take_lock();
	hash_add(rblkt_directories, &export->directory_entry, rblkt_hash(name, strlen(name)));
	rblkt_drop_lock();
	return &export->group;
}

static void rblkt_export_drop(struct config_group *parent,
			      struct config_item *item)
{
	struct rblk_reason why;

	rblkt_take_lock();
	hash_del(&rblkt_export_of(item)->directory_entry);
	rblkt_drop_lock();
	rblkt_export_stop(rblkt_export_of(item), RBLKT_STOP_REMOVE, RBLKT_RMDIR_PATIENCE, &why);
	/* It may still be stopping, but its name is free. */
	rblkt_index_remove(rblkt_export_of(item));
	config_item_put(item);
}

static struct configfs_group_operations rblkt_exports_ops = {
	.make_group	= rblkt_export_make,
	.drop_item	= rblkt_export_drop,
};

static const struct config_item_type rblkt_exports_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &rblkt_exports_ops,
};

static struct configfs_subsystem rblkt_subsystem;
static struct config_group rblkt_exports_group;

/* Returns NULL, or an export that is not freed before rblkt_export_put(). */
struct rblkt_export *rblkt_export_get(const char *name)
{
	u32 hash = rblkt_hash(name, strlen(name));
	struct rblkt_export *export;

	rblkt_take_lock();
	hash_for_each_possible(rblkt_directories, export, directory_entry, hash) {
		if (!strcmp(rblkt_export_name(export), name)) {
			config_item_get(&export->group.cg_item);
			break;
		}
	}
	rblkt_drop_lock();
	return export;
}

void rblkt_export_put(struct rblkt_export *export)
{
	config_item_put(&export->group.cg_item);
}

/* The exports that the index cannot lead to from their disks */
static ssize_t rblkt_diskless_show(struct config_item *root, char *page)
{
	struct rblkt_export *export;
	int bucket, length = 0;

	rblkt_take_lock();
	hash_for_each(rblkt_directories, bucket, export, directory_entry) {
		if (export->state == RBLKT_RUNNING && rblkt_disk_health(export) != RBLK_HEALTH_GONE)
			continue;
		if (length + RBLK_NAME_SIZE >= SZ_4K) {
			rblkt_drop_lock();
			return -EFBIG;
		}
		length += sysfs_emit_at(page, length, "%s\n", rblkt_export_name(export));
	}
	rblkt_drop_lock();
	return length;
}
CONFIGFS_ATTR_RO(rblkt_, diskless);

static ssize_t rblkt_store_ban(enum rblk_ban_action action, const char *page, size_t count)
{
	char *text = kmemdup_nul(page, count, GFP_KERNEL);
	enum rblk_standing standing;
	struct rblk_reason why;
	int err;

	if (!text)
		return -ENOMEM;
	err = rblkt_ban_for_admin(action, text, &standing, &why);
	kfree(text);
	if (!err && action == RBLK_BAN_LIFT && standing > RBLK_STANDING_FREE)
		err = -EBUSY;
	return err ?: (ssize_t)count;
}

static ssize_t rblkt_fence_store(struct config_item *root, const char *page, size_t count)
{
	return rblkt_store_ban(RBLK_BAN_IMPOSE, page, count);
}
CONFIGFS_ATTR_WO(rblkt_, fence);

static ssize_t rblkt_unfence_store(struct config_item *root, const char *page, size_t count)
{
	return rblkt_store_ban(RBLK_BAN_LIFT, page, count);
}
CONFIGFS_ATTR_WO(rblkt_, unfence);

static ssize_t rblkt_fenced_show(struct config_item *root, char *page)
{
	return rblkt_bans_show(page);
}
CONFIGFS_ATTR_RO(rblkt_, fenced);

static struct configfs_attribute *rblkt_root_attrs[] = {
	&rblkt_attr_diskless,
	&rblkt_attr_fence,
	&rblkt_attr_unfence,
	&rblkt_attr_fenced,
	NULL,
};

static const struct config_item_type rblkt_root_type = {
	.ct_owner	= THIS_MODULE,
	.ct_attrs	= rblkt_root_attrs,
};

/*
 * Keeps the export's directory until rblkt_export_unpin(), as configfs does during a
 * write. Otherwise an export could be started after its rmdir had stopped it. configfs
 * searches all directories for this. Returns false if it has gone.
 */
bool rblkt_export_pin(struct rblkt_export *export)
{
	return !configfs_depend_item(&rblkt_subsystem, &export->group.cg_item);
}

void rblkt_export_unpin(struct rblkt_export *export)
{
	configfs_undepend_item(&export->group.cg_item);
}

int rblkt_configfs_init(void)
{
	struct config_group *root = &rblkt_subsystem.su_group;

	mutex_init(&rblkt_subsystem.su_mutex);
	config_group_init_type_name(root, "rblk", &rblkt_root_type);
	config_group_init_type_name(&rblkt_exports_group, "exports",
				    &rblkt_exports_type);
	configfs_add_default_group(&rblkt_exports_group, root);
	rblkt_pools_init(root);
	return configfs_register_subsystem(&rblkt_subsystem);
}

void rblkt_configfs_exit(void)
{
	configfs_unregister_subsystem(&rblkt_subsystem);
}
