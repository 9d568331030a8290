// SPDX-License-Identifier: GPL-2.0
/* The pools' directories, and their grants. See Documentation/ABI/configfs-rblk. */
#include <linux/configfs.h>
#include <linux/module.h>
#include <linux/slab.h>

#include <common/text.h>
#include <core/auth.h>

#include "conn.h"
#include "keys.h"
#include "listen.h"
#include "locks.h"
#include "pool.h"
#include "rights.h"
#include "roster-file.h"
#include "settings.h"
#include "welcome.h"

/* Freed with its configfs item. It listens while it has a grant. */
struct rblkt_pool {
	struct config_item item;
	struct mutex config_lock;	/* serialises changes */
	struct rblkt_ports ports;	/* under config_lock */
	bool removed;			/* likewise */

	/* Changed under both that and rblkt_lock. */
	struct list_head entry;
	struct rblkt_settings settings;	/* only its grants, and where it listens */
	struct rblkt_keys keys;
	struct rblkt_invitations *invitations;	/* issued, or NULL */
};

/* Under rblkt_lock. */
static LIST_HEAD(rblkt_pools);
static unsigned int rblkt_nr_pools;

static struct rblkt_pool *to_pool(struct config_item *item)
{
	return container_of(item, struct rblkt_pool, item);
}

static bool rblkt_may_change(const struct rblkt_pool *pool, const struct sockaddr_storage *peer,
			     const struct rblk_key *key)
{
	return rblkt_granted(&pool->settings.allow, &pool->keys, peer, key) == RBLK_MAY_WRITE;
}

/* Whether the sender of @request may change any pool. If not, the refusal that tells most. */
enum rblk_control_status rblkt_pools_admit(struct rblkt_conn *conn,
					   const struct rblk_wire_control *request)
{
	enum rblk_control_status status, refusal = RBLK_CONTROL_NO_EXPORT;
	struct rblkt_pool *pool;

	lockdep_assert_held(&rblkt_lock);

	list_for_each_entry(pool, &rblkt_pools, entry) {
		if (!rblkt_listen_covers(&pool->settings.listen, &conn->local))
			continue;
		status = rblkt_authenticate(&pool->settings.allow, &pool->keys, conn, request);
		if (status == RBLK_CONTROL_OK && rblkt_may_change(pool, &conn->peer, conn->key))
			return status;
		refusal = rblkt_better_refusal(refusal, status);
	}
	return refusal;
}

/* Writes those that this host may change to @names, with spaces between. Returns the length. */
int rblkt_pools_list(const struct sockaddr_storage *peer, const struct rblk_key *key, char *names)
{
	struct rblkt_pool *pool;
	int length = 0;

	lockdep_assert_held(&rblkt_lock);

	list_for_each_entry(pool, &rblkt_pools, entry)
		if (rblkt_may_change(pool, peer, key))
			length += scnprintf(names + length, RBLKT_POOL_LIST_SIZE - length, "%s%s",
					    length ? " " : "", config_item_name(&pool->item));
	return length;
}

static int rblkt_pool_apply(struct rblkt_pool *pool, const struct rblkt_settings *settings,
			    struct rblk_reason *why)
{
	struct rblkt_invitations *invitations = NULL;
	struct rblkt_ports ports = {};
	struct rblkt_keys keys = {};
	int err;

	lockdep_assert_held(&pool->config_lock);

	err = rblkt_keys_load(&keys, &settings->allow, &pool->keys, why);
	if (!err && settings->allow.count)
		err = rblkt_roster_load(why);
	if (!err && settings->allow.count) {
		invitations = rblkt_invitations_create(settings);
		err = invitations ? rblkt_ports_open(&ports, &settings->listen, why) : -ENOMEM;
	}
	if (!err) {
		rblkt_take_lock();
		pool->settings = *settings;
		swap(pool->keys, keys);
		swap(pool->invitations, invitations);
		if (invitations)
			rblkt_invitations_withdraw(invitations);
		if (pool->invitations)
			rblkt_invitations_issue(pool->invitations);
		rblkt_drop_lock();
		swap(pool->ports, ports);
	}
	rblkt_ports_close(&ports);
	rblkt_keys_put(&keys);
	kvfree(invitations);
	return err;
}

/* Edits a copy, so that a bad value changes nothing. */
static ssize_t rblkt_pool_store(struct rblkt_pool *pool, const char *page, size_t count,
				int (*set)(struct rblk_acl *allow, char *text,
					   struct rblk_reason *why))
{
	char *text = kmemdup_nul(page, count, GFP_KERNEL);
	struct rblkt_settings *settings;
	struct rblk_reason why;
	int err;

