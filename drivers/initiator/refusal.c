// SPDX-License-Identifier: GPL-2.0
/* The target's refusals in words, and when an attach gives up on them. */
#include "initiator.h"

/* With less time than this, an attempt would only blur the reason. */
#define RBLK_SHORTEST_ATTEMPT	(HZ * 7 / 10)
/* When a holder was heard, and when we first asked, are each rounded to one. */
#define RBLK_ROUNDING_JIFFIES	2
#define RBLK_NOTABLE_SILENCE	5	/* seconds */

/*
 * A holder is known to be alive only once it has been heard since we first
 * asked. Until then it may have crashed, and the attach waits out its lease, if
 * it has one. Returns -EBUSY to give up, or -EAGAIN to wait.
 */
static int rblk_outwait_holder(struct rblk_volume *volume, const struct rblk_wire_held *held,
			       unsigned long asked)
{
	u32 lease_ms = le32_to_cpu(held->lease_ms), silent_ms = le32_to_cpu(held->silent_ms);
	u32 left_ms = min_t(u32, lease_ms - min(lease_ms, silent_ms), RBLK_MAX_LEASE_MS);
	unsigned long heard = asked - msecs_to_jiffies(min_t(u32, silent_ms, RBLK_MAX_LEASE_MS));
	struct rblk_admission *admission = &volume->admission;

	/* It was this host's, before a crash or a forced detach. The next ATTACH says so. */
	if (held->hint && held->hint != admission->abandoned && !rblk_identity_in_use(held->hint)) {
		admission->abandoned = held->hint;
		return -EAGAIN;
	}
	if (!lease_ms)
		return -EBUSY;
	if (admission->held)
		return time_after(heard, admission->held_since + RBLK_ROUNDING_JIFFIES) ?
		       -EBUSY : -EAGAIN;

	admission->held = true;
	admission->held_since = jiffies;
	WRITE_ONCE(admission->deadline, rblk_volume_deadline(volume) + msecs_to_jiffies(left_ms));
	return -EAGAIN;
}

static int rblk_held(struct rblk_conn *conn, const struct rblk_wire_held *held,
		     unsigned long asked)
{
	struct rblk_volume *volume = conn->volume;
	int err = rblk_volume_admitted(volume) ? -EBUSY : rblk_outwait_holder(volume, held, asked);
	u32 silent = le32_to_cpu(held->silent_ms) / MSEC_PER_SEC;
	char holder[RBLK_NAME_SIZE], silence[32] = "";

	rblk_name_from_wire(holder, held->host_name);
	if (silent >= RBLK_NOTABLE_SILENCE)
		snprintf(silence, sizeof(silence), ", silent for %u s", silent);
	return rblk_qp_group_fail_as(&conn->group, RBLK_REASON_EXPORT_HELD, err,
				     "export '%s' is attached %s by %s%s; it takes one writer or many readers",
				     volume->spec.export,
				     le32_to_cpu(held->flags) & RBLK_ATTACH_READ_ONLY ?
				     "read-only" : "read-write", holder, silence);
}

static int rblk_revoked(struct rblk_conn *conn, const struct rblk_wire_held *held)
{
	char holder[RBLK_NAME_SIZE];

	if (le32_to_cpu(held->cause) == RBLK_CAUSE_DISK_WRITTEN)
		return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
					  "the disk was written or replaced while its export was stopped; unmount and detach the volume");
	rblk_name_from_wire(holder, held->host_name);
	if (*holder)
		return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
					  "the export now belongs to %s; unmount and detach the volume",
					  holder);
	return rblk_qp_group_fail(&conn->group, -EKEYREVOKED,
				  "%pISpc has evicted this attachment, or has no record of it; unmount and detach the volume",
				  &conn->path->ends.target);
}

/* Fails the connection for an answer that is not OK, to a request sent at @asked. */
int rblk_refused(struct rblk_conn *conn, const struct rblk_wire_control *answer,
		 unsigned long asked)
{
	const struct sockaddr_storage *target = &conn->path->ends.target;
	const struct sockaddr_storage *self = &conn->control.fabric.cm_id->route.addr.src_addr;
	const char *export = conn->volume->spec.export;
	struct rblk_qp_group *group = &conn->group;

	switch (le16_to_cpu(answer->status)) {
	case RBLK_CONTROL_NO_EXPORT:
		return rblk_qp_group_fail(group, -ENOENT,
					  "%pISpc has no export named '%s'",
					  target, export);
	case RBLK_CONTROL_NOT_ALLOWED:
		return rblk_qp_group_fail(group, -EACCES,
					  "export '%s' does not allow this host (%pISc); see --allow on the target",
					  export, self);
	case RBLK_CONTROL_NEEDS_KEY:
		return rblk_qp_group_fail(group, -ENOKEY,
					  "export '%s' needs a key from this host (%pISc); %s",
					  export, self, rblk_volume_admitted(conn->volume) ?
					  "detach this volume, or set key=none on the target" :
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
					  "%pISpc is at its cap on memory; raise its memory_mib, or lower queues= or depth=",
					  target);
	case RBLK_CONTROL_HELD:
		return rblk_held(conn, &answer->held, asked);
	case RBLK_CONTROL_REVOKED:
		return rblk_revoked(conn, &answer->held);
	case RBLK_CONTROL_WRONG_DISK:
		return rblk_qp_group_fail(group, -EMEDIUMTYPE,
					  "export '%s' is a different disk, with the id '%.80s'; export the right one, with its id",
					  export, answer->attached.disk_id);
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
		return rblk_qp_group_fail(group, -EPROTO,
					  "%pISpc refused the handshake, with status %u",
					  target, le16_to_cpu(answer->status));
	}
}

static bool rblk_worth_waiting(const struct rblk_path *path)
{
	const struct rblk_admission *admission = &path->volume->admission;

	if (time_after(jiffies + RBLK_SHORTEST_ATTEMPT, READ_ONCE(admission->deadline)))
		return false;

	switch (path->err) {
	case -EAGAIN:
	case -EINPROGRESS:
		return true;
	/* A queue that either end could not make has set that end's kernel freeing memory. */
	case -ENOMEM:
	case -ENOBUFS:
		return path->conn->granted;
	case -ENODEV:
	case -ENETUNREACH:
	case -EHOSTUNREACH:
	case -ETIMEDOUT:
	case -ECONNREFUSED:
		return admission->mode == RBLK_ATTACH_AT_BOOT;
	default:
		return false;
	}
}

/* What it comes to when a wait runs out. */
static int rblk_final_error(int err)
{
	if (err == -EINPROGRESS)
		return -EIO;
	return err == -EAGAIN ? -EBUSY : err;
}

/* The attach fails once every path has, for the target's reason if there is one. */
void rblk_admission_refused(struct rblk_path *path)
{
	struct rblk_volume *volume = path->volume;
	struct rblk_path *other, *best = path;

	lockdep_assert_held(&volume->lock);

	if (rblk_worth_waiting(path))
		return;
	path->gave_up = true;

	rblk_for_each_path(other, volume) {
		/* A holder is in the way of every path. */
		if (!other->gave_up && path->err != -EBUSY)
			return;
		if (other->answered && !best->answered)
			best = other;
	}
	rblk_volume_fail_locked(volume, rblk_final_error(best->err), &best->error);
}
