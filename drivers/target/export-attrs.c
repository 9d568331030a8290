// SPDX-License-Identifier: GPL-2.0
/* The files in an export's directory. See Documentation/ABI/configfs-rblk. */
#include <linux/configfs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uuid.h>

#include <common/acl.h>
#include <common/convert.h>
#include <core/cipher.h>

#include "attachment.h"
#include "disk.h"
#include "export.h"
#include "export-attrs.h"
#include "freeze.h"
#include "keys.h"
#include "listen.h"
#include "locks.h"
#include "pr.h"
#include "rights.h"
#include "sched.h"
#include "settings.h"
#include "welcome.h"

/* One file of an export. A writable one has set(), for a setting, or act(). */
struct rblkt_file {
	struct configfs_attribute attr;
	int (*show)(struct rblkt_export *export, char *page);
	int (*set)(struct rblkt_settings *settings, char *text,
		   struct rblk_reason *why);
	int (*act)(struct rblkt_export *export, const char *text,
		   struct rblk_reason *why);
	bool live;	/* the setting can change while the export runs */
	bool grants;	/* it decides who may attach */
	bool waits;	/* for the disk, so an rmdir must not run beside it */
	bool quiet;	/* a daemon writes it at any time, so it leaves the "error" file alone */
};

static int rblkt_parse_bool(const char *text, bool *value,
			    struct rblk_reason *why)
{
	if (kstrtobool(text, value))
		return rblk_explain(why, -EINVAL, "'%.32s' is not 0 or 1", text);
	return 0;
}

static int rblkt_parse_uuid(const char *text, uuid_t *uuid, struct rblk_reason *why)
{
	if (strlen(text) != UUID_STRING_LEN || uuid_parse(text, uuid))
		return rblk_explain(why, -EINVAL, "'%.40s' is not a uuid", text);
	return 0;
}

static int rblkt_apply(struct rblkt_export *export, const struct rblkt_file *file,
		       const struct rblkt_settings *settings, struct rblk_reason *why)
{
	struct rblkt_invitations *invitations = rblkt_invitations_create(settings);
	struct rblkt_keys keys = {};
	int err;

	if (!invitations)
		return rblk_explain(why, -ENOMEM, "out of memory");
	err = file->grants ? rblkt_keys_load(&keys, &settings->allow, &export->keys, why) : 0;
	if (!err) {
		rblkt_take_lock();
		export->settings = *settings;
		if (export->state == RBLKT_RUNNING) {
			rblkt_invitations_withdraw(export->invitations);
			rblkt_invitations_issue(invitations);
		}
		swap(export->invitations, invitations);
		if (file->grants) {
			swap(export->keys, keys);
			rblkt_enforce_grants(export);
		}
		rblkt_drop_lock();
	}
	rblkt_keys_put(&keys);
	kvfree(invitations);
	return err;
}

/* Edits a copy, so that a bad value changes nothing. */
static int rblkt_set(struct rblkt_export *export, const struct rblkt_file *file,
		     char *text, struct rblk_reason *why)
{
	struct rblkt_settings *settings;
	int err;

	lockdep_assert_held(&export->config_lock);

	if (!file->live && READ_ONCE(export->state) != RBLKT_STOPPED)
		return rblk_explain(why, -EBUSY, "stop the export before changing it");
	settings = kmemdup(&export->settings, sizeof(*settings), GFP_KERNEL);
	if (!settings)
		return rblk_explain(why, -ENOMEM, "out of memory");

	err = file->set(settings, text, why);
	if (!err && READ_ONCE(export->state) != RBLKT_STOPPED)
		err = rblkt_settings_check(settings, why);
	err = err ?: rblkt_apply(export, file, settings, why);
	kfree(settings);
	return err;
}

static int rblkt_write(struct rblkt_export *export, const struct rblkt_file *file,
		       char *text, struct rblk_reason *why)
{
	int err;

	if (file->act)
		return file->act(export, text, why);
	if (!file->set)
		return rblk_explain(why, -EACCES, "that file is read-only");

	if (mutex_lock_killable(&export->config_lock))
		return rblk_explain(why, -EINTR, "interrupted");
	err = rblkt_set(export, file, text, why);
	mutex_unlock(&export->config_lock);
	return err;
}

static ssize_t rblkt_store(struct config_item *item, const struct rblkt_file *file,
			   const char *page, size_t count)
{
	struct rblkt_export *export = rblkt_export_of(item);
	struct rblk_reason why = {};
	char *text;
	int err;

	text = kmemdup_nul(page, count, GFP_KERNEL);
	if (text)
		err = rblkt_write(export, file, strim(text), &why);
	else
		err = rblk_explain(&why, -ENOMEM, "out of memory");
	kfree(text);

	if (!file->quiet) {
		rblkt_take_lock();
		export->error = why;
		rblkt_drop_lock();
	}
	return err ?: (ssize_t)count;
}

