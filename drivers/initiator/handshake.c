// SPDX-License-Identifier: GPL-2.0
/* From a greeting to an attachment. Every error fails the QP group. */
#include <linux/utsname.h>

#include "initiator.h"

#define RBLK_SILENCE_MS		5000
#define RBLK_ATTACH_POLL	(HZ / 50)
/* Within the time that a target allows a handshake. */
#define RBLK_ATTACH_POLL_LIMIT	(8 * HZ)

static_assert(RBLK_SPEC_MAX_QUEUES == RBLK_MAX_QUEUES);
static_assert(RBLK_SPEC_MAX_DEPTH == RBLK_MAX_DEPTH);
static_assert(RBLK_SPEC_MAX_INLINE == RBLK_MAX_SEND_BUF);

int rblk_conn_greet(struct rblk_conn *conn, unsigned long connect_deadline,
		    unsigned long deadline)
{
	u64 features = RBLK_FEATURE_HOST_ID;
	int err;

	if (conn->volume->spec.checksum)
		features |= RBLK_FEATURE_CHECKSUM | RBLK_FEATURE_UNSTABLE;
	err = rblk_greet(&conn->control, features, connect_deadline, deadline);
	conn->greeted = !err;
	return err;
}

static struct rblk_limits rblk_wanted_limits(const struct rblk_conn *conn)
{
	struct rblk_limits possible = rblk_qp_group_limits(&conn->group);
	const struct rblk_volume *volume = conn->volume;
	struct rblk_limits wanted = {
		.queues		= volume->nr_hctxs,
		.depth		= volume->spec.depth,
		.max_io		= RBLK_MAX_IO,
		.max_inline	= volume->spec.inline_size,
		.max_payload	= volume->spec.inline_size ? RBLK_MAX_PAYLOAD : 0,
	};

	return rblk_limits_min(rblk_volume_admitted(volume) ? &volume->limits : &wanted,
			       &possible);
}

static void rblk_fill_attach(struct rblk_wire_control *entry,
			     const struct rblk_conn *conn,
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
	}

	memset(entry, 0, sizeof(*entry));
	entry->op = cpu_to_le16(RBLK_CONTROL_ATTACH);
	strscpy((char *)attach->export_name, volume->spec.export, RBLK_NAME_SIZE);
	strscpy((char *)attach->host_name, init_utsname()->nodename, RBLK_NAME_SIZE);
	strscpy((char *)attach->disk_id, id, RBLK_ID_SIZE);
	export_uuid(attach->uuid, &volume->uuid);
	attach->limits = rblk_limits_to_wire(wanted);
	attach->flags = cpu_to_le32(flags);
	attach->silence_ms = cpu_to_le32(RBLK_SILENCE_MS);
	if (rblk_conn_has(conn, RBLK_FEATURE_HOST_ID)) {
		export_uuid(attach->host_id, &volume->host_id);
		attach->abandoned = volume->admission.abandoned;
	}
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
	WRITE_ONCE(conn->granted, true);
	rblk_heartbeat_start(conn);
	return 0;
}

int rblk_ask_to_attach(struct rblk_conn *conn, unsigned long deadline)
{
	unsigned long asked, last = jiffies + RBLK_ATTACH_POLL_LIMIT;
	struct rblk_limits wanted = rblk_wanted_limits(conn);
	struct rblk_wire_control entry;
	int err;

	if (time_after(last, deadline - HZ / 2))
		last = deadline - HZ / 2;
	for (;;) {
		rblk_fill_attach(&entry, conn, &wanted);
		asked = jiffies;
		err = rblk_signed_call(&conn->control, &entry, deadline);
		if (err)
			return err;
		if (le16_to_cpu(entry.status) == RBLK_CONTROL_OK)
			return rblk_take_attached(conn, &wanted, &entry.attached);
		if (le16_to_cpu(entry.status) != RBLK_CONTROL_TRY_AGAIN ||
		    time_after(jiffies, last))
			return rblk_refused(conn, &entry, asked);
		schedule_timeout_idle(RBLK_ATTACH_POLL);
	}
}
