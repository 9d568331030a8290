// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's handshake, in its order: the greeting, the ATTACH, the target's
 * answer, and the adoption by the volume. A connection must reach the same disk as
 * those before it, and the same target as those beside it. Every error fails its
 * QP group; only a lost cache that cannot be replayed fails the volume.
 */
#include <linux/blkdev.h>
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/utsname.h>
#include <linux/uuid.h>

#include <common/attached.h>
#include <common/convert.h>
#include <common/frame.h>
#include <common/reason.h>
#include <common/spec.h>
#include <common/text.h>
#include <compat/limits.h>
#include <core/cipher.h>
#include <rblk/fabric.h>
#include <rblk/release.h>

#include "admission.h"
#include "conn.h"
#include "control.h"
#include "disk.h"
#include "handshake.h"
#include "heartbeat.h"
#include "path.h"
#include "refusal.h"
#include "replay.h"
#include "state.h"
#include "volume.h"

#define RBLK_SILENCE_MS		5000
#define RBLK_ATTACH_POLL	(HZ / 50)
/* Within the time that a target allows a handshake. */
#define RBLK_ATTACH_POLL_LIMIT	(8 * HZ)
#define RBLK_NOTABLE_SILENCE	5	/* seconds */

static_assert(RBLK_SPEC_MAX_QUEUES == RBLK_MAX_QUEUES);
static_assert(RBLK_SPEC_MAX_DEPTH == RBLK_MAX_DEPTH);
static_assert(RBLK_SPEC_MAX_INLINE == RBLK_MAX_PAYLOAD);
static_assert(RBLK_SPEC_MIN_MAX_IO == RBLK_MIN_MAX_IO);
static_assert(RBLK_SPEC_MAX_MAX_IO == RBLK_MAX_IO);

int rblk_handshake_greet(struct rblk_conn *conn, unsigned long connect_deadline,
			 unsigned long deadline)
{
	u64 features = RBLK_FEATURE_HOST_ID | RBLK_FEATURE_CREDITS | RBLK_FEATURE_GATHER |
		       RBLK_FEATURE_LINEAGE | RBLK_FEATURE_POOLS | RBLK_FEATURE_BANS |
		       RBLK_FEATURE_PR;
	int err;

	if (conn->volume->encrypts)
		features |= RBLK_FEATURE_ENCRYPT;
	if (rblk_volume_checksums(conn->volume))
		features |= RBLK_FEATURE_CHECKSUM | RBLK_FEATURE_UNSTABLE;
	err = rblk_greet(&conn->control, features, connect_deadline, deadline);
	if (!err)
		WRITE_ONCE(conn->stage, RBLK_CONN_GREETED);
	return err;
}

static struct rblk_limits rblk_wanted_limits(const struct rblk_conn *conn)
{
	struct rblk_limits possible = rblk_qp_group_limits(&conn->group);
	struct rblk_volume *volume = conn->volume;
	struct rblk_limits wanted = {
		.queues		= volume->hctxs.count,
		.depth		= volume->spec.depth,
		.max_io		= volume->spec.max_io,
		.max_inline	= volume->spec.inline_size,
		.max_payload	= volume->spec.inline_size ? RBLK_MAX_PAYLOAD : 0,
	};

	if (volume->encrypts)
		possible.max_io = min(possible.max_io, RBLK_MAX_ENCRYPTED_IO);
	spin_lock_bh(&volume->lock);
	if (volume->admitted)
		wanted = volume->limits;
	spin_unlock_bh(&volume->lock);
	return rblk_limits_min(&wanted, &possible);
}

static void rblk_fill_lineage(struct rblk_wire_attach *attach, struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;

	spin_lock_bh(&volume->lock);
	conn->resumed = volume->instance;
	if (rblk_conn_has(conn, RBLK_FEATURE_LINEAGE)) {
		attach->family = volume->family;
		attach->instance = volume->instance;
		strscpy((char *)attach->release, RBLK_RELEASE, RBLK_RELEASE_SIZE);
	}
	spin_unlock_bh(&volume->lock);
}

