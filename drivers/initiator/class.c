// SPDX-License-Identifier: GPL-2.0
/*
 * The files of the class, for a shell. A write can return only an errno, so the rest
 * of its reply is kept here to be read. Reasons are kept by volume name, so that
 * attaches which run side by side can each find their own.
 */
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include <compat/sysfs.h>

#include "admin.h"
#include "class.h"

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

static char rblk_discovered[RBLK_ADMIN_ANSWER_SIZE];
static DEFINE_MUTEX(rblk_discovered_lock);

/* Until loading has succeeded, the list of volumes is the loader's alone. */
static bool rblk_class_ready;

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

static int rblk_class_write(const char *file, const char *buf, size_t count, char *answer)
{
	struct rblk_reason why;
	struct rblk_admin_job job = { .answer = answer, .why = &why, .name = RBLK_NO_NAME };
	char *text;
	int err;

	/* The reference has rmmod refused, where it would wait unkillably. */
	if (!READ_ONCE(rblk_class_ready) || !try_module_get(THIS_MODULE))
		return -EAGAIN;

	text = kmemdup_nul(buf, count, GFP_KERNEL);
	job.text = text;
	err = text ? rblk_admin_run(file, &job) : rblk_explain(&why, -ENOMEM, "out of memory");
	rblk_record_outcome(job.name, err, &why);
	kfree(text);
	module_put(THIS_MODULE);
	return err;
}

static ssize_t request_store(rblk_class_const struct class *class,
			     rblk_class_const struct class_attribute *attr,
			     const char *buf, size_t count)
{
	return rblk_class_write(attr->attr.name, buf, count, NULL) ?: (ssize_t)count;
}

static ssize_t discover_store(rblk_class_const struct class *class,
			      rblk_class_const struct class_attribute *attr,
			      const char *buf, size_t count)
{
	char *found = kzalloc(sizeof(rblk_discovered), GFP_KERNEL);
	int err = rblk_class_write(attr->attr.name, buf, count, found);

	mutex_lock(&rblk_discovered_lock);
	strscpy(rblk_discovered, err ? "" : found, sizeof(rblk_discovered));
	mutex_unlock(&rblk_discovered_lock);
	kfree(found);
	return err ?: (ssize_t)count;
}

static ssize_t discover_show(rblk_class_const struct class *class,
			     rblk_class_const struct class_attribute *attr,
			     char *buf)
{
	int length;

	mutex_lock(&rblk_discovered_lock);
	length = sysfs_emit(buf, "%s", rblk_discovered);
	mutex_unlock(&rblk_discovered_lock);
	return length;
}

static struct class_attribute class_attr_attach = __ATTR(attach, 0200, NULL, request_store);
static struct class_attribute class_attr_detach = __ATTR(detach, 0200, NULL, request_store);
static struct class_attribute class_attr_set = __ATTR(set, 0200, NULL, request_store);
static struct class_attribute class_attr_discover = __ATTR_RW_MODE(discover, 0600);
static CLASS_ATTR_RO(errors);

static struct attribute *rblk_class_attrs[] = {
	&class_attr_attach.attr,
	&class_attr_detach.attr,
	&class_attr_set.attr,
	&class_attr_errors.attr,
	&class_attr_discover.attr,
	NULL,
};
ATTRIBUTE_GROUPS(rblk_class);

struct class rblk_class = {
	.name		= "rblk",
	.class_groups	= rblk_class_groups,
};

struct kobject *rblk_by_name;

int rblk_class_init(void)
{
	int err;

	rblk_by_name = kobject_create_and_add("by-name", &THIS_MODULE->mkobj.kobj);
	if (!rblk_by_name)
		return -ENOMEM;
	err = class_register(&rblk_class);
	if (err)
		kobject_put(rblk_by_name);
	return err;
}

void rblk_class_exit(void)
{
	class_unregister(&rblk_class);
	kobject_put(rblk_by_name);
}

void rblk_class_open(void)
{
	WRITE_ONCE(rblk_class_ready, true);
}
