// SPDX-License-Identifier: GPL-2.0
/*
 * An attachment's life. It outlives its connections, so that its host can
 * resume. Once it is leaving it still keeps others waiting until its last bio
 * has ended, so no write of a host that has gone can land on one of the next.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/hashtable.h>
#include <linux/idr.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include <common/text.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "freeze.h"
#include "locks.h"
#include "main.h"
#include "memory.h"
#include "record.h"
#include "sched.h"
#include "sysfs.h"

/* Longer than any handshake that was under way at a revocation. */
#define RBLKT_REMEMBER_MS	(3 * RBLKT_HANDSHAKE_MS)

static DEFINE_IDA(rblkt_indexes);
/* Under rblkt_lock. */
static DEFINE_HASHTABLE(rblkt_uuids, RBLKT_HASH_BITS);
/* Likewise: those that were revoked lately, oldest first and by uuid. */
static LIST_HEAD(rblkt_revoked);
static DEFINE_HASHTABLE(rblkt_revoked_uuids, RBLKT_HASH_BITS);

static u32 rblkt_uuid_hash(const uuid_t *uuid)
{
	return rblkt_hash(uuid, sizeof(*uuid));
}

static void rblkt_attachment_release(struct device *dev)
{
	struct rblkt_attachment *attachment = container_of(dev, struct rblkt_attachment, dev);

	free_percpu(attachment->tally);
	kfree(attachment);
}

struct rblkt_attachment *rblkt_attachment_create(struct rblkt_export *export,
						 const struct rblk_state_host *host)
{
	struct rblkt_attachment *attachment = kzalloc(sizeof(*attachment), GFP_KERNEL);

	lockdep_assert_held(&rblkt_lock);

	if (!attachment)
		return NULL;
	device_initialize(&attachment->dev);
	attachment->dev.class = &rblkt_class;
	attachment->dev.release = rblkt_attachment_release;
	attachment->export = export;
	attachment->read_only = le32_to_cpu(host->flags) & RBLK_STATE_HOST_READ_ONLY;
	attachment->exclusive = export->settings.shared ?
				le32_to_cpu(host->flags) & RBLK_STATE_HOST_EXCLUSIVE :
				!attachment->read_only;
	attachment->outdated = le32_to_cpu(host->flags) & RBLK_STATE_HOST_OUTDATED;
	attachment->stamp = le32_to_cpu(host->stamp);
	attachment->pr_done = le64_to_cpu(host->pr_done);
	attachment->heard = jiffies;
	attachment->contested_until = jiffies;
	import_uuid(&attachment->uuid, host->uuid);
	import_uuid(&attachment->host_id, host->host_id);
	rblk_name_from_wire(attachment->host, host->name);
	spin_lock_init(&attachment->lock);
	INIT_LIST_HEAD(&attachment->conns);
	rblkt_flows_init(attachment->flows);

	attachment->tally = alloc_percpu(struct rblkt_tally);
	attachment->index = ida_alloc(&rblkt_indexes, GFP_KERNEL);
	if (!attachment->tally || attachment->index < 0 ||
	    dev_set_name(&attachment->dev, "attachment%d", attachment->index) ||
	    device_add(&attachment->dev)) {
		if (attachment->index >= 0)
			ida_free(&rblkt_indexes, attachment->index);
		put_device(&attachment->dev);
		return NULL;
	}
	list_add_tail(&attachment->entry, &export->attachments);
	hash_add(rblkt_uuids, &attachment->uuid_entry, rblkt_uuid_hash(&attachment->uuid));
	rblkt_record_add(attachment);
	export->nr_attachments++;
	export->nr_writers += !attachment->read_only;
	rblkt_freeze_note_change(attachment);
	if (rblkt_index_add_attachment(attachment)) {
		rblkt_attachment_destroy(attachment);
		return NULL;
	}
	return attachment;
}

static void rblkt_attachment_set_key(struct rblkt_attachment *attachment, struct rblk_key *key)
{
	struct rblk_key *former = attachment->key;

	spin_lock(&attachment->lock);
	attachment->key = rblk_key_get(key);
	spin_unlock(&attachment->lock);
	rblk_key_put(former);
}

/* It must have no connection. The state file is left as it is. */
void rblkt_attachment_destroy(struct rblkt_attachment *attachment)
{
	struct rblkt_export *export = attachment->export;

	lockdep_assert_held(&rblkt_lock);

	rblkt_memory_uncharge(attachment->set_aside);
	rblkt_attachment_set_key(attachment, NULL);
	list_del(&attachment->entry);
	hash_del(&attachment->uuid_entry);
	export->nr_attachments--;
	export->nr_departed += attachment->established;
	rblkt_freeze_note_change(attachment);
	export->nr_writers -= !attachment->read_only;
	if (attachment->leaving) {
		export->nr_leaving--;
		export->nr_leaving_writers -= !attachment->read_only;
	} else {
		rblkt_record_remove(attachment);
	}
	wake_up_all(&export->changed);
	ida_free(&rblkt_indexes, attachment->index);
	rblkt_index_remove_attachment(attachment);
	device_unregister(&attachment->dev);
}

