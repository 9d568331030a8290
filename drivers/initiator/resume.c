// SPDX-License-Identifier: GPL-2.0
/*
 * Whether a connection may carry a volume's I/O: it must reach the same disk as
 * those before it, and the same target as those beside it. A check that fails
 * ends the connection; only a lost cache ends the volume.
 */
#include "initiator.h"

static int rblk_shrunk(struct rblk_conn *conn, u64 sectors, u64 before)
{
	return rblk_qp_group_fail(&conn->group, -ERANGE,
				  "the disk has shrunk from %llu to %llu bytes; grow it back, or detach the volume",
				  before << SECTOR_SHIFT, sectors << SECTOR_SHIFT);
}

static int rblk_check_same_disk(struct rblk_conn *conn)
{
	const struct rblk_wire_disk *disk = &conn->attached.disk;
	const struct rblk_volume *volume = conn->volume;
	u64 sectors = READ_ONCE(volume->sectors);

	if (strcmp((const char *)conn->attached.disk_id, volume->id))
		return rblk_qp_group_fail(&conn->group, -EPROTO,
					  "the target granted a disk that was not asked for");
	if (disk->logical_block_size != volume->geometry.logical_block_size)
		return rblk_qp_group_fail(&conn->group, -EMEDIUMTYPE,
					  "the disk's sectors have changed from %u to %u bytes; change them back, or detach the volume",
					  le32_to_cpu(volume->geometry.logical_block_size),
					  le32_to_cpu(disk->logical_block_size));
	if (conn->sectors < sectors)
		return rblk_shrunk(conn, conn->sectors, sectors);
	if (rblk_disk_flag(disk, RBLK_DISK_READ_ONLY) && !rblk_volume_read_only(volume))
		return rblk_qp_group_fail(&conn->group, -EROFS,
					  "the export has become read-only; export it for writing, or detach the volume");
	if (memcmp(&conn->limits, &volume->limits, sizeof(volume->limits)))
		return rblk_qp_group_fail(&conn->group, -EOPNOTSUPP,
					  "the target or this path's adapters allow less than the volume was attached with; attach it with a lower depth= or queues=");
	return 0;
}

int rblk_check_attached(struct rblk_conn *conn)
{
	u32 logical = le32_to_cpu(conn->attached.disk.logical_block_size);

	if (blk_validate_block_size(logical))
		return rblk_qp_group_fail(&conn->group, -EOPNOTSUPP,
					  "this host cannot use blocks of %u bytes", logical);
	return rblk_volume_admitted(conn->volume) ? rblk_check_same_disk(conn) : 0;
}

/* Takes the answer to a heartbeat. */
void rblk_check_ping_reply(struct rblk_conn *conn, const struct rblk_wire_control *answer)
{
	u64 sectors = le64_to_cpu(answer->ping_reply.sectors);
	u32 health = le32_to_cpu(answer->ping_reply.health);

	if (le16_to_cpu(answer->status) == RBLK_CONTROL_REVOKED)
		rblk_refused(conn, answer, jiffies);
	else if (answer->status || sectors > RBLK_MAX_SECTORS)
		rblk_qp_group_fail(&conn->group, -EPROTO, "the target sent a bad heartbeat");
	else if (answer->ping_reply.incarnation != conn->attached.incarnation)
		rblk_qp_group_fail(&conn->group, -ESTALE, "the target's disk %s",
				   health == RBLK_HEALTH_GONE ? "is gone" : "failed to flush");
	else if (sectors < conn->sectors)
		rblk_shrunk(conn, sectors, conn->sectors);

	if (rblk_qp_group_error(&conn->group))
		return;
	WRITE_ONCE(conn->sectors, sectors);
	WRITE_ONCE(conn->idle_queues, le64_to_cpu(answer->ping_reply.idle_queues));
	WRITE_ONCE(conn->health, health < RBLK_NR_HEALTHS ? health : RBLK_HEALTH_UNKNOWN);
	spin_lock(&conn->volume->lock);
	rblk_disk_learn(conn->volume, &answer->ping_reply.disk);
	spin_unlock(&conn->volume->lock);
}

static void rblk_adopt_first(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;

	memcpy(volume->id, conn->attached.disk_id, RBLK_ID_SIZE);
	volume->limits = conn->limits;
	volume->geometry = conn->attached.disk;
	volume->sectors = le64_to_cpu(conn->attached.disk.sectors);
	volume->node = rblk_qp_group_node(&conn->group);
	/* Pairs with rblk_volume_admitted(). */
	smp_store_release(&volume->admitted, true);
}

/*
 * Returns whether the connection may come up; if not, it or the volume has failed.
 * The export is taken to have changed only while no path is up, when no write
 * can be on the point of completing.
 */
bool rblk_adopt(struct rblk_conn *conn)
{
	const struct rblk_wire_attached *attached = &conn->attached;
	struct rblk_volume *volume = conn->volume;
	bool same_cache = attached->incarnation == volume->incarnation;
	struct rblk_reason why;

	lockdep_assert_held(&volume->lock);

	if (volume->err || rblk_qp_group_error(&conn->group))
		return false;
	if (volume->nr_up && (attached->instance != volume->instance || !same_cache)) {
		rblk_qp_group_fail(&conn->group, -EXDEV,
				   "it does not reach the same target as the other paths");
		return false;
	}
	if (!same_cache && rblk_cache_unflushed(volume)) {
		rblk_explain(&why, 0,
			     "%s, and may have lost writes that had completed; unmount, detach with --force, attach again and check the file system",
			     rblk_disk_flag(&attached->disk, RBLK_DISK_GONE) ?
			     "the target's disk is gone" :
			     "the target crashed or its disk failed to flush");
		rblk_volume_fail_locked(volume, -EIO, &why);
		return false;
	}

	volume->instance = attached->instance;
	volume->incarnation = attached->incarnation;
	if (!volume->admitted)
		rblk_adopt_first(conn);
	rblk_disk_learn(volume, &attached->disk);
	return true;
}