static ssize_t rblkt_show(struct config_item *item, const struct rblkt_file *file,
			  char *page)
{
	int length;

	if (!file->show)
		return -EACCES;

	rblkt_take_lock();
	length = file->show(rblkt_export_of(item), page);
	rblkt_drop_lock();
	return length;
}

#define RBLKT_FILE(_name, _mode, ...)						\
static struct rblkt_file _name##_file;						\
static ssize_t _name##_show(struct config_item *item, char *page)		\
{										\
	return rblkt_show(item, &_name##_file, page);				\
}										\
static ssize_t _name##_store(struct config_item *item, const char *page,	\
			     size_t count)					\
{										\
	return rblkt_store(item, &_name##_file, page, count);			\
}										\
static struct rblkt_file _name##_file = {					\
	.attr.ca_name	= #_name,						\
	.attr.ca_mode	= (_mode),						\
	.attr.ca_owner	= THIS_MODULE,						\
	.attr.show	= _name##_show,						\
	.attr.store	= _name##_store,					\
	__VA_ARGS__								\
}

static int show_device(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n", export->settings.path);
}

static int set_device(struct rblkt_settings *settings, char *text,
		      struct rblk_reason *why)
{
	if (*text != '/' || strchr(text, '\n') ||
	    strscpy(settings->path, text, sizeof(settings->path)) < 0)
		return rblk_explain(why, -EINVAL,
				    "the device must be an absolute path of at most %d bytes",
				    RBLKT_PATH_SIZE - 1);
	return 0;
}

static int show_allow(struct rblkt_export *export, char *page)
{
	return rblk_acl_show(&export->settings.allow, page);
}

static int set_allow(struct rblkt_settings *settings, char *text,
		     struct rblk_reason *why)
{
	return rblk_acl_parse(&settings->allow, text, why);
}

static int show_key(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n", export->settings.allow.key);
}

static int set_key(struct rblkt_settings *settings, char *text,
		   struct rblk_reason *why)
{
	strscpy(settings->allow.key, text, sizeof(settings->allow.key));
	return *text ? rblk_name_check(text, why) : 0;
}

static int show_listen(struct rblkt_export *export, char *page)
{
	return rblkt_listen_show(&export->settings.listen, page);
}

static int set_listen(struct rblkt_settings *settings, char *text,
		      struct rblk_reason *why)
{
	return rblkt_listen_parse(&settings->listen, text, why);
}

static int show_read_only(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%d\n", export->settings.read_only);
}

static int set_read_only(struct rblkt_settings *settings, char *text,
			 struct rblk_reason *why)
{
	return rblkt_parse_bool(text, &settings->read_only, why);
}

static int show_id(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n", export->state == RBLKT_STOPPED ?
			  export->settings.id : export->id);
}

static int set_id(struct rblkt_settings *settings, char *text,
		  struct rblk_reason *why)
{
	strscpy(settings->id, text, sizeof(settings->id));
	return *text ? rblk_id_check(text, why) : 0;
}

static int show_disk_id(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n", export->settings.disk_id);
}

static int set_disk_id(struct rblkt_settings *settings, char *text,
		       struct rblk_reason *why)
{
	strscpy(settings->disk_id, text, sizeof(settings->disk_id));
	return *text ? rblk_id_check(text, why) : 0;
}

static int show_shared(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%d\n", export->settings.shared);
}

static int set_shared(struct rblkt_settings *settings, char *text,
		      struct rblk_reason *why)
{
	return rblkt_parse_bool(text, &settings->shared, why);
}

static int show_fencing(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%d\n", export->settings.fencing);
}

static int set_fencing(struct rblkt_settings *settings, char *text, struct rblk_reason *why)
{
	return rblkt_parse_bool(text, &settings->fencing, why);
}

static int show_priority(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%d\n", export->settings.priority);
}

static int set_priority(struct rblkt_settings *settings, char *text,
			struct rblk_reason *why)
{
	return rblkt_parse_bool(text, &settings->priority, why);
}

static int show_encrypt(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%d\n", export->settings.encrypt);
}

static int set_encrypt(struct rblkt_settings *settings, char *text, struct rblk_reason *why)
{
	int err = rblkt_parse_bool(text, &settings->encrypt, why);

	return !err && settings->encrypt ? rblk_ciphers_prepare(why) : err;
}

static int show_disk_group(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n",
			  export->sched ? export->sched->name : export->settings.disk_group);
}