/* Finds the one that may resume. */
struct rblkt_attachment *rblkt_attachment_find(struct rblkt_export *export,
					       const uuid_t *uuid)
{
	struct rblkt_attachment *attachment;

	lockdep_assert_held(&rblkt_lock);

	hash_for_each_possible(rblkt_uuids, attachment, uuid_entry, rblkt_uuid_hash(uuid))
		if (attachment->export == export && !attachment->leaving &&
		    uuid_equal(&attachment->uuid, uuid))
			return attachment;
	return NULL;
}

void rblkt_forget_revoked(unsigned int older_than_ms)
{
	struct rblkt_attachment *attachment, *next;

	lockdep_assert_held(&rblkt_lock);

	list_for_each_entry_safe(attachment, next, &rblkt_revoked, revoked_entry) {
		if (rblk_ms_since(attachment->revoked_at) < older_than_ms)
			return;
		list_del(&attachment->revoked_entry);
		hash_del(&attachment->revoked_uuid_entry);
		put_device(&attachment->dev);
	}
}

/* A first ATTACH that was delayed on its way must not bring its sender back. */
bool rblkt_revoked_lately(const uuid_t *uuid)
{
	const struct rblkt_attachment *attachment;

	rblkt_forget_revoked(RBLKT_REMEMBER_MS);
	hash_for_each_possible(rblkt_revoked_uuids, attachment, revoked_uuid_entry,
			       rblkt_uuid_hash(uuid))
		if (uuid_equal(&attachment->uuid, uuid))
			return true;
	return false;
}

void rblkt_attachment_hang_up(struct rblkt_attachment *attachment, const char *why)
{
	struct rblkt_conn *conn;

	lockdep_assert_held(&rblkt_lock);

	list_for_each_entry(conn, &attachment->conns, attachment_entry)
		rblk_qp_group_fail(&conn->group, -ESHUTDOWN, "%s", why);
}

/* Unlike a revocation, this lets its host start afresh with the same uuid. */
static void rblkt_attachment_send_away(struct rblkt_attachment *attachment, const char *why)
{
	struct rblkt_conn *conn;

	WRITE_ONCE(attachment->leaving, true);
	attachment->export->nr_leaving++;
	attachment->export->nr_leaving_writers += !attachment->read_only;
	rblkt_record_remove(attachment);
	pr_info_ratelimited("%s: %s %s\n", rblkt_export_name(attachment->export),
			    attachment->host, why);
	rblkt_record_soon(attachment->export);
	rblkt_attachment_announce(attachment);

	list_for_each_entry(conn, &attachment->conns, attachment_entry)
		rblkt_conn_dismiss(conn);
	if (list_empty(&attachment->conns))
		rblkt_attachment_destroy(attachment);
}

/* It can never resume after this, and is freed at once if it has no connection. */
void rblkt_attachment_revoke(struct rblkt_attachment *attachment, const char *why)
{
	lockdep_assert_held(&rblkt_lock);

	if (attachment->leaving)
		return;
	attachment->revoked_at = jiffies;
	list_add_tail(&attachment->revoked_entry, &rblkt_revoked);
	hash_add(rblkt_revoked_uuids, &attachment->revoked_uuid_entry,
		 rblkt_uuid_hash(&attachment->uuid));
	get_device(&attachment->dev);
	rblkt_attachment_send_away(attachment, why);
}

/* Likewise, but its connections get no time to hear that. */
void rblkt_attachment_ban(struct rblkt_attachment *attachment)
{
	attachment->banned = true;
	rblkt_attachment_hang_up(attachment, "its host was fenced");
	rblkt_attachment_revoke(attachment, "was fenced");
}

/* Those of all exports. @visit may destroy the one that it is given. */
void rblkt_attachments_visit(void (*visit)(struct rblkt_attachment *attachment, void *context),
			     void *context)
{
	struct rblkt_attachment *attachment;
	struct hlist_node *next;
	int bucket;

	lockdep_assert_held(&rblkt_lock);

	hash_for_each_safe(rblkt_uuids, bucket, next, attachment, uuid_entry)
		visit(attachment, context);
}

void rblkt_attachment_add_conn(struct rblkt_attachment *attachment,
			       struct rblkt_conn *conn)
{
	lockdep_assert_held(&rblkt_lock);

	rblkt_attachment_set_key(attachment, conn->key);
	attachment->key_known = true;
	conn->attachment = attachment;
	spin_lock(&attachment->lock);
	list_add_tail(&conn->attachment_entry, &attachment->conns);
	attachment->last_peer = conn->peer;
	attachment->queues = conn->params.limits.queues;
	attachment->protection = rblk_protection_of(conn->key, conn->features);
	spin_unlock(&attachment->lock);

	attachment->nr_conns++;
	attachment->export->nr_conns++;
	if (++attachment->nr_connected == 1)
		rblkt_attachment_announce(attachment);
}

