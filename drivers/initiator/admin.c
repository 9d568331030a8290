// SPDX-License-Identifier: GPL-2.0
/*
 * The files of the class. Reasons are kept by volume name, so
 * that attaches which run side by side can each find their own.
 */
#include <linux/device.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/sysfs.h>

#include <common/reason.h>
#include <common/spec.h>
#include <common/text.h>
#include <common/wire.h>
#include <compat/compat.h>

#include "admission.h"
#include "class.h"
#include "discover.h"
#include "path-table.h"
#include "volume.h"
#include "watch.h"

#define RBLK_KEPT_FAILURES	12
#define RBLK_NO_NAME		"-"

struct rblk_failure {
	char name[RBLK_NAME_SIZE];
	struct rblk_reason why;
};

static_assert(RBLK_KEPT_FAILURES * (sizeof(struct rblk_failure) + 1) < SZ_4K);

/* Oldest first. */
static struct rblk_failure rblk_failures[RBLK_KEPT_FAILURES];
static unsigned int rblk_nr_failures;
static DEFINE_MUTEX(rblk_failures_lock);

/* Until loading has succeeded, the list of volumes is the loader's alone. */
static bool rblk_admin_ready;

static void rblk_forget_failure(unsigned int index)
{
	rblk_nr_failures--;
	memmove(&rblk_failures[index], &rblk_failures[index + 1],
		(rblk_nr_failures - index) * sizeof(*rblk_failures));
}

static void rblk_record_outcome(const char *name, int err,
				const struct rblk_reason *why)
{
	unsigned int i;

	mutex_lock(&rblk_failures_lock);
	for (i = 0; i < rblk_nr_failures; i++)
		if (!strcmp(rblk_failures[i].name, name))
			rblk_forget_failure(i);
	if (err) {
		if (rblk_nr_failures == RBLK_KEPT_FAILURES)
			rblk_forget_failure(0);
		i = rblk_nr_failures++;
		strscpy(rblk_failures[i].name, name, RBLK_NAME_SIZE);
		rblk_failures[i].why = *why;
	}
	mutex_unlock(&rblk_failures_lock);
}

static ssize_t errors_show(rblk_class_const struct class *class,
			   rblk_class_const struct class_attribute *attr,
			   char *buf)
{
	unsigned int i;
	int length = 0;

	mutex_lock(&rblk_failures_lock);
	for (i = 0; i < rblk_nr_failures; i++)
		length += sysfs_emit_at(buf, length, "%s: %s\n",
					rblk_failures[i].name,
					rblk_failures[i].why.text);
	mutex_unlock(&rblk_failures_lock);
	return length;
}

/* A command sets @name as soon as it knows which volume is meant. */
static int rblk_do_attach(char *text, char *name, struct rblk_reason *why)
{
	const char *spec = strsep(&text, " \t");
	struct rblk_volume *volume;

	if (text && strcmp(skip_spaces(text), "takeover"))
		return rblk_explain(why, -EINVAL, "only 'takeover' may follow the SPEC");
	volume = rblk_volume_connect(spec, text ? RBLK_ATTACH_BY_FORCE : RBLK_ATTACH_NOW,
				     name, why);
	return PTR_ERR_OR_ZERO(volume) ?: rblk_volume_publish(volume, why);
}

/* Leaves in *@text what follows the name, or NULL. */
static int rblk_take_name(char **text, char *name, struct rblk_reason *why)
{
	const char *first = strsep(text, " \t");
	int err = rblk_name_check(first, why);

	if (!err)
		strscpy(name, first, RBLK_NAME_SIZE);
	if (*text)
		*text = skip_spaces(*text);
	return err;
}

static int rblk_do_detach(char *text, char *name, struct rblk_reason *why)
{
	int err = rblk_take_name(&text, name, why);

	if (err)
		return err;
	if (text && strcmp(text, "force"))
		return rblk_explain(why, -EINVAL, "only 'force' may follow the name");
	return rblk_volume_detach(name, text ? RBLK_DETACH_FORCE : RBLK_DETACH_IF_CLOSED, why);
}

static int rblk_set_policy(struct rblk_volume *volume, const char *text,
			   struct rblk_reason *why)
{
	struct rblk_policy policy = volume->spec.policy;
	int err = rblk_spec_parse_policy(text, &policy, why);

