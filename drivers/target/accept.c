// SPDX-License-Identifier: GPL-2.0
/*
 * Requests to connect. rdma_cm passes on a listener's requests one at a time, so its
 * handler only judges them. Each connection's own worker then builds the queues, with
 * no lock held.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <crypto/algapi.h>
#include <linux/hashtable.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include <common/acl.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "accept.h"
#include "attachment.h"
#include "conn.h"
#include "locks.h"
#include "main.h"
#include "memory.h"
#include "queue.h"
#include "welcome.h"

#define RBLKT_HOST_HANDSHAKES	64

/* Counted apart, so that strangers cannot crowd out hosts that are allowed. */
static const unsigned int rblkt_max_handshakes[] = {
	[RBLKT_STRANGER]	= 16,
	[RBLKT_EXPECTED]	= 256,
};

/* A request that awaits its queue. Under rblkt_lock; freed by whoever takes it off the list. */
struct rblkt_arrival {
	struct list_head entry;
	struct rblk_connect_request request;
};

/* Under rblkt_lock. A connection is in the first until it is admitted, then in the second. */
static HLIST_HEAD(rblkt_handshakes);
static DEFINE_HASHTABLE(rblkt_admitted, RBLKT_HASH_BITS);

static enum rblk_reject_reason rblkt_no_room(const struct sockaddr_storage *peer, const char *why)
{
	pr_notice_ratelimited("rejected %pISc: %s\n", peer, why);
	return RBLK_REJECT_NO_RESOURCES;
}

static void rblkt_build_io_queue(struct rblkt_conn *conn,
				 const struct rblk_connect_request *request)
{
	u16 index = le16_to_cpu(request->wire.index);
	struct rblkt_queue *queue = rblkt_queue_create(conn, index);

	if (!queue) {
		clear_bit(index, conn->queues_asked);
		rblk_request_reject(request, rblkt_no_room(&conn->peer, "out of memory"));
		return;
	}
	/* Pairs with rblkt_idle_queues(). */
	smp_store_release(&conn->queues[index], queue);
	rblkt_queue_accept(queue, request);

	/* Even if it has failed since, for its host may have a disk by now. */
	if (conn->group.nr_accepted > conn->params.limits.queues) {
		rblkt_take_lock();
		rblkt_attachment_establish(conn);
		rblkt_drop_lock();
	}
}

static void rblkt_answer_arrivals(struct rblkt_conn *conn)
{
	struct rblkt_arrival *arrival, *next;
	LIST_HEAD(arrivals);

	rblkt_take_lock();
	list_splice_init(&conn->arrivals, &arrivals);
	rblkt_drop_lock();

	list_for_each_entry_safe(arrival, next, &arrivals, entry) {
		const struct rblk_connect_request *request = &arrival->request;

		if (rblk_qp_group_error(&conn->group))
			rblk_request_reject(request, RBLK_REJECT_NO_EPOCH);
		else if (le16_to_cpu(request->wire.kind) == RBLK_QUEUE_CONTROL)
			rblk_queue_accept(&conn->control, request);
		else
			rblkt_build_io_queue(conn, request);
		kfree(arrival);
	}
}

static void rblkt_accept_work(struct work_struct *work)
{
	unsigned int noio = memalloc_noio_save();

	rblkt_answer_arrivals(container_of(work, struct rblkt_conn, accept_work));
	memalloc_noio_restore(noio);
}

/* The caps keep this list short, however many hosts are attached. */
static bool rblkt_room_for_handshake(enum rblkt_welcome welcome,
				     const struct sockaddr_storage *peer)
{
	unsigned int alike = 0, same_host = 0;
	const struct rblkt_conn *conn;

	hlist_for_each_entry(conn, &rblkt_handshakes, entry) {
		alike += conn->welcome == welcome;
		same_host += rblk_same_host(&conn->peer, peer);
	}
	return alike < rblkt_max_handshakes[welcome] && same_host < RBLKT_HOST_HANDSHAKES;
}

static void rblkt_answer_soon(struct rblkt_conn *conn, struct rblkt_arrival *arrival)
{
	rblk_request_keep(&arrival->request, &conn->group);
	list_add_tail(&arrival->entry, &conn->arrivals);
	queue_work(rblkt_accept_wq, &conn->accept_work);
}

static enum rblk_reject_reason rblkt_take_control(struct rblkt_arrival *arrival)
{
	const struct rdma_addr *addresses = &arrival->request.cm_id->route.addr;
	enum rblkt_welcome welcome;
	struct rblkt_conn *conn;

	welcome = rblkt_welcome(&addresses->src_addr, &addresses->dst_addr);
	if (welcome == RBLKT_NOT_LISTENING)
		return RBLK_REJECT_NOT_LISTENING;
	if (!rblkt_room_for_handshake(welcome, &addresses->dst_addr))
		return rblkt_no_room(&addresses->dst_addr, "too many handshakes are under way");
	conn = rblkt_conn_alloc(&addresses->src_addr, &addresses->dst_addr);
	if (!conn)
		return rblkt_no_room(&addresses->dst_addr, "out of memory");