static void rblk_fill_attach(struct rblk_wire_control *entry, struct rblk_conn *conn,
			     const struct rblk_limits *wanted)
{
	const struct rblk_volume *volume = conn->volume;
	struct rblk_wire_attach *attach = &entry->attach;
	u32 flags = volume->spec.read_only ? RBLK_ATTACH_READ_ONLY : 0;
	const char *id = volume->spec.id;

	if (rblk_volume_admitted(volume)) {
		flags |= RBLK_ATTACH_RESUME;
		id = volume->id;
	} else if (volume->admission.mode == RBLK_ATTACH_BY_FORCE) {
		flags |= RBLK_ATTACH_TAKEOVER;
	} else if (volume->admission.mode == RBLK_ATTACH_PATIENTLY) {
		flags |= RBLK_ATTACH_PATIENT;
	}

	if (conn->keys.changing && rblk_conn_has(conn, RBLK_FEATURE_SIGNING))
		flags |= RBLK_ATTACH_REKEY;
	memset(entry, 0, sizeof(*entry));
	strscpy((char *)attach->export_name, volume->spec.export, RBLK_NAME_SIZE);
	strscpy((char *)attach->host_name, init_utsname()->nodename, RBLK_NAME_SIZE);
	strscpy((char *)attach->disk_id, id, RBLK_ID_SIZE);
	export_uuid(attach->uuid, &volume->identity.uuid);
	attach->limits = rblk_limits_to_wire(wanted);
	attach->flags = cpu_to_le32(flags);
	attach->silence_ms = cpu_to_le32(RBLK_SILENCE_MS);
	if (rblk_conn_has(conn, RBLK_FEATURE_HOST_ID)) {
		export_uuid(attach->host_id, &volume->identity.host_id);
		attach->abandoned = volume->admission.abandoned;
	}
	if (flags & RBLK_ATTACH_REKEY)
		rblk_former_proof(conn->keys.former, conn->control.key, &conn->control.greeting,
				  attach->uuid, attach->former);
	rblk_fill_lineage(attach, conn);
}

static int rblk_fail_stale(struct rblk_conn *conn)
{
	return rblk_qp_group_fail(&conn->group, -EXDEV,
				  "%pISpc has an older state file than the target that last served this volume; the export may have moved",
				  &conn->path->ends.target);
}

static int rblk_held(struct rblk_conn *conn, const struct rblk_wire_held *held,
		     unsigned long asked)
{
	struct rblk_volume *volume = conn->volume;
	bool wait = !rblk_volume_admitted(volume) && rblk_admission_outwait(volume, held, asked);
	u32 silent = le32_to_cpu(held->silent_ms) / MSEC_PER_SEC;
	char holder[RBLK_NAME_SIZE], silence[32] = "";

	rblk_name_from_wire(holder, held->host_name);
	if (silent >= RBLK_NOTABLE_SILENCE)
		snprintf(silence, sizeof(silence), ", silent for %u s", silent);
	return rblk_qp_group_fail_as(&conn->group, RBLK_REASON_EXPORT_HELD, wait ? -EAGAIN : -EBUSY,
				     "export '%s' is attached %s by %s%s; it takes one writer or many readers",
				     volume->spec.export,
				     le32_to_cpu(held->flags) & RBLK_ATTACH_READ_ONLY ?
				     "read-only" : "read-write", holder, silence);
}

/*
 * Fails the connection for an answer that is not OK, to an ATTACH sent at @asked.
 * rblk_outcome() says what follows from each errno.
 */
