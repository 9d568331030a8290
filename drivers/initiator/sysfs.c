// SPDX-License-Identifier: GPL-2.0
/* What a volume and its paths show. See Documentation/ABI/sysfs-class-rblk. */
#include <linux/atomic.h>
#include <linux/device.h>
#include <linux/spinlock.h>
#include <linux/sysfs.h>

#include <common/convert.h>
#include <common/endpoint.h>
#include <common/spec.h>

#include "hctx.h"
#include "journal.h"
#include "path.h"
#include "state.h"
#include "stats.h"
#include "sysfs.h"
#include "timeout.h"
#include "volume.h"
#include "watch.h"

/* What follows @_name is a format and expressions of "path", read under the lock. */
#define RBLK_PATH_ATTR(_name, ...)						\
static ssize_t path_##_name##_show(struct kobject *kobj,			\
				   struct kobj_attribute *attr, char *buf)	\
{										\
	const struct rblk_path *path = container_of(kobj, struct rblk_path, kobj); \
	int length;								\
										\
	spin_lock_bh(&path->volume->lock);					\
	length = sysfs_emit(buf, __VA_ARGS__);					\
	spin_unlock_bh(&path->volume->lock);					\
	return length;								\
}										\
static struct kobj_attribute path_##_name = {					\
	.attr = { .name = #_name, .mode = 0444 },				\
	.show = path_##_name##_show,						\
}

static ssize_t source_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	const struct rblk_path *path = container_of(kobj, struct rblk_path, kobj);

	if (path->ends.source.ss_family == AF_UNSPEC)
		return sysfs_emit(buf, "\n");
	return sysfs_emit(buf, "%pISc\n", &path->ends.source);
}

static struct kobj_attribute path_source = __ATTR_RO(source);

RBLK_PATH_ATTR(address, "%pISpc\n", &path->ends.target);
RBLK_PATH_ATTR(adapter, "%s\n", path->adapter);
RBLK_PATH_ATTR(state, "%s\n", rblk_path_state_name(path));
RBLK_PATH_ATTR(error, "%s\n", path->error.why.text);
RBLK_PATH_ATTR(connects, "%u\n", path->connects);
RBLK_PATH_ATTR(commands, "%llu\n",
	       rblk_path_stat(path->volume, path->slot, RBLK_STAT_COMMANDS) -
	       path->earlier_commands);

static struct attribute *rblk_path_attrs[] = {
	&path_address.attr,
	&path_source.attr,
	&path_adapter.attr,
	&path_state.attr,
	&path_error.attr,
	&path_connects.attr,
	&path_commands.attr,
	NULL,
};

static const struct attribute_group rblk_path_group = {
	.attrs	= rblk_path_attrs,
};

const struct attribute_group *rblk_path_groups[] = {
	&rblk_path_group,
	NULL,
};

static struct rblk_volume *to_volume(struct device *dev)
{
	return container_of(dev, struct rblk_volume, dev);
}

/* Like RBLK_PATH_ATTR(), with expressions of "volume". */
#define RBLK_ATTR(_name, _file, ...)					\
static ssize_t _name##_show(struct device *dev,				\
			    struct device_attribute *attr, char *buf)	\
{									\
	struct rblk_volume *volume = to_volume(dev);			\
	int length;							\
									\
	spin_lock_bh(&volume->lock);					\
	length = sysfs_emit(buf, __VA_ARGS__);				\
	spin_unlock_bh(&volume->lock);					\
	return length;							\
}									\
static struct device_attribute dev_attr_##_name = {			\
	.attr = { .name = (_file), .mode = 0444 },			\
	.show = _name##_show,						\
}

static ssize_t no_path_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	unsigned int seconds = READ_ONCE(to_volume(dev)->spec.policy.no_path);

	if (seconds == RBLK_NO_PATH_WAIT)
		return sysfs_emit(buf, "wait\n");
	return sysfs_emit(buf, "%u\n", seconds);
}
static DEVICE_ATTR_RO(no_path);