	if (err)
		return err;
	spin_lock_bh(&volume->lock);
	WRITE_ONCE(volume->spec.policy.no_path, policy.no_path);
	WRITE_ONCE(volume->spec.policy.cache_loss, policy.cache_loss);
	rblk_watch_kick(volume);
	spin_unlock_bh(&volume->lock);
	return 0;
}

static int rblk_set_path(struct rblk_volume *volume, const char *text,
			 int (*change)(struct rblk_volume *, const struct rblk_path_spec *,
				       struct rblk_reason *),
			 struct rblk_reason *why)
{
	struct rblk_path_spec path;

	return rblk_spec_parse_path(strchr(text, '=') + 1, &path, why) ?:
	       change(volume, &path, why);
}

static int rblk_do_set(char *text, char *name, struct rblk_reason *why)
{
	int err = rblk_take_name(&text, name, why);
	struct rblk_volume *volume;

	if (err)
		return err;
	if (!text)
		return rblk_explain(why, -EINVAL, "OPTION=VALUE must follow the name");
	volume = rblk_volume_lock(name, why);
	if (IS_ERR(volume))
		return PTR_ERR(volume);

	if (strstarts(text, "add_path=") || strstarts(text, "add-path="))
		err = rblk_set_path(volume, text, rblk_path_add, why);
	else if (strstarts(text, "remove_path=") || strstarts(text, "remove-path="))
		err = rblk_set_path(volume, text, rblk_path_remove, why);
	else
		err = rblk_set_policy(volume, text, why);
	rblk_volume_unlock();
	return err;
}

static int rblk_do_discover(char *text, char *name, struct rblk_reason *why)
{
	return rblk_discover(text, why);
}

static ssize_t rblk_run(int (*command)(char *, char *, struct rblk_reason *),
			const char *buf, size_t count)
{
	char name[RBLK_NAME_SIZE] = RBLK_NO_NAME;
	struct rblk_reason why;
	char *text;
	int err;

	/* The reference has rmmod refused, where it would wait unkillably. */
	if (!READ_ONCE(rblk_admin_ready) || !try_module_get(THIS_MODULE))
		return -EAGAIN;

	text = kmemdup_nul(buf, count, GFP_KERNEL);
	if (text)
		err = command(strim(text), name, &why);
	else
		err = rblk_explain(&why, -ENOMEM, "out of memory");
	rblk_record_outcome(name, err, &why);
	kfree(text);
	module_put(THIS_MODULE);
	return err ?: (ssize_t)count;
}

static ssize_t attach_store(rblk_class_const struct class *class,
			    rblk_class_const struct class_attribute *attr,
			    const char *buf, size_t count)
{
	return rblk_run(rblk_do_attach, buf, count);
}

static ssize_t detach_store(rblk_class_const struct class *class,
			    rblk_class_const struct class_attribute *attr,
			    const char *buf, size_t count)
{
	return rblk_run(rblk_do_detach, buf, count);
}

static ssize_t set_store(rblk_class_const struct class *class,
			 rblk_class_const struct class_attribute *attr,
			 const char *buf, size_t count)
{
	return rblk_run(rblk_do_set, buf, count);
}

static ssize_t discover_store(rblk_class_const struct class *class,
			      rblk_class_const struct class_attribute *attr,
			      const char *buf, size_t count)
{
	return rblk_run(rblk_do_discover, buf, count);
}

static ssize_t discover_show(rblk_class_const struct class *class,
			     rblk_class_const struct class_attribute *attr,
			     char *buf)
{
	return rblk_discovered_show(buf);
}

static CLASS_ATTR_WO(attach);
static CLASS_ATTR_WO(detach);
static CLASS_ATTR_WO(set);
static CLASS_ATTR_RO(errors);
static struct class_attribute class_attr_discover = __ATTR_RW_MODE(discover, 0600);

static struct attribute *rblk_admin_attrs[] = {
	&class_attr_attach.attr,
	&class_attr_detach.attr,
	&class_attr_set.attr,
	&class_attr_errors.attr,
	&class_attr_discover.attr,
	NULL,
};
ATTRIBUTE_GROUPS(rblk_admin);

struct class rblk_class = {
	.name		= "rblk",
	.class_groups	= rblk_admin_groups,
};

void rblk_admin_start(void)
{
	WRITE_ONCE(rblk_admin_ready, true);
}
