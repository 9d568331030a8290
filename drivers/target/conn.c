// SPDX-License-Identifier: GPL-2.0
/*
 * A host's connection, and its teardown. There is one way down: whoever wants
 * the connection ended, or finds it broken, fails its QP group.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/pagemap.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include <compat/bdev.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "accept.h"
#include "attachment.h"
#include "conn.h"
#include "control.h"
#include "export.h"
#include "locks.h"
#include "main.h"
#include "memory.h"
#include "queue.h"

/* Time enough for a revoked host's next heartbeat to be told so. */
#define RBLKT_DISMISSAL_MS	1500U
#define RBLKT_TICKS_PER_SILENCE	10
/* A host whose heartbeats arrive is never silent for more. */
#define RBLKT_TICKS_PER_BEAT	2

static void rblkt_conn_free(struct rblkt_conn *conn)
{
	rblkt_memory_uncharge(conn->control_charge);
	rblk_key_put(conn->key);
	kfree_sensitive(conn);
}

void rblkt_count_damage(struct rblkt_conn *conn)
{
	atomic64_inc(&conn->attachment->checksum_errors);
	pr_warn_ratelimited("%s: a checksum from %pISc did not match\n",
			    rblkt_export_name(conn->attachment->export), &conn->peer);
}

static void rblkt_count_forgery(struct rblkt_conn *conn)
{
	atomic64_inc(&conn->attachment->auth_errors);
	pr_warn_ratelimited("%s: dropped %pISc: %s\n", rblkt_export_name(conn->attachment->export),
			    &conn->peer, conn->group.reason.text);
}

static void rblkt_conn_finish(struct rblkt_conn *conn)
{
	rblkt_take_lock();
	rblkt_attachment_remove_conn(conn);
	rblkt_drop_lock();
	rblkt_conn_free(conn);
}

/* A read on this host may have raced with one of its writes. */
static void rblkt_conn_uncache_work(struct work_struct *work)
{
	struct rblkt_conn *conn = container_of(work, struct rblkt_conn, uncache_work);

	invalidate_inode_pages2(rblk_bdev_mapping(conn->attachment->export->disk.bdev));
	rblkt_conn_finish(conn);
}

static void rblkt_step_queues(struct rblkt_conn *conn, void (*step)(struct rblkt_queue *queue))
{
	unsigned int i;

	for (i = 0; i < RBLK_MAX_QUEUES; i++)
		if (conn->queues[i])
			step(conn->queues[i]);
}

/* For each of end_work and settle_work, as the last that it does. */
static void rblkt_conn_put(struct rblkt_conn *conn)
{
	const struct rblkt_attachment *attachment = conn->attachment;

	if (!refcount_dec_and_test(&conn->enders))
		return;
	rblkt_step_queues(conn, rblkt_queue_destroy);
	/* That can keep a CPU busy for long, which the I/O of all exports would wait for here. */
	if (READ_ONCE(attachment->leaving) && !attachment->read_only)
		queue_work(attachment->export->admin_wq, &conn->uncache_work);
	else
		rblkt_conn_finish(conn);
}

/* Beside end_work, so that a fence waits for the disk and never for the adapter. */
static void rblkt_conn_settle_work(struct work_struct *work)
{
	struct rblkt_conn *conn = container_of(work, struct rblkt_conn, settle_work);

	rblkt_step_queues(conn, rblkt_queue_settle);
	rblkt_take_lock();
	conn->settled = true;
	rblkt_drop_lock();
	rblkt_conn_put(conn);
}