static ssize_t tos_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	unsigned int tos = to_volume(dev)->spec.tos;

	if (tos == RBLK_DEFAULT_TOS)
		return sysfs_emit(buf, "\n");
	return sysfs_emit(buf, "%u\n", tos);
}
static DEVICE_ATTR_RO(tos);

static ssize_t waiting_ms_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", rblk_waiting_ms(to_volume(dev)));
}
static DEVICE_ATTR_RO(waiting_ms);

/* These are root's, since whoever knows them can pose as this host. */
static ssize_t uuid_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%pUb\n", &to_volume(dev)->identity.uuid);
}
static DEVICE_ATTR_ADMIN_RO(uuid);

static ssize_t host_id_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%pUb\n", &to_volume(dev)->identity.host_id);
}
static DEVICE_ATTR_ADMIN_RO(host_id);

static ssize_t host_id_name_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", to_volume(dev)->spec.host_id);
}
static DEVICE_ATTR_ADMIN_RO(host_id_name);

RBLK_ATTR(name, "name", "%s\n", volume->spec.name);
RBLK_ATTR(export, "export", "%s\n", volume->spec.export);
RBLK_ATTR(id, "id", "%s\n", volume->id);
RBLK_ATTR(disk, "disk", "rblk%d\n", volume->index);
RBLK_ATTR(state, "state", "%s\n", rblk_volume_state_name(rblk_volume_state(volume)));
RBLK_ATTR(error, "error", "%s\n", rblk_volume_trouble(volume));
RBLK_ATTR(size, "size", "%llu\n", volume->disk.sectors << SECTOR_SHIFT);
RBLK_ATTR(read_only, "read_only", "%d\n", rblk_volume_read_only(volume));
RBLK_ATTR(cache_loss, "cache_loss", "%s\n", rblk_cache_loss_names[volume->spec.policy.cache_loss]);
RBLK_ATTR(unflushed, "unflushed", "%d\n", !!rblk_journal_unflushed(&volume->journal));
RBLK_ATTR(unflushed_bytes, "unflushed_bytes", "%llu\n", rblk_journal_unflushed(&volume->journal));
RBLK_ATTR(replay_mib, "replay_mib", "%u\n", volume->spec.policy.replay_mib);
RBLK_ATTR(replay_memory, "replay_memory", "%zu\n",
	  rblk_journal_memory(&volume->journal) + rblk_spares_memory(&volume->journal.spares));
RBLK_ATTR(replaying, "replaying", "%d\n",
	  rblk_volume_state(volume) == RBLK_RECONNECTING && volume->nr_up);
RBLK_ATTR(target_release, "target_release", "%s\n", volume->target_release);
RBLK_ATTR(health, "health", "%s\n", rblk_health_names[rblk_watch_health(&volume->watch)]);
RBLK_ATTR(key, "key", "%s\n", volume->spec.key);
RBLK_ATTR(protection, "protection", "%s\n", rblk_protection_name(volume->protection));
RBLK_ATTR(checksum, "checksum", "%d\n", volume->spec.checksum);
RBLK_ATTR(encrypt, "encrypt", "%d\n", volume->spec.encrypt);
RBLK_ATTR(queues, "queues", "%u\n", rblk_interrupt_queues(volume, volume->limits.queues));
RBLK_ATTR(poll_queues, "poll_queues", "%u\n",
	  volume->limits.queues - rblk_interrupt_queues(volume, volume->limits.queues));
RBLK_ATTR(depth, "depth", "%u\n", volume->limits.depth);
RBLK_ATTR(max_inline, "inline", "%u\n", volume->limits.max_inline);
RBLK_ATTR(max_io, "max_io", "%u\n", volume->limits.max_io);