static int rblk_refused(struct rblk_conn *conn, const struct rblk_wire_control *answer,
			unsigned long asked)
{
	const struct sockaddr_storage *target = &conn->path->ends.target;
	const struct sockaddr_storage *self = &conn->control.fabric.cm_id->route.addr.src_addr;
	const char *export = conn->volume->spec.export;
	struct rblk_qp_group *group = &conn->group;

	switch (le16_to_cpu(answer->status)) {
	case RBLK_CONTROL_NEEDS_KEY:
		return rblk_qp_group_fail(group, -ENOKEY,
					  "export '%s' needs a key from this host (%pISc); %s",
					  export, self, rblk_volume_admitted(conn->volume) ?
					  "give it to this volume with 'rblk set'" :
					  "attach it with --key, or with key_file= for insmod");
	case RBLK_CONTROL_WRONG_KEY:
		return rblk_qp_group_fail(group, -EKEYREJECTED,
					  "export '%s' does not take this key from this host (%pISc); it has another key, or none",
					  export, self);
	case RBLK_CONTROL_MAY_ONLY_READ:
		return rblk_qp_group_fail(group, -EACCES,
					  "export '%s' lets this host (%pISc) only read, so it can neither write nor take over",
					  export, self);
	case RBLK_CONTROL_MEMORY_CAP:
		return rblk_qp_group_fail(group, -ENOBUFS,
					  "%pISpc is at its cap on memory; raise its memory_mib, or attach with fewer queues=",
					  target);
	case RBLK_CONTROL_HELD:
		return rblk_held(conn, &answer->held, asked);
	case RBLK_CONTROL_REVOKED:
		return rblk_conn_fail_revoked(conn, &answer->held);
	case RBLK_CONTROL_WRONG_DISK:
		return rblk_qp_group_fail(group, -EMEDIUMTYPE,
					  "export '%s' is a different disk, with the id '%.80s'; export the right one, with its id",
					  export, answer->attached.disk_id);
	case RBLK_CONTROL_STALE:
		return rblk_fail_stale(conn);
	case RBLK_CONTROL_DISK_GONE:
		return rblk_qp_group_fail(group, -ENOMEDIUM, "the disk of export '%s' is gone",
					  export);
	case RBLK_CONTROL_TRY_AGAIN:
		if (le32_to_cpu(answer->held.cause) == RBLK_CAUSE_RECORDING)
			return rblk_qp_group_fail(group, -EINPROGRESS,
						  "%pISpc is stuck writing its state file; is the file system of its /var/lib/rblk frozen or hung?",
						  target);
		return rblk_qp_group_fail(group, -EAGAIN,
					  "export '%s' is waiting for its disk to finish the I/O of earlier connections",
					  export);
	case RBLK_CONTROL_CANNOT_RECORD:
		return rblk_qp_group_fail(group, -EIO,
					  "%pISpc cannot write its state file; see its kernel log",
					  target);
	case RBLK_CONTROL_NO_RESOURCES:
		return rblk_qp_group_fail(group, -ENOBUFS,
					  "%pISpc has no room for another attachment",
					  target);
	default:
		return rblk_fail_shut_out(&conn->control, export, le16_to_cpu(answer->status));
	}
}

/* It may allow longer requests than the volume makes. Until there is a disk, shorter too. */
static int rblk_agree_limits(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;
	struct rblk_limits needed, allowed;
	bool agreed;

	spin_lock_bh(&volume->lock);
	needed = volume->limits;
	allowed = rblk_limits_min(&needed, &conn->limits);
	if (!volume->admission.over)
		needed.max_io = allowed.max_io;
	agreed = !memcmp(&allowed, &needed, sizeof(needed));
	if (agreed && !volume->admission.over)
		volume->limits.max_io = needed.max_io;
	spin_unlock_bh(&volume->lock);

	if (allowed.max_io < needed.max_io)
		return rblk_qp_group_fail(&conn->group, -EOPNOTSUPP,
					  "this path's adapters take shorter requests than the volume makes; attach it with max_io=%u",
					  allowed.max_io);
	if (!agreed)
		return rblk_qp_group_fail(&conn->group, -EOPNOTSUPP,
					  "the target or this path's adapters allow less than the volume was attached with; attach it with a lower depth= or queues=");
	return 0;
}

static int rblk_check_same_disk(struct rblk_conn *conn)
{
	const struct rblk_wire_disk *disk = &conn->attached.disk;
	const struct rblk_volume *volume = conn->volume;
	u64 sectors = READ_ONCE(volume->disk.sectors);

	if (strcmp((const char *)conn->attached.disk_id, volume->id))
		return rblk_qp_group_fail(&conn->group, -EPROTO,
					  "the target granted a disk that was not asked for");
	if (disk->logical_block_size != volume->geometry.logical_block_size)
		return rblk_qp_group_fail(&conn->group, -EMEDIUMTYPE,
					  "the disk's sectors have changed from %u to %u bytes; change them back, or detach the volume",
					  le32_to_cpu(volume->geometry.logical_block_size),
					  le32_to_cpu(disk->logical_block_size));
	if (conn->sectors < sectors)
		return rblk_conn_fail_shrunk(conn, conn->sectors, sectors);
	if (rblk_disk_flag(disk, RBLK_DISK_READ_ONLY) && !rblk_volume_read_only(volume))
		return rblk_qp_group_fail(&conn->group, -EROFS,
					  "the export has become read-only; export it for writing, or detach the volume");
	return rblk_agree_limits(conn);
}

static int rblk_check_attached(struct rblk_conn *conn)
{
	u32 logical = le32_to_cpu(conn->attached.disk.logical_block_size);

	if (blk_validate_block_size(logical))
		return rblk_qp_group_fail(&conn->group, -EOPNOTSUPP,
					  "this host cannot use blocks of %u bytes", logical);
	return rblk_volume_admitted(conn->volume) ? rblk_check_same_disk(conn) : 0;
}