/* Called once the connection has all its queues. */
void rblkt_attachment_establish(struct rblkt_conn *conn)
{
	struct rblkt_attachment *attachment = conn->attachment;

	lockdep_assert_held(&rblkt_lock);

	pr_info_ratelimited("%s: %s (%pISc) %s%s\n", rblkt_export_name(attachment->export),
			    attachment->host, &conn->peer,
			    attachment->established ? "connected" : "attached",
			    attachment->read_only ? ", read-only" : "");
	attachment->established = true;
	conn->complete = true;
	if (attachment->exclusive && attachment->export->settings.shared) {
		attachment->exclusive = false;
		rblkt_record_soon(attachment->export);
	}
}

/* Called once the connection has failed. */
void rblkt_attachment_lose_conn(struct rblkt_conn *conn)
{
	struct rblkt_attachment *attachment = conn->attachment;

	lockdep_assert_held(&rblkt_lock);

	attachment->nr_connected--;
	rblkt_count_dead(conn);
	if (attachment->leaving)
		return;
	pr_info_ratelimited("%s: lost a connection of %s (%pISc): %s\n",
			    rblkt_export_name(attachment->export), attachment->host,
			    &conn->peer, conn->group.reason.text);
	if (attachment->nr_connected)
		return;

	/* The host has no disk yet, so it would never come back for its lease. */
	if (!attachment->established)
		rblkt_attachment_send_away(attachment, "did not finish attaching");
	else
		rblkt_attachment_announce(attachment);
}

/* Called once the connection's last bio has ended, and it has let go of the adapter. */
void rblkt_attachment_remove_conn(struct rblkt_conn *conn)
{
	struct rblkt_attachment *attachment = conn->attachment;
	struct rblkt_export *export = attachment->export;

	lockdep_assert_held(&rblkt_lock);

	spin_lock(&attachment->lock);
	list_del(&conn->attachment_entry);
	spin_unlock(&attachment->lock);

	attachment->nr_conns--;
	export->nr_conns--;
	rblkt_uncount_dead(conn);
	rblkt_uncharge_queues(conn, attachment->nr_conns ? NULL : attachment);
	if (!attachment->nr_conns && attachment->leaving)
		rblkt_attachment_destroy(attachment);
	rblkt_export_close_if_idle(export);
}

/* Ends the connection with that id. Returns true once none of its I/O can land. */
bool rblkt_attachment_fence(struct rblkt_attachment *attachment, __le64 id)
{
	struct rblkt_conn *conn;

	lockdep_assert_held(&rblkt_lock);

	list_for_each_entry(conn, &attachment->conns, attachment_entry) {
		if (conn->id != id)
			continue;
		rblk_qp_group_fail(&conn->group, -ESHUTDOWN, "the host fenced it");
		return conn->settled;
	}
	return true;
}

static bool rblkt_has_attachment(const struct rblkt_export *export, const uuid_t *uuid)
{
	const struct rblkt_attachment *attachment;

	hash_for_each_possible(rblkt_uuids, attachment, uuid_entry, rblkt_uuid_hash(uuid))
		if (attachment->export == export && uuid_equal(&attachment->uuid, uuid))
			return true;
	return false;
}

static int rblkt_evict_locked(struct rblkt_export *export, const uuid_t *uuid,
			      struct wait_queue_entry *wait, struct rblk_reason *why)
{
	struct rblkt_attachment *attachment = rblkt_attachment_find(export, uuid);
	bool known = rblkt_has_attachment(export, uuid);
	u64 version;

	if (export->state != RBLKT_RUNNING)
		return rblk_explain(why, -EINVAL, "the export is not running");
	if (attachment)
		rblkt_attachment_revoke(attachment, "was evicted");

	/* Even if it has gone, since an earlier try may have left it in the file. */
	version = rblkt_record_soon(export);
	while (rblkt_has_attachment(export, uuid) || export->record.version_tried < version) {
		if (fatal_signal_pending(current))
			return rblk_explain(why, -EINTR,
					    "interrupted; the host is evicted, but some of its I/O may still be in the disk");
		rblkt_drop_lock();
		wait_woken(wait, TASK_KILLABLE, HZ);
		rblkt_take_lock();
	}
	if (export->record.version_recorded < version)
		return rblk_explain(why, -EIO,
				    "the host is evicted, but the state file cannot be written, so it could resume after a crash");
	return known ? 0 : rblk_explain(why, -ENOENT, "no attachment has the uuid %pUb", uuid);
}

/* A cluster's fencing relies on 0: none of the host's I/O can land, and it cannot resume. */
int rblkt_evict(struct rblkt_export *export, const uuid_t *uuid, struct rblk_reason *why)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	int err;

	add_wait_queue(&export->changed, &wait);
	rblkt_take_lock();
	err = rblkt_evict_locked(export, uuid, &wait, why);
	rblkt_drop_lock();
	remove_wait_queue(&export->changed, &wait);
	return err;
}