	conn->control_charge = sizeof(*conn) + rblk_queue_footprint(&conn->control.config);
	if (!rblkt_memory_charge(conn->control_charge, welcome == RBLKT_EXPECTED ?
				 RBLKT_FOR_RESUMING : RBLKT_FOR_NEWCOMER)) {
		kfree(conn);
		return rblkt_no_room(&addresses->dst_addr, "the target is at memory_mib");
	}

	conn->welcome = welcome;
	INIT_LIST_HEAD(&conn->arrivals);
	INIT_WORK(&conn->accept_work, rblkt_accept_work);
	hlist_add_head(&conn->entry, &rblkt_handshakes);
	rblkt_conn_watch(conn, RBLKT_HANDSHAKE_MS);
	rblkt_answer_soon(conn, arrival);
	return 0;
}

static struct rblkt_conn *rblkt_conn_find(const struct rblk_wire_connect *wire)
{
	u8 proof[RBLK_PROOF_SIZE];
	struct rblkt_conn *conn;

	hash_for_each_possible(rblkt_admitted, conn, entry, le64_to_cpu(wire->epoch)) {
		if (conn->id != wire->epoch || rblk_qp_group_error(&conn->group))
			continue;
		rblk_queue_proof(conn->key, &conn->greeting, wire->index, conn->proof, proof);
		return crypto_memneq(proof, wire->proof, sizeof(proof)) ? NULL : conn;
	}
	return NULL;
}

static enum rblk_reject_reason rblkt_take_io(struct rblkt_arrival *arrival)
{
	struct rblkt_conn *conn = rblkt_conn_find(&arrival->request.wire);
	u16 index = le16_to_cpu(arrival->request.wire.index);

	if (!conn)
		return RBLK_REJECT_NO_EPOCH;
	if (index >= conn->params.limits.queues || test_and_set_bit(index, conn->queues_asked))
		return RBLK_REJECT_MALFORMED;
	rblkt_answer_soon(conn, arrival);
	return 0;
}

enum rblk_reject_reason rblkt_connect_request(struct rblk_connect_request *request)
{
	struct rblkt_arrival *arrival = kmalloc(sizeof(*arrival), GFP_NOIO);
	enum rblk_reject_reason reason;

	if (!arrival)
		return rblkt_no_room(&request->cm_id->route.addr.dst_addr, "out of memory");
	arrival->request = *request;

	rblkt_take_lock();
	if (le16_to_cpu(request->wire.kind) == RBLK_QUEUE_CONTROL)
		reason = rblkt_take_control(arrival);
	else
		reason = rblkt_take_io(arrival);
	rblkt_drop_lock();
	if (reason)
		kfree(arrival);
	return reason;
}

/* For a connection that has just been admitted. */
void rblkt_accept_io_queues(struct rblkt_conn *conn)
{
	lockdep_assert_held(&rblkt_lock);

	hlist_del(&conn->entry);
	hash_add(rblkt_admitted, &conn->entry, le64_to_cpu(conn->id));
}

/* For a connection that has failed. Afterwards it gets neither a queue nor an attachment. */
void rblkt_accept_stop(struct rblkt_conn *conn)
{
	rblkt_take_lock();
	hlist_del(&conn->entry);
	rblkt_drop_lock();
	cancel_work_sync(&conn->accept_work);
	rblkt_answer_arrivals(conn);
}

/* Whether its host has an older connection that works. So a host's last is never spare. */
static bool rblkt_conn_is_spare(const struct rblkt_conn *conn)
{
	const struct rblkt_conn *older;

	if (rblk_qp_group_error(&conn->group))
		return false;
	list_for_each_entry(older, &conn->attachment->conns, attachment_entry) {
		if (older == conn)
			break;
		if (rblkt_conn_works(older))
			return true;
	}
	return false;
}

/* In bytes, what rblkt_end_spare_conns() could free. */
size_t rblkt_spare_charge(void)
{
	const struct rblkt_conn *conn;
	size_t bytes = 0;
	int bucket;

	lockdep_assert_held(&rblkt_lock);

	hash_for_each(rblkt_admitted, bucket, conn, entry)
		if (rblkt_conn_is_spare(conn))
			bytes += conn->control_charge + conn->queues_charge;
	return bytes;
}

/* Until those ended have been charged @bytes, or there are no more. */
void rblkt_end_spare_conns(size_t bytes)
{
	struct rblkt_conn *conn;
	size_t freed = 0;
	int bucket;

	lockdep_assert_held(&rblkt_lock);

	hash_for_each(rblkt_admitted, bucket, conn, entry) {
		if (freed >= bytes)
			return;
		if (!rblkt_conn_is_spare(conn))
			continue;
		freed += conn->control_charge + conn->queues_charge;
		rblk_qp_group_fail(&conn->group, -ENOBUFS,
				   "a host with no path needs its share of memory_mib");
	}
}

void rblkt_end_handshakes(void)
{
	struct rblkt_conn *conn;

	lockdep_assert_held(&rblkt_lock);

	hlist_for_each_entry(conn, &rblkt_handshakes, entry)
		rblk_qp_group_fail(&conn->group, -ESHUTDOWN, "the module is unloading");
}
