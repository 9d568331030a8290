// SPDX-License-Identifier: GPL-2.0
/*
 * What the target and its attachments show.
 * See Documentation/ABI/sysfs-class-rblk_target.
 * An attachment's files are removed under rblkt_lock, so they must not take that.
 */
#include <linux/device.h>
#include <linux/percpu.h>

#include <compat/sysfs.h>
#include <core/auth.h>
#include <core/uevent.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "memory.h"
#include "sysfs.h"
#include "trace.h"

/* By the connections themselves, so that it is true as soon as one has been cut off. */
static const char *rblkt_state_name(struct rblkt_attachment *attachment)
{
	const struct rblkt_conn *conn;
	bool connected = false;

	if (READ_ONCE(attachment->leaving))
		return "leaving";
	spin_lock(&attachment->lock);
	list_for_each_entry(conn, &attachment->conns, attachment_entry)
		connected |= !rblk_qp_group_error(&conn->group);
	spin_unlock(&attachment->lock);
	return connected ? "connected" : "away";
}

void rblkt_attachment_announce(struct rblkt_attachment *attachment)
{
	const char *state = rblkt_state_name(attachment);

	trace_rblk_target_attachment_state(attachment, state);
	rblk_uevent(&attachment->dev, "RBLK_EXPORT=%s RBLK_HOST=%s RBLK_STATE=%s",
		    rblkt_export_name(attachment->export), attachment->host, state);
}

static struct rblkt_attachment *to_attachment(struct device *dev)
{
	return container_of(dev, struct rblkt_attachment, dev);
}

static ssize_t addresses_show(struct device *dev, struct device_attribute *attr,
			      char *buf)
{
	struct rblkt_attachment *attachment = to_attachment(dev);
	const struct rblkt_conn *conn;
	int length = 0;

	spin_lock(&attachment->lock);
	list_for_each_entry(conn, &attachment->conns, attachment_entry)
		if (!rblk_qp_group_error(&conn->group))
			length += sysfs_emit_at(buf, length, "%s%pISc",
						length ? " " : "", &conn->peer);
	if (!length && attachment->last_peer.ss_family)
		length = sysfs_emit(buf, "%pISc", &attachment->last_peer);
	spin_unlock(&attachment->lock);
	return length + sysfs_emit_at(buf, length, "\n");
}
static DEVICE_ATTR_RO(addresses);

static ssize_t release_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct rblkt_attachment *attachment = to_attachment(dev);
	int length;

	spin_lock(&attachment->lock);
	length = sysfs_emit(buf, "%s\n", attachment->release);
	spin_unlock(&attachment->lock);
	return length;
}
static DEVICE_ATTR_RO(release);

static ssize_t key_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct rblkt_attachment *attachment = to_attachment(dev);
	int length;

	spin_lock(&attachment->lock);
	length = sysfs_emit(buf, "%s\n", attachment->key ? attachment->key->name : "");
	spin_unlock(&attachment->lock);
	return length;
}
static DEVICE_ATTR_RO(key);

/* These two are root's, since whoever knows them can pose as the host. */
static ssize_t uuid_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%pUb\n", &to_attachment(dev)->uuid);
}
static DEVICE_ATTR_ADMIN_RO(uuid);

static ssize_t host_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const uuid_t *host_id = &to_attachment(dev)->host_id;

	return uuid_is_null(host_id) ? sysfs_emit(buf, "\n") : sysfs_emit(buf, "%pUb\n", host_id);
}
static DEVICE_ATTR_ADMIN_RO(host_id);

static struct rblkt_tally rblkt_sum(const struct rblkt_attachment *attachment)
{
	struct rblkt_tally sum = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct rblkt_tally *part = per_cpu_ptr(attachment->tally, cpu);

		sum.reads += READ_ONCE(part->reads);
		sum.read_bytes += READ_ONCE(part->read_bytes);
		sum.writes += READ_ONCE(part->writes);
		sum.written_bytes += READ_ONCE(part->written_bytes);
	}
	return sum;
}

/* @_value is an expression of "attachment". */
#define RBLKT_ATTR(_name, _format, _value)				\
static ssize_t _name##_show(struct device *dev,				\
			    struct device_attribute *attr, char *buf)	\
{									\
	struct rblkt_attachment *attachment = to_attachment(dev);	\
									\
	return sysfs_emit(buf, _format "\n", _value);			\
}									\
static DEVICE_ATTR_RO(_name)

RBLKT_ATTR(export, "%s", rblkt_export_name(attachment->export));
RBLKT_ATTR(host, "%s", attachment->host);
RBLKT_ATTR(state, "%s", rblkt_state_name(attachment));
RBLKT_ATTR(silent_ms, "%u", rblkt_silent_ms(attachment));
RBLKT_ATTR(read_only, "%d", attachment->read_only);
RBLKT_ATTR(outdated, "%d", attachment->outdated);
RBLKT_ATTR(queues, "%u", READ_ONCE(attachment->queues));
RBLKT_ATTR(protection, "%s", rblk_protection_name(READ_ONCE(attachment->protection)));
RBLKT_ATTR(checksum_errors, "%lld", atomic64_read(&attachment->checksum_errors));
RBLKT_ATTR(auth_errors, "%lld", atomic64_read(&attachment->auth_errors));
RBLKT_ATTR(reads, "%llu", rblkt_sum(attachment).reads);
RBLKT_ATTR(read_bytes, "%llu", rblkt_sum(attachment).read_bytes);
RBLKT_ATTR(writes, "%llu", rblkt_sum(attachment).writes);
RBLKT_ATTR(written_bytes, "%llu", rblkt_sum(attachment).written_bytes);

static struct attribute *rblkt_attachment_attrs[] = {
	&dev_attr_export.attr,
	&dev_attr_host.attr,
	&dev_attr_uuid.attr,
	&dev_attr_host_id.attr,
	&dev_attr_state.attr,
	&dev_attr_silent_ms.attr,
	&dev_attr_addresses.attr,
	&dev_attr_read_only.attr,
	&dev_attr_outdated.attr,
	&dev_attr_queues.attr,
	&dev_attr_release.attr,
	&dev_attr_key.attr,
	&dev_attr_protection.attr,
	&dev_attr_checksum_errors.attr,
	&dev_attr_auth_errors.attr,
	&dev_attr_reads.attr,
	&dev_attr_read_bytes.attr,
	&dev_attr_writes.attr,
	&dev_attr_written_bytes.attr,
	NULL,
};
ATTRIBUTE_GROUPS(rblkt_attachment);

static ssize_t memory_used_show(rblk_class_const struct class *class,
				rblk_class_const struct class_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", rblkt_memory_used());
}
static CLASS_ATTR_RO(memory_used);

static ssize_t memory_cap_show(rblk_class_const struct class *class,
			       rblk_class_const struct class_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", rblkt_memory_cap());
}
static CLASS_ATTR_RO(memory_cap);

static struct attribute *rblkt_class_attrs[] = {
	&class_attr_memory_used.attr,
	&class_attr_memory_cap.attr,
	NULL,
};
ATTRIBUTE_GROUPS(rblkt_class);

struct class rblkt_class = {
	.name		= "rblk_target",
	.class_groups	= rblkt_class_groups,
	.dev_groups	= rblkt_attachment_groups,
};