	mutex_lock(&pool->config_lock);
	settings = kmemdup(&pool->settings, sizeof(*settings), GFP_KERNEL);
	/* RHEL 8's configfs lets a file that is still open be written after the rmdir. */
	if (pool->removed)
		err = -ENOENT;
	else if (!text || !settings)
		err = -ENOMEM;
	else
		err = set(&settings->allow, strim(text), &why) ?:
		      rblkt_pool_apply(pool, settings, &why);
	mutex_unlock(&pool->config_lock);
	kfree(settings);
	kfree(text);
	return err ?: (ssize_t)count;
}

static ssize_t rblkt_pool_allow_show(struct config_item *item, char *page)
{
	int length;

	rblkt_take_lock();
	length = rblk_acl_show(&to_pool(item)->settings.allow, page);
	rblkt_drop_lock();
	return length;
}

static ssize_t rblkt_pool_allow_store(struct config_item *item, const char *page, size_t count)
{
	return rblkt_pool_store(to_pool(item), page, count, rblk_acl_parse);
}
CONFIGFS_ATTR(rblkt_pool_, allow);

static ssize_t rblkt_pool_key_show(struct config_item *item, char *page)
{
	int length;

	rblkt_take_lock();
	length = sysfs_emit(page, "%s\n", to_pool(item)->settings.allow.key);
	rblkt_drop_lock();
	return length;
}

static int rblkt_set_key(struct rblk_acl *allow, char *text, struct rblk_reason *why)
{
	strscpy(allow->key, text, sizeof(allow->key));
	return *text ? rblk_name_check(text, why) : 0;
}

static ssize_t rblkt_pool_key_store(struct config_item *item, const char *page, size_t count)
{
	return rblkt_pool_store(to_pool(item), page, count, rblkt_set_key);
}
CONFIGFS_ATTR(rblkt_pool_, key);

static struct configfs_attribute *rblkt_pool_attrs[] = {
	&rblkt_pool_attr_allow,
	&rblkt_pool_attr_key,
	NULL,
};

static void rblkt_pool_release(struct config_item *item)
{
	struct rblkt_pool *pool = to_pool(item);

	rblkt_keys_put(&pool->keys);
	kvfree(pool->invitations);
	kfree(pool);
}

static struct configfs_item_operations rblkt_pool_item_ops = {
	.release	= rblkt_pool_release,
};

static const struct config_item_type rblkt_pool_type = {
	.ct_owner	= THIS_MODULE,
	.ct_item_ops	= &rblkt_pool_item_ops,
	.ct_attrs	= rblkt_pool_attrs,
};

static struct config_item *rblkt_pool_make(struct config_group *parent, const char *name)
{
	struct rblk_reason why;
	struct rblkt_pool *pool;
	bool has_room;

	if (rblk_name_check(name, &why))
		return ERR_PTR(-EINVAL);
	pool = kzalloc(sizeof(*pool), GFP_KERNEL);
	if (!pool)
		return ERR_PTR(-ENOMEM);
	mutex_init(&pool->config_lock);
	rblkt_listen_default(&pool->settings.listen);
	config_item_init_type_name(&pool->item, name, &rblkt_pool_type);

	rblkt_take_lock();
	has_room = rblkt_nr_pools < RBLKT_MAX_POOLS;
	if (has_room) {
		list_add_tail(&pool->entry, &rblkt_pools);
		rblkt_nr_pools++;
	}
	rblkt_drop_lock();
	if (has_room)
		return &pool->item;
	config_item_put(&pool->item);
	return ERR_PTR(-ENOSPC);
}

static void rblkt_pool_drop(struct config_group *parent, struct config_item *item)
{
	struct rblkt_pool *pool = to_pool(item);

	mutex_lock(&pool->config_lock);
	pool->removed = true;
	rblkt_take_lock();
	list_del(&pool->entry);
	rblkt_nr_pools--;
	if (pool->invitations)
		rblkt_invitations_withdraw(pool->invitations);
	rblkt_drop_lock();
	rblkt_ports_close(&pool->ports);
	mutex_unlock(&pool->config_lock);
	config_item_put(item);
}

static struct configfs_group_operations rblkt_pools_ops = {
	.make_item	= rblkt_pool_make,
	.drop_item	= rblkt_pool_drop,
};

static const struct config_item_type rblkt_pools_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &rblkt_pools_ops,
};

void rblkt_pools_init(struct config_group *root)
{
	static struct config_group group;

	config_group_init_type_name(&group, "pools", &rblkt_pools_type);
	configfs_add_default_group(&group, root);
}
