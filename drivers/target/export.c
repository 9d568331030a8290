// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping an export. Workers do all that waits for its disk or its
 * state file, so whoever asks can be killed while either hangs.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/random.h>

#include <common/convert.h>
#include <compat/rbtree.h>

#include "absence.h"
#include "attachment.h"
#include "ban.h"
#include "claim.h"
#include "conn.h"
#include "export.h"
#include "flush.h"
#include "listen.h"
#include "locks.h"
#include "main.h"
#include "memory.h"
#include "record.h"
#include "rights.h"
#include "roster-file.h"
#include "sched.h"
#include "seal.h"
#include "welcome.h"

/* Under rblkt_lock: all that have their disk open, and so have taken their id. */
static DEFINE_HASHTABLE(rblkt_ids, RBLKT_HASH_BITS);
/* Likewise: those that are running, in the order of their names. */
static struct rb_root rblkt_running = RB_ROOT;

static struct rblkt_export *rblkt_export_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct rblkt_export, name_node);
}

static int rblkt_name_compare(const void *name, const struct rb_node *node)
{
	return strcmp(name, rblkt_export_name(rb_entry(node, struct rblkt_export, name_node)));
}

static bool rblkt_name_less(struct rb_node *a, const struct rb_node *b)
{
	const struct rblkt_export *export = rb_entry(a, struct rblkt_export, name_node);

	return rblkt_name_compare(rblkt_export_name(export), b) < 0;
}

/* With all that follows from it, so that hosts find just those that are running. */
static void rblkt_export_set_state(struct rblkt_export *export, enum rblkt_export_state state)
{
	lockdep_assert_held(&rblkt_lock);

	if (export->state == RBLKT_RUNNING) {
		rb_erase(&export->name_node, &rblkt_running);
		rblkt_invitations_withdraw(export->invitations);
	}
	if (state == RBLKT_RUNNING) {
		rb_add(&export->name_node, &rblkt_running, rblkt_name_less);
		rblkt_invitations_issue(export->invitations);
	}
	WRITE_ONCE(export->state, state);
}

struct rblkt_export *rblkt_export_find(const char *name,
				       const struct sockaddr_storage *local)
{
	struct rblkt_export *export;

	lockdep_assert_held(&rblkt_lock);

	export = rblkt_export_at(rb_find(name, &rblkt_running, rblkt_name_compare));
	return export && rblkt_listen_covers(&export->settings.listen, local) ? export : NULL;
}

/* Walks those that are running, from NULL to NULL. */
struct rblkt_export *rblkt_export_after(const struct rblkt_export *export)
{
	lockdep_assert_held(&rblkt_lock);

	return rblkt_export_at(export ? rb_next(&export->name_node) : rb_first(&rblkt_running));
}

static struct rb_node *rblkt_first_past(const char *name)
{
	struct rb_node *node = rblkt_running.rb_node, *first = NULL;

