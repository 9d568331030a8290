// SPDX-License-Identifier: GPL-2.0
/*
 * A host's connection, from its first request to its teardown. There is one
 * way down: whoever wants the connection ended, or finds it broken, fails its
 * QP group.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <crypto/algapi.h>
#include <linux/pagemap.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include <common/acl.h>
#include <compat/compat.h>
#include <core/auth.h>
#include <rblk/fabric.h>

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
#define RBLKT_HOST_HANDSHAKES	64

/* Counted apart, so that strangers cannot crowd out hosts that are allowed. */
static const unsigned int rblkt_max_handshakes[] = {
	[RBLKT_STRANGER]	= 16,
	[RBLKT_EXPECTED]	= 256,
};

/* Those that can still take a queue, under rblkt_lock. */
static LIST_HEAD(rblkt_conns);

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

static void rblkt_conn_drain_work(struct work_struct *work)
{
	struct rblkt_conn *conn = container_of(work, struct rblkt_conn, drain_work);
	unsigned int i;

	for (i = 0; i < RBLK_MAX_QUEUES; i++)
		if (conn->queues[i])
			rblkt_queue_destroy(conn->queues[i]);
	/* A read on this host may have raced with one of its writes. */
	if (READ_ONCE(conn->attachment->leaving) && !conn->attachment->read_only)
		invalidate_inode_pages2(rblk_bdev_mapping(conn->attachment->export->disk.bdev));
	rblkt_take_lock();
	rblkt_attachment_remove_conn(conn);
	rblkt_drop_lock();
	rblkt_conn_free(conn);
}

static void rblkt_conn_end_work(struct work_struct *work)
{
	struct rblkt_conn *conn = container_of(work, struct rblkt_conn, end_work);
	unsigned int noio = memalloc_noio_save();
	unsigned int i;

	/* After this, neither a queue nor an attachment can be added. */
	rblkt_take_lock();
	list_del(&conn->entry);
	if (conn->attachment && conn->group.error == -EBADMSG)
		rblkt_count_damage(conn);
	if (conn->attachment)
		rblkt_attachment_lose_conn(conn);
	else if (conn->group.error != -ECONNRESET)
		pr_notice_ratelimited("dropped %pISc: %s\n", &conn->peer,
				      conn->group.reason.text);
	rblkt_drop_lock();

	rblk_queue_stop(&conn->control);
	cancel_delayed_work_sync(&conn->watchdog);
	for (i = 0; i < RBLK_MAX_QUEUES; i++)
		if (conn->queues[i])
			rblkt_queue_close(conn->queues[i]);
	rblk_queue_close(&conn->control);
	rblk_queue_free(&conn->control);
	rblk_qp_group_release(&conn->group);

	/* Without an attachment it has no I/O queue. */
	if (conn->attachment)
		queue_work(conn->attachment->export->drain_wq, &conn->drain_work);
	else
		rblkt_conn_free(conn);
	memalloc_noio_restore(noio);
}