static int set_disk_group(struct rblkt_settings *settings, char *text,
			  struct rblk_reason *why)
{
	strscpy(settings->disk_group, text, sizeof(settings->disk_group));
	return *text ? rblk_name_check(text, why) : 0;
}

static int show_pool(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n", export->settings.pool);
}

static int set_pool(struct rblkt_settings *settings, char *text, struct rblk_reason *why)
{
	strscpy(settings->pool, text, sizeof(settings->pool));
	return *text ? rblk_name_check(text, why) : 0;
}

static int show_owner(struct rblkt_export *export, char *page)
{
	const uuid_t *owner = &export->settings.owner;

	return uuid_is_null(owner) ? sysfs_emit(page, "\n") : sysfs_emit(page, "%pUb\n", owner);
}

static int set_owner(struct rblkt_settings *settings, char *text, struct rblk_reason *why)
{
	settings->owner = uuid_null;
	return *text ? rblkt_parse_uuid(text, &settings->owner, why) : 0;
}

static int show_departures(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%u\n", export->nr_departed);
}

static int show_cache(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n", export->settings.power_safe ? "none" : "auto");
}

static int set_cache(struct rblkt_settings *settings, char *text,
		     struct rblk_reason *why)
{
	settings->power_safe = !strcmp(text, "none");
	if (!settings->power_safe && strcmp(text, "auto"))
		return rblk_explain(why, -EINVAL, "'%.32s' is not auto or none", text);
	return 0;
}

static int show_lease(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%u\n", export->settings.lease);
}

static int set_lease(struct rblkt_settings *settings, char *text,
		     struct rblk_reason *why)
{
	if (!strcmp(text, "none"))
		settings->lease = RBLK_NO_LEASE;
	else if (kstrtouint(text, 10, &settings->lease) || settings->lease > RBLK_MAX_LEASE ||
		 (settings->lease != RBLK_NO_LEASE && settings->lease < RBLK_MIN_LEASE))
		return rblk_explain(why, -EINVAL,
				    "the lease must be none, or from %d to %d seconds, not '%.32s'",
				    RBLK_MIN_LEASE, RBLK_MAX_LEASE, text);
	return 0;
}

static int show_enable(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%d\n", export->state == RBLKT_RUNNING);
}

static int act_enable(struct rblkt_export *export, const char *text,
		      struct rblk_reason *why)
{
	bool value;

	if (rblkt_parse_bool(text, &value, why))
		return -EINVAL;
	if (value)
		return rblkt_export_start(export, why);
	return rblkt_export_stop(export, RBLKT_STOP_IF_UNUSED, MAX_SCHEDULE_TIMEOUT, why);
}

static int rblkt_stop_if(struct rblkt_export *export, const char *text,
			 enum rblkt_stop_mode mode, struct rblk_reason *why)
{
	bool value;

	if (rblkt_parse_bool(text, &value, why))
		return -EINVAL;
	return value ? rblkt_export_stop(export, mode, MAX_SCHEDULE_TIMEOUT, why) : 0;
}

static int act_force_stop(struct rblkt_export *export, const char *text,
			  struct rblk_reason *why)
{
	return rblkt_stop_if(export, text, RBLKT_STOP_FORCE, why);
}

static int act_suspend(struct rblkt_export *export, const char *text,
		       struct rblk_reason *why)
{
	return rblkt_stop_if(export, text, RBLKT_STOP_SUSPEND, why);
}

static int act_evict(struct rblkt_export *export, const char *text,
		     struct rblk_reason *why)
{
	uuid_t uuid;

	return rblkt_parse_uuid(text, &uuid, why) ?: rblkt_evict(export, &uuid, why);
}

static int act_freeze(struct rblkt_export *export, const char *text, struct rblk_reason *why)
{
	unsigned int seconds;

	if (kstrtouint(text, 10, &seconds) || seconds > RBLK_MAX_FREEZE_MS / MSEC_PER_SEC)
		return rblk_explain(why, -EINVAL, "'%.32s' is not from 0 to %ld seconds", text,
				    RBLK_MAX_FREEZE_MS / MSEC_PER_SEC);
	return seconds ? rblkt_freeze(export, seconds, why) : rblkt_thaw(export, why);
}

static int show_state(struct rblkt_export *export, char *page)
{
	static const char * const names[] = {
		[RBLKT_STOPPED]		= "stopped",
		[RBLKT_STARTING]	= "starting",
		[RBLKT_RUNNING]		= "running",
		[RBLKT_STOPPING]	= "stopping",
	};

	return sysfs_emit(page, "%s\n", names[export->state]);
}

static int show_size(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%llu\n", export->state == RBLKT_RUNNING ?
			  rblkt_disk_sectors(export) << SECTOR_SHIFT : 0);
}

static int show_error(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n", export->error.text);
}