	while (node) {
		if (rblkt_name_compare(name, node) < 0) {
			first = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return first;
}

/* The first by name past @after that would admit the sender of @request. */
struct rblkt_export *rblkt_export_next(const char *after, struct rblkt_conn *conn,
				       const struct rblk_wire_control *request)
{
	struct rb_node *node;

	lockdep_assert_held(&rblkt_lock);

	for (node = rblkt_first_past(after); node; node = rb_next(node)) {
		struct rblkt_export *export = rb_entry(node, struct rblkt_export, name_node);

		if (rblkt_listen_covers(&export->settings.listen, &conn->local) &&
		    rblkt_serves_host(export, conn, request->listing.host_id) &&
		    rblkt_authenticate(&export->settings.allow, &export->keys, conn, request) ==
		    RBLK_CONTROL_OK)
			return export;
	}
	return NULL;
}

static int rblkt_export_enlist(struct rblkt_export *export, struct rblk_reason *why)
{
	const struct rblkt_export *other;
	u32 hash;

	lockdep_assert_held(&rblkt_lock);

	/* Zero stands for none, in a lineage. */
	export->instance = cpu_to_le64(get_random_u64() | 1);
	export->nr_departed = 0;
	export->has_state_file = export->settings.id[0];
	if (export->has_state_file)
		strscpy(export->id, export->settings.id, sizeof(export->id));
	else
		snprintf(export->id, sizeof(export->id), "random-%016llx", get_random_u64());

	hash = rblkt_hash(export->id, strlen(export->id));
	hash_for_each_possible(rblkt_ids, other, id_entry, hash)
		if (!strcmp(other->id, export->id))
			return rblk_explain(why, -EEXIST,
					    "the export %s has the same id; if this is another disk, give it another id",
					    rblkt_export_name(other));
	hash_add(rblkt_ids, &export->id_entry, hash);
	return 0;
}

static void rblkt_export_delist(struct rblkt_export *export)
{
	lockdep_assert_held(&rblkt_lock);

	hash_del(&export->id_entry);
	rblkt_record_forget_outdated(&export->record);
	rblkt_sched_leave(export);
}

/* One at a time, so that the hosts of other exports get the lock in between. */
static void rblkt_export_drop_attachments(struct rblkt_export *export)
{
	struct rblkt_attachment *attachment;

	do {
		rblkt_take_lock();
		attachment = list_first_entry_or_null(&export->attachments,
						      struct rblkt_attachment, entry);
		if (attachment)
			rblkt_attachment_destroy(attachment);
		rblkt_drop_lock();
	} while (attachment);
}

static int rblkt_export_create_workers(struct rblkt_export *export, struct rblk_reason *why)
{
	/* Like the workqueue of its replies, and so usually run by the same worker. */
	export->submit_wq = alloc_workqueue("rblk_submit", export->settings.encrypt ?
					    RBLKT_CIPHER_WQ_FLAGS : RBLKT_IO_WQ_FLAGS, 0);
	if (!export->submit_wq)
		return rblk_explain(why, -ENOMEM, "out of memory");
	export->admin_wq = alloc_workqueue("rblk_export", WQ_UNBOUND, 0);
	if (!export->admin_wq) {
		destroy_workqueue(export->submit_wq);
		return rblk_explain(why, -ENOMEM, "out of memory");
	}
	return 0;
}

static void rblkt_export_destroy_workers(struct rblkt_export *export)
{
	destroy_workqueue(export->admin_wq);
	destroy_workqueue(export->submit_wq);
}

static int rblkt_export_open(struct rblkt_export *export, struct rblk_reason *why)
{
	int err = rblkt_disk_open(export, why);

	if (err)
		return err;
	err = rblkt_export_create_workers(export, why);
	if (err)
		goto close_disk;

	rblkt_take_lock();
	err = rblkt_export_enlist(export, why) ?: rblkt_sched_join(export, why) ?:
	      rblkt_index_add(export, why);
	rblkt_drop_lock();
	if (!err)
		return 0;

	rblkt_take_lock();
	rblkt_export_delist(export);
	rblkt_drop_lock();
	rblkt_export_destroy_workers(export);
close_disk:
	rblk_claim_close(&export->disk);
	return err;
}

/* For the worker that has closed the disk. @why says what went wrong, if @err. */
static void rblkt_export_end(struct rblkt_export *export, int err, const struct rblk_reason *why)
{
	/* Early, for an rmmod that follows at once; it waits for this work. */
	module_put(THIS_MODULE);
	rblkt_export_drop_attachments(export);
	rblkt_take_lock();
	rblkt_export_delist(export);
	export->end_err = err;
	export->end_error = *why;
	WRITE_ONCE(export->health, RBLK_HEALTH_UNKNOWN);
	rblkt_export_set_state(export, RBLKT_STOPPED);
	rblkt_drop_lock();
	wake_up_all(&export->changed);
	config_item_put(&export->group.cg_item);
}

static void rblkt_export_start_work(struct work_struct *work)
{
	struct rblkt_export *export = container_of(work, struct rblkt_export, start_work);
	struct rblk_reason why;
	int err;

	err = rblkt_disk_sync(export, &why) ?: rblkt_record_open(export, &why);
	if (err) {
		rblkt_disk_close(export);
		rblkt_export_destroy_workers(export);
		rblkt_export_end(export, err, &why);
		return;
	}

	rblkt_take_lock();
	if (export->state == RBLKT_STARTING) {
		rblkt_export_set_state(export, RBLKT_RUNNING);
		pr_info("%s: exporting %pg%s\n", rblkt_export_name(export), export->disk.bdev,
			export->settings.read_only ? ", read-only" : "");
		rblkt_bans_enforce_on(export);
	}
	rblkt_export_close_if_idle(export);
	wake_up_all(&export->changed);
	rblkt_drop_lock();
}

/* Has a worker finish the start of an open export. If we are killed, that stops it again. */
static int rblkt_export_launch(struct rblkt_export *export, struct rblk_reason *why)
{
	int err = 0;

	__module_get(THIS_MODULE);
	config_item_get(&export->group.cg_item);
	rblkt_take_lock();
	rblkt_export_set_state(export, RBLKT_STARTING);
	rblkt_drop_lock();
	queue_work(rblkt_admin_wq, &export->start_work);
	wait_event_killable(export->changed, READ_ONCE(export->state) != RBLKT_STARTING);

	rblkt_take_lock();
	if (export->state == RBLKT_STARTING) {
		export->suspending = true;
		rblkt_export_set_state(export, RBLKT_STOPPING);
		err = rblk_explain(why, -EINTR,
				   "interrupted while waiting for its disk or its state file");
	} else if (export->state == RBLKT_STOPPED) {
		err = export->end_err;
		*why = export->end_error;
	}
	rblkt_drop_lock();
	return err;
}

static int rblkt_export_start_locked(struct rblkt_export *export,
				     struct rblk_reason *why)
{
	enum rblkt_export_state state = READ_ONCE(export->state);
	int err;

	/* RHEL 8's configfs lets a file that is still open be written after the rmdir. */
	if (export->removed)
		return rblk_explain(why, -ENOENT, "the export has been removed");
	if (state == RBLKT_RUNNING)
		return 0;
	if (state == RBLKT_STOPPING)
		return rblk_explain(why, -EBUSY, "the export is still stopping");
	if (!export->settings.path[0])
		return rblk_explain(why, -EINVAL, "no device is set");
	if (!export->settings.allow.count)
		return rblk_explain(why, -EINVAL, "no host is allowed");

	err = rblkt_settings_check(&export->settings, why) ?: rblkt_roster_load(why) ?:
	      rblkt_ports_open(&export->ports, &export->settings.listen, why) ?:
	      rblkt_export_open(export, why) ?: rblkt_export_launch(export, why);
	if (err)
		rblkt_ports_close(&export->ports);
	return err;
}

int rblkt_export_start(struct rblkt_export *export, struct rblk_reason *why)
{
	int err;

	if (mutex_lock_killable(&export->config_lock))
		return rblk_explain(why, -EINTR, "interrupted");
	err = rblkt_export_start_locked(export, why);
	mutex_unlock(&export->config_lock);
	return err;
}

static void rblkt_export_close_work(struct work_struct *work)
{
	struct rblkt_export *export = container_of(work, struct rblkt_export, close_work);
	int flush_err = rblkt_disk_flush(export);
	u32 flags = flush_err ? 0 : RBLK_STATE_FLUSHED;
	struct rblk_reason why = {};
	int err;

	/* It reads the seal. */
	cancel_delayed_work_sync(&export->record.work);
	cancel_delayed_work_sync(&export->lapse_work);
	rblkt_absences_stop(&export->absences);
	if (rblkt_seal_close(export) && !flush_err)
		flags |= RBLK_STATE_SEALED;
	rblkt_disk_close(export);
	rblkt_export_destroy_workers(export);

	err = rblkt_record_close(export, flags, &why);
	if (err)
		rblkt_seal_remember(export);
	/* That a disk is gone is no news, and its hosts know what they have lost. */
	if (flush_err && !atomic_read(&export->disk_gone))
		err = rblk_explain(&why, -EIO,
				   "its disk failed to flush; recent writes may be lost");
	if (err)
		pr_err("%s: stopped, but %s\n", rblkt_export_name(export), why.text);
	else
		pr_info("%s: stopped\n", rblkt_export_name(export));
	rblkt_export_end(export, err, &why);
}

void rblkt_export_close_if_idle(struct rblkt_export *export)
{
	lockdep_assert_held(&rblkt_lock);

	if (export->state == RBLKT_STOPPING && !export->nr_conns)
		queue_work(rblkt_admin_wq, &export->close_work);
}

static int rblkt_export_begin_stop(struct rblkt_export *export,
				   enum rblkt_stop_mode mode,
				   struct rblk_reason *why)
{
	struct rblkt_attachment *attachment, *next;

	lockdep_assert_held(&rblkt_lock);

	if (export->state == RBLKT_STOPPED)
		export->end_err = 0;
	/* Its hosts may be in the state file for good by now. */
	if (export->state == RBLKT_STOPPING && export->suspending && mode == RBLKT_STOP_FORCE)
		return rblk_explain(why, -EBUSY,
				    "the export is being suspended; to evict its hosts, start it again first");
	if (export->state != RBLKT_RUNNING)
		return 0;

	list_for_each_entry_safe(attachment, next, &export->attachments, entry) {
		if (mode == RBLKT_STOP_FORCE)
			rblkt_attachment_revoke(attachment, "was evicted");
		else if (mode == RBLKT_STOP_REMOVE ||
			 (mode == RBLKT_STOP_SUSPEND && export->has_state_file))
			rblkt_attachment_hang_up(attachment, "the export was suspended");
		else if (!attachment->leaving)
			return rblk_explain(why, -EBUSY, "%s is attached%s", attachment->host,
					    mode != RBLKT_STOP_SUSPEND ? "" :
					    ", and could not resume, since the export has no id");
	}

	export->suspending = mode == RBLKT_STOP_SUSPEND || mode == RBLKT_STOP_REMOVE;
	rblkt_export_set_state(export, RBLKT_STOPPING);
	rblkt_export_close_if_idle(export);
	return 0;
}

/* Waits for the disk to close, for @patience jiffies at most. */
int rblkt_export_stop(struct rblkt_export *export, enum rblkt_stop_mode mode,
		      long patience, struct rblk_reason *why)
{
	int err;

	/* An rmdir cannot fail by now. It gets the lock soon, since no write that waits is left. */
	if (mode == RBLKT_STOP_REMOVE)
		mutex_lock(&export->config_lock);
	else if (mutex_lock_killable(&export->config_lock))
		return rblk_explain(why, -EINTR, "interrupted");
	export->removed |= mode == RBLKT_STOP_REMOVE;
	rblkt_take_lock();
	err = rblkt_export_begin_stop(export, mode, why);
	rblkt_drop_lock();
	if (!err)
		rblkt_ports_close(&export->ports);
	mutex_unlock(&export->config_lock);
	if (err)
		return err;

	if (wait_event_killable_timeout(export->changed,
					READ_ONCE(export->state) != RBLKT_STOPPING,
					patience) <= 0)
		return rblk_explain(why, -EINTR,
				    "interrupted; the export will stop once its disk and its state file have finished their I/O");

	rblkt_take_lock();
	if (export->end_err)
		err = rblk_explain(why, -EIO, "the export has stopped, but %s",
				   export->end_error.text);
	rblkt_drop_lock();
	return err;
}

void rblkt_export_init(struct rblkt_export *export)
{
	mutex_init(&export->config_lock);
	INIT_WORK(&export->start_work, rblkt_export_start_work);
	INIT_DELAYED_WORK(&export->lapse_work, rblkt_lapse_work);
	INIT_WORK(&export->close_work, rblkt_export_close_work);
	rblkt_record_init(&export->record);
	rblkt_absences_init(&export->absences);
	init_waitqueue_head(&export->changed);
	rblkt_flushes_init(&export->flushes);
	INIT_LIST_HEAD(&export->attachments);
	rblkt_listen_default(&export->settings.listen);
	export->settings.lease = RBLK_NO_LEASE;
	export->state = RBLKT_STOPPED;
}