static struct attribute *rblk_volume_attrs[] = {
	&dev_attr_name.attr,
	&dev_attr_export.attr,
	&dev_attr_id.attr,
	&dev_attr_disk.attr,
	&dev_attr_uuid.attr,
	&dev_attr_host_id.attr,
	&dev_attr_host_id_name.attr,
	&dev_attr_state.attr,
	&dev_attr_error.attr,
	&dev_attr_size.attr,
	&dev_attr_read_only.attr,
	&dev_attr_no_path.attr,
	&dev_attr_cache_loss.attr,
	&dev_attr_unflushed.attr,
	&dev_attr_unflushed_bytes.attr,
	&dev_attr_replay_mib.attr,
	&dev_attr_replay_memory.attr,
	&dev_attr_replaying.attr,
	&dev_attr_target_release.attr,
	&dev_attr_waiting_ms.attr,
	&dev_attr_health.attr,
	&dev_attr_key.attr,
	&dev_attr_protection.attr,
	&dev_attr_checksum.attr,
	&dev_attr_encrypt.attr,
	&dev_attr_tos.attr,
	&dev_attr_queues.attr,
	&dev_attr_poll_queues.attr,
	&dev_attr_depth.attr,
	&dev_attr_max_inline.attr,
	&dev_attr_max_io.attr,
	NULL,
};

RBLK_ATTR(commands, "commands", "%llu\n", rblk_volume_stat(volume, RBLK_STAT_COMMANDS));
RBLK_ATTR(replies, "replies", "%llu\n", rblk_volume_stat(volume, RBLK_STAT_REPLIES));
RBLK_ATTR(registrations, "registrations", "%llu\n",
	  rblk_volume_stat(volume, RBLK_STAT_REGISTRATIONS));
RBLK_ATTR(completions, "completions", "%llu\n", rblk_volume_stat(volume, RBLK_STAT_COMPLETIONS));
RBLK_ATTR(round_trip_time, "round_trip_time_ns", "%llu\n",
	  rblk_volume_stat(volume, RBLK_STAT_ROUND_TRIP_TIME));
RBLK_ATTR(queued_time, "queued_time_ns", "%llu\n",
	  rblk_volume_stat(volume, RBLK_STAT_QUEUED_TIME));
RBLK_ATTR(disk_time, "disk_time_ns", "%llu\n", rblk_volume_stat(volume, RBLK_STAT_DISK_TIME));
RBLK_ATTR(checksum_errors, "checksum_errors", "%lld\n",
	  atomic64_read(&volume->mismatches.checksum_errors));
RBLK_ATTR(copy_retries, "copy_retries", "%lld\n",
	  atomic64_read(&volume->mismatches.copy_retries));
RBLK_ATTR(auth_errors, "auth_errors", "%lld\n", atomic64_read(&volume->mismatches.auth_errors));
RBLK_ATTR(replays, "replays", "%llu\n", volume->replay.nr_replays);
RBLK_ATTR(replayed_bytes, "replayed_bytes", "%llu\n", volume->replay.replayed_bytes);
RBLK_ATTR(unkept_writes, "unkept_writes", "%llu\n",
	  rblk_volume_stat(volume, RBLK_STAT_UNKEPT_WRITES));

static struct attribute *rblk_stats_attrs[] = {
	&dev_attr_commands.attr,
	&dev_attr_replies.attr,
	&dev_attr_registrations.attr,
	&dev_attr_completions.attr,
	&dev_attr_round_trip_time.attr,
	&dev_attr_queued_time.attr,
	&dev_attr_disk_time.attr,
	&dev_attr_checksum_errors.attr,
	&dev_attr_copy_retries.attr,
	&dev_attr_auth_errors.attr,
	&dev_attr_replays.attr,
	&dev_attr_replayed_bytes.attr,
	&dev_attr_unkept_writes.attr,
	NULL,
};

static const struct attribute_group rblk_volume_group = {
	.attrs	= rblk_volume_attrs,
};

static const struct attribute_group rblk_stats_group = {
	.name	= "stats",
	.attrs	= rblk_stats_attrs,
};

const struct attribute_group *rblk_volume_groups[] = {
	&rblk_volume_group,
	&rblk_stats_group,
	NULL,
};