static int show_health(struct rblkt_export *export, char *page)
{
	return sysfs_emit(page, "%s\n", rblk_health_names[rblkt_disk_health(export)]);
}

static int act_health(struct rblkt_export *export, const char *text, struct rblk_reason *why)
{
	int health = sysfs_match_string(rblk_health_names, text);

	if (health < 0 || health == RBLK_HEALTH_GONE)
		return rblk_explain(why, -EINVAL, "'%.32s' is not a health that can be set", text);
	WRITE_ONCE(export->health, health);
	WRITE_ONCE(export->health_lapses, ktime_get_seconds() + RBLKT_HEALTH_SECONDS);
	return 0;
}

RBLKT_FILE(device, 0644, .show = show_device, .set = set_device);
RBLKT_FILE(allow, 0644, .show = show_allow, .set = set_allow, .live = true, .grants = true);
RBLKT_FILE(key, 0644, .show = show_key, .set = set_key, .live = true, .grants = true);
RBLKT_FILE(listen, 0644, .show = show_listen, .set = set_listen);
RBLKT_FILE(read_only, 0644, .show = show_read_only, .set = set_read_only);
RBLKT_FILE(id, 0644, .show = show_id, .set = set_id);
RBLKT_FILE(disk_id, 0644, .show = show_disk_id, .set = set_disk_id);
RBLKT_FILE(shared, 0644, .show = show_shared, .set = set_shared);
RBLKT_FILE(fencing, 0644, .show = show_fencing, .set = set_fencing, .live = true);
RBLKT_FILE(priority, 0644, .show = show_priority, .set = set_priority);
RBLKT_FILE(encrypt, 0644, .show = show_encrypt, .set = set_encrypt);
RBLKT_FILE(disk_group, 0644, .show = show_disk_group, .set = set_disk_group);
RBLKT_FILE(pool, 0644, .show = show_pool, .set = set_pool);
RBLKT_FILE(owner, 0600, .show = show_owner, .set = set_owner);
RBLKT_FILE(cache, 0644, .show = show_cache, .set = set_cache);
RBLKT_FILE(lease, 0644, .show = show_lease, .set = set_lease, .live = true);
RBLKT_FILE(enable, 0644, .show = show_enable, .act = act_enable, .waits = true);
RBLKT_FILE(force_stop, 0200, .act = act_force_stop, .waits = true);
RBLKT_FILE(suspend, 0200, .act = act_suspend, .waits = true);
RBLKT_FILE(evict, 0200, .act = act_evict, .waits = true);
RBLKT_FILE(freeze, 0200, .act = act_freeze);
RBLKT_FILE(departures, 0444, .show = show_departures);
RBLKT_FILE(reservation, 0444, .show = rblkt_pr_show);
RBLKT_FILE(state, 0444, .show = show_state);
RBLKT_FILE(size, 0444, .show = show_size);
RBLKT_FILE(health, 0644, .show = show_health, .act = act_health, .quiet = true);
RBLKT_FILE(error, 0444, .show = show_error);

struct configfs_attribute *rblkt_export_attrs[] = {
	&device_file.attr,
	&allow_file.attr,
	&key_file.attr,
	&listen_file.attr,
	&read_only_file.attr,
	&id_file.attr,
	&disk_id_file.attr,
	&shared_file.attr,
	&fencing_file.attr,
	&priority_file.attr,
	&encrypt_file.attr,
	&disk_group_file.attr,
	&pool_file.attr,
	&owner_file.attr,
	&cache_file.attr,
	&lease_file.attr,
	&enable_file.attr,
	&force_stop_file.attr,
	&suspend_file.attr,
	&evict_file.attr,
	&freeze_file.attr,
	&departures_file.attr,
	&reservation_file.attr,
	&state_file.attr,
	&size_file.attr,
	&health_file.attr,
	&error_file.attr,
	NULL,
};

static const struct rblkt_file *rblkt_file_named(const char *name)
{
	for (struct configfs_attribute **attr = rblkt_export_attrs; *attr; attr++)
		if (!strcmp((*attr)->ca_name, name))
			return container_of(*attr, struct rblkt_file, attr);
	return NULL;
}

bool rblkt_file_waits(const char *name)
{
	const struct rblkt_file *file = rblkt_file_named(name);

	return file && file->waits;
}

/* Does what a write to the file @name would, but leaves the "error" file alone. */
int rblkt_export_write(struct rblkt_export *export, const char *name, char *text,
		       struct rblk_reason *why)
{
	const struct rblkt_file *file = rblkt_file_named(name);

	if (!file)
		return rblk_explain(why, -ENOENT, "there is no file '%s'", name);
	return rblkt_write(export, file, strim(text), why);
}