static int rblk_take_attached(struct rblk_conn *conn,
			      const struct rblk_limits *wanted,
			      const struct rblk_wire_attached *attached)
{
	const char *fault = rblk_attached_fault(attached, wanted);
	int err;

	if (fault)
		return rblk_qp_group_fail(&conn->group, -EPROTO, "the target %s", fault);

	conn->attached = *attached;
	conn->limits = rblk_limits_from_wire(&attached->limits);
	conn->sectors = le64_to_cpu(attached->disk.sectors);
	if (rblk_disk_flag(&attached->disk, RBLK_DISK_GONE))
		conn->health = RBLK_HEALTH_GONE;
	err = rblk_check_attached(conn);
	if (err)
		return err;
	rblk_key_put(conn->keys.former);
	conn->keys.former = NULL;
	rblk_replay_note_sharing(conn);
	WRITE_ONCE(conn->stage, RBLK_CONN_ATTACHED);
	rblk_heartbeat_start(conn);
	return 0;
}

int rblk_handshake_attach(struct rblk_conn *conn, unsigned long deadline)
{
	unsigned long asked, last = jiffies + RBLK_ATTACH_POLL_LIMIT;
	struct rblk_limits wanted = rblk_wanted_limits(conn);
	struct rblk_wire_control entry;
	int err;

	if (conn->volume->admission.mode == RBLK_ATTACH_PATIENTLY &&
	    !rblk_volume_admitted(conn->volume) && !rblk_conn_has(conn, RBLK_FEATURE_POOLS))
		return rblk_qp_group_fail(&conn->group, -EOPNOTSUPP,
					  "the rblk of %pISpc is too old for --wait: it would evict a silent holder",
					  &conn->path->ends.target);
	if (time_after(last, deadline - HZ / 2))
		last = deadline - HZ / 2;
	for (;;) {
		rblk_fill_attach(&entry, conn, &wanted);
		asked = jiffies;
		err = rblk_control_attach(&conn->control, &entry, deadline);
		if (err)
			return err;
		if (le16_to_cpu(entry.status) == RBLK_CONTROL_OK)
			return rblk_take_attached(conn, &wanted, &entry.attached);
		if (le16_to_cpu(entry.status) != RBLK_CONTROL_TRY_AGAIN ||
		    le32_to_cpu(entry.held.cause) == RBLK_CAUSE_DEAD_CONNS ||
		    time_after(jiffies, last))
			return rblk_refused(conn, &entry, asked);
		schedule_timeout_idle(RBLK_ATTACH_POLL);
	}
}

static void rblk_adopt_first(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;

	memcpy(volume->id, conn->attached.disk_id, RBLK_ID_SIZE);
	volume->limits = conn->limits;
	volume->geometry = conn->attached.disk;
	volume->disk.sectors = le64_to_cpu(conn->attached.disk.sectors);
	volume->node = rblk_qp_group_node(&conn->group);
	/* Pairs with rblk_volume_admitted(). */
	smp_store_release(&volume->admitted, true);
}

/*
 * Returns whether the connection may come up; if not, it or the volume has failed.
 * The export is taken to have changed only while no path is up, when no write
 * can be on the point of completing.
 */
bool rblk_handshake_adopt(struct rblk_conn *conn)
{
	const struct rblk_wire_attached *attached = &conn->attached;
	struct rblk_volume *volume = conn->volume;
	bool same_cache = attached->incarnation == volume->incarnation;

	lockdep_assert_held(&volume->lock);

	if (volume->err || rblk_qp_group_error(&conn->group))
		return false;
	if (volume->nr_up && (attached->instance != volume->instance || !same_cache)) {
		rblk_qp_group_fail(&conn->group, -EXDEV,
				   "it does not reach the same target as the other paths");
		return false;
	}
	/* It could not vouch for its lineage, or did so for an instance that we have since left. */
	if (attached->instance != volume->instance && volume->family &&
	    (!attached->family || conn->resumed != volume->instance)) {
		rblk_fail_stale(conn);
		return false;
	}
	if (!rblk_replay_adopt(conn, !same_cache))
		return false;

	rblk_text_from_wire(volume->target_release, attached->release, RBLK_RELEASE_SIZE);
	volume->family = attached->family;
	volume->protection = rblk_conn_protection(conn);
	volume->instance = attached->instance;
	volume->incarnation = attached->incarnation;
	if (!volume->admitted)
		rblk_adopt_first(conn);
	rblk_disk_learn(volume, &attached->disk);
	return true;
}
