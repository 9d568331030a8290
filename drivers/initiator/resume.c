// SPDX-License-Identifier: GPL-2.0
/*
 * Whether an epoch may carry a volume's I/O: it must reach the same disk as
 * those before it, and the same target as those beside it. A check that fails
 * ends the epoch; only a lost cache ends the volume.
 */
#include "initiator.h"

static int rblk_shrunk(struct rblk_epoch *epoch, u64 sectors, u64 before)
{
	return rblk_domain_fail(&epoch->domain, -ERANGE,
				"the disk has shrunk from %llu to %llu bytes; grow it back, or detach the volume",
				before << SECTOR_SHIFT, sectors << SECTOR_SHIFT);
}

static int rblk_check_same_disk(struct rblk_epoch *epoch)
{
	const struct rblk_wire_disk *disk = &epoch->grant.disk;
	const struct rblk_volume *volume = epoch->volume;
	u64 sectors = READ_ONCE(volume->sectors);

	if (strcmp((const char *)epoch->grant.disk_id, volume->id))
		return rblk_domain_fail(&epoch->domain, -EPROTO,
					"the target granted a disk that was not asked for");
	if (disk->logical_block_size != volume->geometry.logical_block_size)
		return rblk_domain_fail(&epoch->domain, -EMEDIUMTYPE,
					"the disk's sectors have changed from %u to %u bytes; change them back, or detach the volume",
					le32_to_cpu(volume->geometry.logical_block_size),
					le32_to_cpu(disk->logical_block_size));
	if (epoch->sectors < sectors)
		return rblk_shrunk(epoch, epoch->sectors, sectors);
	if (rblk_disk_flag(disk, RBLK_DISK_READ_ONLY) && !rblk_volume_read_only(volume))
		return rblk_domain_fail(&epoch->domain, -EROFS,
					"the export has become read-only; export it for writing, or detach the volume");
	if (memcmp(&epoch->limits, &volume->limits, sizeof(volume->limits)))
		return rblk_domain_fail(&epoch->domain, -EOPNOTSUPP,
					"the target or this path's adapters allow less than the volume was attached with; attach it with a lower depth= or queues=");
	return 0;
}

int rblk_check_grant(struct rblk_epoch *epoch)
{
	u32 logical = le32_to_cpu(epoch->grant.disk.logical_block_size);

	if (blk_validate_block_size(logical))
		return rblk_domain_fail(&epoch->domain, -EOPNOTSUPP,
					"this host cannot use blocks of %u bytes", logical);
	return rblk_volume_admitted(epoch->volume) ? rblk_check_same_disk(epoch) : 0;
}

/* Takes the answer to a heartbeat. */
void rblk_check_pulse(struct rblk_epoch *epoch, const struct rblk_wire_control *answer)
{
	u64 sectors = le64_to_cpu(answer->pulse.sectors);
	u32 health = le32_to_cpu(answer->pulse.health);

	if (le16_to_cpu(answer->status) == RBLK_CONTROL_REVOKED)
		rblk_refused(epoch, answer, jiffies);
	else if (answer->status || sectors > RBLK_MAX_SECTORS)
		rblk_domain_fail(&epoch->domain, -EPROTO, "the target sent a bad heartbeat");
	else if (answer->pulse.incarnation != epoch->grant.incarnation)
		rblk_domain_fail(&epoch->domain, -ESTALE, "the target's disk %s",
				 health == RBLK_HEALTH_GONE ? "is gone" : "failed to flush");
	else if (sectors < epoch->sectors)
		rblk_shrunk(epoch, sectors, epoch->sectors);

	if (rblk_domain_error(&epoch->domain))
		return;
	WRITE_ONCE(epoch->sectors, sectors);
	WRITE_ONCE(epoch->idle_queues, le64_to_cpu(answer->pulse.idle_queues));
	WRITE_ONCE(epoch->health, health < RBLK_NR_HEALTHS ? health : RBLK_HEALTH_UNKNOWN);
	spin_lock(&epoch->volume->lock);
	rblk_disk_learn(epoch->volume, &answer->pulse.disk);
	spin_unlock(&epoch->volume->lock);
}

static void rblk_adopt_first(struct rblk_epoch *epoch)
{
	struct rblk_volume *volume = epoch->volume;

	memcpy(volume->id, epoch->grant.disk_id, RBLK_ID_SIZE);
	volume->limits = epoch->limits;
	volume->geometry = epoch->grant.disk;
	volume->sectors = le64_to_cpu(epoch->grant.disk.sectors);
	volume->node = rblk_domain_node(&epoch->domain);
	/* Pairs with rblk_volume_admitted(). */
	smp_store_release(&volume->admitted, true);
}

/*
 * Returns whether the epoch may come up; if not, it or the volume has failed.
 * The export is taken to have changed only while no path is up, when no write
 * can be on the point of completing.
 */
bool rblk_adopt(struct rblk_epoch *epoch)
{
	const struct rblk_wire_attached *grant = &epoch->grant;
	struct rblk_volume *volume = epoch->volume;
	bool same_cache = grant->incarnation == volume->incarnation;
	struct rblk_reason why;

	lockdep_assert_held(&volume->lock);

	if (volume->err || rblk_domain_error(&epoch->domain))
		return false;
	if (volume->nr_up && (grant->instance != volume->instance || !same_cache)) {
		rblk_domain_fail(&epoch->domain, -EXDEV,
				 "it does not reach the same target as the other paths");
		return false;
	}
	if (!same_cache && rblk_cache_unflushed(volume)) {
		rblk_explain(&why, 0,
			     "%s, and may have lost writes that had completed; unmount, detach with --force, attach again and check the file system",
			     rblk_disk_flag(&grant->disk, RBLK_DISK_GONE) ?
			     "the target's disk is gone" :
			     "the target crashed or its disk failed to flush");
		rblk_volume_fail_locked(volume, -EIO, &why);
		return false;
	}

	volume->instance = grant->instance;
	volume->incarnation = grant->incarnation;
	if (!volume->admitted)
		rblk_adopt_first(epoch);
	rblk_disk_learn(volume, &grant->disk);
	return true;
}