static void rblkt_conn_end_work(struct work_struct *work)
{
	struct rblkt_conn *conn = container_of(work, struct rblkt_conn, end_work);
	unsigned int noio = memalloc_noio_save();

	rblkt_accept_stop(conn);
	rblkt_take_lock();
	if (conn->attachment && conn->group.error == -EBADMSG)
		rblkt_count_damage(conn);
	if (conn->attachment && conn->group.error == -EILSEQ)
		rblkt_count_forgery(conn);
	if (conn->attachment)
		rblkt_attachment_lose_conn(conn);
	else if (conn->group.error != -ECONNRESET)
		pr_notice_ratelimited("dropped %pISc: %s\n", &conn->peer,
				      conn->group.reason.text);
	rblkt_drop_lock();

	/* Only a connection that was admitted has I/O queues. */
	if (conn->admitted) {
		rblkt_step_queues(conn, rblkt_queue_halt);
		refcount_set(&conn->enders, 2);
		queue_work(conn->attachment->export->submit_wq, &conn->settle_work);
	}

	rblk_queue_stop(&conn->control);
	cancel_delayed_work_sync(&conn->watchdog);
	rblkt_step_queues(conn, rblkt_queue_close);
	rblk_queue_close(&conn->control);
	rblk_queue_free(&conn->control);
	rblk_qp_group_release(&conn->group);

	if (conn->admitted) {
		rblkt_take_lock();
		rblkt_count_dead_loans(conn);
		rblkt_drop_lock();
		rblkt_conn_put(conn);
	} else if (conn->attachment) {
		rblkt_conn_finish(conn);
	} else {
		rblkt_conn_free(conn);
	}
	memalloc_noio_restore(noio);
}

static void rblkt_conn_failed(struct rblk_qp_group *group)
{
	struct rblkt_conn *conn = container_of(group, struct rblkt_conn, group);

	queue_work(rblkt_end_wq, &conn->end_work);
}

/* Under rblkt_lock. One whose cable was pulled a moment ago still seems to. */
bool rblkt_conn_works(const struct rblkt_conn *conn)
{
	return conn->complete && !rblk_qp_group_error(&conn->group) &&
	       atomic_read(&conn->silent_ticks) <= RBLKT_TICKS_PER_BEAT;
}

static void rblkt_schedule_tick(struct rblkt_conn *conn)
{
	mod_delayed_work(rblkt_io_wq, &conn->watchdog,
			 msecs_to_jiffies(READ_ONCE(conn->silence_ms) /
					  RBLKT_TICKS_PER_SILENCE));
}

/* Counts ticks, not time, so a pause of this host is not taken for silence. */
static void rblkt_watchdog(struct work_struct *work)
{
	struct rblkt_conn *conn =
		container_of(work, struct rblkt_conn, watchdog.work);

	if (atomic_inc_return(&conn->silent_ticks) <= RBLKT_TICKS_PER_SILENCE)
		rblkt_schedule_tick(conn);
	else
		rblk_qp_group_fail(&conn->group, -ETIMEDOUT, "%s for %u ms",
				   READ_ONCE(conn->admitted) ? "silent" :
				   "stuck in the handshake",
				   READ_ONCE(conn->silence_ms));
}

/* Ends the connection after @silence_ms without a reset of silent_ticks. */
void rblkt_conn_watch(struct rblkt_conn *conn, unsigned int silence_ms)
{
	WRITE_ONCE(conn->silence_ms, silence_ms);
	atomic_set(&conn->silent_ticks, 0);
	rblkt_schedule_tick(conn);
}

/* Ends the connection of a revoked attachment, if its host does not do so first. */
void rblkt_conn_dismiss(struct rblkt_conn *conn)
{
	lockdep_assert_held(&rblkt_lock);

	/* Or end_work may have cancelled the watchdog for good. */
	if (!rblk_qp_group_error(&conn->group))
		rblkt_conn_watch(conn, min(conn->silence_ms, RBLKT_DISMISSAL_MS));
}

/* Until its QP group can fail, kfree() undoes this. */
struct rblkt_conn *rblkt_conn_alloc(const struct sockaddr_storage *local,
				    const struct sockaddr_storage *peer)
{
	struct rblkt_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);

	if (!conn)
		return NULL;
	conn->local = *local;
	conn->peer = *peer;
	get_random_bytes(&conn->id, sizeof(conn->id));
	get_random_bytes(conn->proof, sizeof(conn->proof));
	INIT_WORK(&conn->end_work, rblkt_conn_end_work);
	INIT_WORK(&conn->settle_work, rblkt_conn_settle_work);
	INIT_WORK(&conn->uncache_work, rblkt_conn_uncache_work);
	INIT_DELAYED_WORK(&conn->watchdog, rblkt_watchdog);
	rblk_qp_group_init(&conn->group, rblkt_conn_failed);
	/* Unbound, so that a CPU full of I/O does not delay a heartbeat. */
	rblk_control_init(&conn->control, &conn->group, &rblkt_control_ops,
			  IB_POLL_UNBOUND_WORKQUEUE);
	return conn;
}