static void rblkt_conn_failed(struct rblk_qp_group *group)
{
	struct rblkt_conn *conn = container_of(group, struct rblkt_conn, group);

	queue_work(rblkt_end_wq, &conn->end_work);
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

static bool rblkt_room_for_handshake(enum rblkt_welcome welcome,
				     const struct sockaddr_storage *peer)
{
	unsigned int alike = 0, same_host = 0;
	const struct rblkt_conn *conn;

	list_for_each_entry(conn, &rblkt_conns, entry) {
		if (conn->admitted)
			continue;
		alike += conn->welcome == welcome;
		same_host += rblk_same_host(&conn->peer, peer);
	}
	return alike < rblkt_max_handshakes[welcome] && same_host < RBLKT_HOST_HANDSHAKES;
}

static enum rblk_reject_reason rblkt_no_room(const struct sockaddr_storage *peer, const char *why)
{
	pr_notice_ratelimited("rejected %pISc: %s\n", peer, why);
	return RBLK_REJECT_NO_RESOURCES;
}

static enum rblk_reject_reason
rblkt_accept_control(const struct rblk_connect_request *request)
{
	const struct rdma_addr *addresses = &request->cm_id->route.addr;
	enum rblkt_welcome welcome;
	struct rblkt_conn *conn;

	welcome = rblkt_exports_welcome(&addresses->src_addr, &addresses->dst_addr);
	if (welcome == RBLKT_NOT_LISTENING)
		return RBLK_REJECT_NOT_LISTENING;
	if (!rblkt_room_for_handshake(welcome, &addresses->dst_addr))
		return rblkt_no_room(&addresses->dst_addr, "too many handshakes are under way");
	conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	if (!conn)
		return rblkt_no_room(&addresses->dst_addr, "out of memory");

	conn->welcome = welcome;
	conn->local = addresses->src_addr;
	conn->peer = addresses->dst_addr;
	get_random_bytes(&conn->id, sizeof(conn->id));
	get_random_bytes(conn->proof, sizeof(conn->proof));
	INIT_WORK(&conn->end_work, rblkt_conn_end_work);
	INIT_WORK(&conn->drain_work, rblkt_conn_drain_work);
	INIT_DELAYED_WORK(&conn->watchdog, rblkt_watchdog);
	rblk_qp_group_init(&conn->group, rblkt_conn_failed);
	/* Unbound, so that a CPU full of I/O does not delay a heartbeat. */
	rblk_control_init(&conn->control, &conn->group, &rblkt_control_ops,
			  IB_POLL_UNBOUND_WORKQUEUE);

	conn->control_charge = sizeof(*conn) + rblk_queue_footprint(&conn->control.config);
	if (!rblkt_memory_charge(conn->control_charge, welcome == RBLKT_EXPECTED ?
				 RBLKT_FOR_RESUMING : RBLKT_FOR_NEWCOMER)) {
		kfree(conn);
		return rblkt_no_room(&addresses->dst_addr, "the target is at memory_mib");
	}

	list_add_tail(&conn->entry, &rblkt_conns);
	rblkt_conn_watch(conn, RBLKT_HANDSHAKE_MS);
	rblk_queue_accept(&conn->control, request);
	return 0;
}

static struct rblkt_conn *rblkt_conn_find(const struct rblk_wire_connect *wire)
{
	u8 proof[RBLK_PROOF_SIZE];
	struct rblkt_conn *conn;

	list_for_each_entry(conn, &rblkt_conns, entry) {
		if (conn->id != wire->epoch || !conn->admitted ||
		    rblk_qp_group_error(&conn->group))
			continue;
		rblk_queue_proof(conn->key, &conn->greeting, wire->index, conn->proof, proof);
		return crypto_memneq(proof, wire->proof, sizeof(proof)) ? NULL : conn;
	}
	return NULL;
}

static enum rblk_reject_reason
rblkt_accept_io(const struct rblk_connect_request *request)
{
	struct rblkt_conn *conn = rblkt_conn_find(&request->wire);
	u16 index = le16_to_cpu(request->wire.index);
	struct rblkt_queue *queue;

	if (!conn)
		return RBLK_REJECT_NO_EPOCH;
	if (index >= conn->params.limits.queues || conn->queues[index])
		return RBLK_REJECT_MALFORMED;

	queue = rblkt_queue_create(conn);
	if (!queue)
		return rblkt_no_room(&conn->peer, "out of memory");
	/* Pairs with rblkt_idle_queues(). */
	smp_store_release(&conn->queues[index], queue);
	rblkt_queue_accept(queue, request);
	if (++conn->nr_queues == conn->params.limits.queues &&
	    !rblk_qp_group_error(&conn->group))
		rblkt_attachment_establish(conn);
	return 0;
}

enum rblk_reject_reason rblkt_connect_request(struct rblk_connect_request *request)
{
	enum rblk_reject_reason reason;

	rblkt_take_lock();
	if (le16_to_cpu(request->wire.kind) == RBLK_QUEUE_CONTROL)
		reason = rblkt_accept_control(request);
	else
		reason = rblkt_accept_io(request);
	rblkt_drop_lock();
	return reason;
}

void rblkt_conn_end_all(void)
{
	struct rblkt_conn *conn;

	rblkt_take_lock();
	list_for_each_entry(conn, &rblkt_conns, entry)
		rblk_qp_group_fail(&conn->group, -ESHUTDOWN,
				   "the module is unloading");
	rblkt_forget_revoked(0);
	rblkt_drop_lock();
}
