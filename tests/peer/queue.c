// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <netdb.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "queue.h"

#define CQ_SIZE		4096

/* In a wr_id, beside the queue's address: a failed completion has no opcode. */
#define IS_RECEIVE	1UL

/* rxe reports an invalidation with the kernel's bit, which here has another name. */
#define WC_INVALIDATED	(IBV_WC_WITH_INV | IBV_WC_IP_CSUM_OK)

struct buffers buffers;
struct queue *queues;

static struct rdma_event_channel *events;
static struct ibv_cq *cq;
static struct ibv_mr *shared;	/* covers the buffers */

long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static struct queue *add_queue(struct rdma_cm_id *id)
{
	struct queue *queue = calloc(1, sizeof(*queue));

	if (!queue)
		err(1, "cannot allocate a queue");
	queue->id = id;
	queue->next = queues;
	queues = queue;
	id->context = queue;
	return queue;
}

static enum queue_state state_after(enum queue_state before, enum rdma_cm_event_type event)
{
	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return QUEUE_RESOLVED;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return QUEUE_ROUTED;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return QUEUE_REQUESTED;
	case RDMA_CM_EVENT_ESTABLISHED:
		return QUEUE_CONNECTED;
	case RDMA_CM_EVENT_REJECTED:
		/* An end that has not yet seen the RTU can hang up only by a reject. */
		return before == QUEUE_CONNECTED ? QUEUE_ENDED : QUEUE_REJECTED;
	default:
		return QUEUE_ENDED;
	}
}

static void note_event(void)
{
	struct rdma_cm_event *event;
	struct queue *queue;

	if (rdma_get_cm_event(events, &event))
		err(1, "cannot get an event");
	queue = event->id->context;
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		queue = add_queue(event->id);
		queue->service = event->listen_id->context;
	}
	if (event->param.conn.private_data)
		memcpy(&queue->theirs, event->param.conn.private_data,
		       MIN(sizeof(queue->theirs), event->param.conn.private_data_len));
	if (queue->state < QUEUE_REJECTED) {
		queue->state = state_after(queue->state, event->event);
		queue->changed_ms = now_ms();
	}
	if (event->event == RDMA_CM_EVENT_DISCONNECTED)
		rdma_disconnect(queue->id);
	rdma_ack_cm_event(event);
}

static void note_completion(const struct ibv_wc *wc)
{
	struct queue *queue = (struct queue *)(uintptr_t)(wc->wr_id & ~IS_RECEIVE);
	struct receive *receive = &queue->receives[queue->nr_received % QUEUE_DEPTH];

	if (!queue->error && wc->status != IBV_WC_WR_FLUSH_ERR)
		queue->error = wc->status;
	if (!(wc->wr_id & IS_RECEIVE)) {
		queue->sending--;
	} else if (!wc->status) {
		receive->length = wc->byte_len;
		receive->invalidated_rkey = wc->wc_flags & WC_INVALIDATED ?
					    wc->invalidated_rkey : 0;
		queue->nr_received++;
	}
}

static void note_completions(void)
{
	struct ibv_wc wc;
	void *context;

	if (ibv_get_cq_event(cq->channel, &cq, &context) || ibv_req_notify_cq(cq, 0))
		err(1, "cannot get a completion event");
	ibv_ack_cq_events(cq, 1);
	while (ibv_poll_cq(cq, 1, &wc) == 1)
		note_completion(&wc);
}

bool queues_wait(long deadline_ms)
{
	struct pollfd fds[] = {
		{ .fd = cq ? cq->channel->fd : -1, .events = POLLIN },
		{ .fd = events->fd, .events = POLLIN },
	};
	long left_ms = deadline_ms - now_ms();

	if (poll(fds, 2, MAX(left_ms, 0)) <= 0)
		return false;
	if (cq && fds[0].revents)
		note_completions();
	if (fds[1].revents)
		note_event();
	return true;
}

static void await_change(struct queue *queue)
{
	long deadline_ms = now_ms() + PATIENCE_MS;
	enum queue_state before = queue->state;

	while (queue->state == before)
		if (!queues_wait(deadline_ms))
			errx(1, "nothing answers");
}

static struct rdma_cm_id *create_id(void *context)
{
	struct rdma_cm_id *id;

	if (!events)
		events = rdma_create_event_channel();
	if (!events || rdma_create_id(events, &id, context, RDMA_PS_TCP))
		err(1, "cannot use rdma_cm");
	return id;
}

static struct sockaddr *parse_address(struct sockaddr_storage *address, const char *host, int port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
	char service[NI_MAXSERV];
	struct addrinfo *found;

	if (!host)
		return NULL;
	snprintf(service, sizeof(service), "%d", port);
	if (getaddrinfo(host, service, &hints, &found))
		errx(2, "'%s' is not an address", host);
	memcpy(address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return (struct sockaddr *)address;
}

static void open_adapter(struct ibv_context *adapter)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(adapter);
	struct ibv_pd *pd = ibv_alloc_pd(adapter);

	if (!channel || !pd)
		err(1, "cannot open the adapter");
	cq = ibv_create_cq(adapter, CQ_SIZE, NULL, channel, 0);
	shared = ibv_reg_mr(pd, &buffers, sizeof(buffers),
			    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	if (!cq || !shared || ibv_req_notify_cq(cq, 0))
		err(1, "cannot make a CQ and a memory region");
}

static void post_receive(struct queue *queue, struct receive *receive)
{
	if (rdma_post_recv(queue->id, (void *)((uintptr_t)queue | IS_RECEIVE), receive->bytes,
			   sizeof(receive->bytes), queue->region))
		err(1, "cannot post a receive");
}

static void create_pair(struct queue *queue)
{
	struct ibv_qp_init_attr attributes = {
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
		.cap = {
			.max_send_wr = MAX_SENDS,
			.max_recv_wr = QUEUE_DEPTH,
			.max_send_sge = 1,
			.max_recv_sge = 1,
		},
	};

	if (!shared)
		open_adapter(queue->id->verbs);
	attributes.send_cq = cq;
	attributes.recv_cq = cq;
	queue->region = ibv_reg_mr(shared->pd, queue->receives, sizeof(queue->receives),
				   IBV_ACCESS_LOCAL_WRITE);
	if (!queue->region || rdma_create_qp(queue->id, shared->pd, &attributes))
		err(1, "cannot create a queue pair");
	for (int i = 0; i < QUEUE_DEPTH; i++)
		post_receive(queue, &queue->receives[i]);
}

struct queue *queue_create(const char *source, const char *host)
{
	struct queue *queue = add_queue(create_id(NULL));
	struct sockaddr_storage from, to;

	if (rdma_resolve_addr(queue->id, parse_address(&from, source, 0),
			      parse_address(&to, host, RBLK_DEFAULT_PORT), PATIENCE_MS))
		err(1, "cannot resolve %s", host);
	await_change(queue);
	if (rdma_resolve_route(queue->id, PATIENCE_MS))
		err(1, "cannot find a route to %s", host);
	await_change(queue);
	create_pair(queue);
	return queue;
}

void queue_connect(struct queue *queue, const struct rblk_wire_connect *request, int max_reads)
{
	struct rdma_conn_param parameters = {
		.private_data = request,
		.private_data_len = sizeof(*request),
		.responder_resources = max_reads,
		.retry_count = 7,
	};

	if (rdma_connect(queue->id, &parameters))
		err(1, "cannot connect");
	await_change(queue);
}

void queue_listen(const char *host, int port, void *service)
{
	struct rdma_cm_id *id = create_id(service);
	struct sockaddr_storage address;

	if (rdma_bind_addr(id, parse_address(&address, host, port)) || rdma_listen(id, 0))
		err(1, "cannot listen on port %d of %s", port, host);
}

void queue_accept(struct queue *queue, const struct rblk_wire_accept *accept)
{
	struct rdma_conn_param parameters = {
		.private_data = accept,
		.private_data_len = sizeof(*accept),
		.initiator_depth = RDMA_MAX_INIT_DEPTH,
	};

	create_pair(queue);
	/* The initiator may have given up already. */
	if (rdma_accept(queue->id, &parameters))
		queue->state = QUEUE_ENDED;
}

void queue_close(struct queue *queue)
{
	if (!queue || !queue->id)
		return;
	if (queue->id->qp) {
		rdma_disconnect(queue->id);
		rdma_destroy_qp(queue->id);
		ibv_dereg_mr(queue->region);
	}
	rdma_destroy_id(queue->id);
	queue->id = NULL;
	queue->state = QUEUE_ENDED;
}

/* Failure is only noted: an end that hangs up on a bad message may not acknowledge it. */
static bool post_and_wait(struct queue *queue, struct ibv_send_wr *wr, unsigned int count)
{
	long deadline_ms = now_ms() + PATIENCE_MS;
	struct ibv_send_wr *refused;
	unsigned int length = 0;

	for (struct ibv_send_wr *link = wr; link; link = link->next, length++)
		link->wr_id = (uintptr_t)queue;
	while (count-- && !ibv_post_send(queue->id->qp, wr, &refused))
		queue->sending += length;
	while (queue->sending && !queue->error && queue->state < QUEUE_REJECTED)
		if (!queues_wait(deadline_ms))
			queue->error = IBV_WC_RESP_TIMEOUT_ERR;
	return !queue->error && queue->state < QUEUE_REJECTED;
}

void queue_send(struct queue *queue, size_t length, __u32 invalidate, unsigned int count)
{
	struct ibv_sge piece = { (uintptr_t)buffers.message, length, shared->lkey };
	struct ibv_send_wr wr = {
		.opcode = invalidate ? IBV_WR_SEND_WITH_INV : IBV_WR_SEND,
		.sg_list = &piece,
		.num_sge = !!length,
		.invalidate_rkey = invalidate,
	};

	post_and_wait(queue, &wr, count);
}

void queue_send_swapped(struct queue *queue, size_t length)
{
	struct ibv_sge pieces[] = {
		{ (uintptr_t)buffers.message + length, length, shared->lkey },
		{ (uintptr_t)buffers.message, length, shared->lkey },
	};
	struct ibv_send_wr chain[] = {
		{ .opcode = IBV_WR_SEND, .sg_list = &pieces[0], .num_sge = 1, .next = &chain[1] },
		{ .opcode = IBV_WR_SEND, .sg_list = &pieces[1], .num_sge = 1 },
	};

	post_and_wait(queue, chain, 1);
}

bool queue_take(struct queue *queue, struct receive *receive)
{
	struct receive *oldest = &queue->receives[queue->nr_taken % QUEUE_DEPTH];

	if (queue->nr_taken == queue->nr_received)
		return false;
	queue->nr_taken++;
	*receive = *oldest;
	post_receive(queue, oldest);
	return true;
}

bool queue_transfer(struct queue *queue, enum ibv_wr_opcode opcode, __u32 key, __u64 address,
		    size_t length)
{
	struct ibv_sge piece = { (uintptr_t)buffers.data, length, shared->lkey };
	struct ibv_send_wr wr = {
		.opcode = opcode,
		.sg_list = &piece,
		.num_sge = 1,
		.wr.rdma = { .remote_addr = address, .rkey = key },
	};

	return post_and_wait(queue, &wr, 1);
}

/* In user space, only a type 2 window has a key that a peer can invalidate. */
struct ibv_mw *queue_expose(struct queue *queue, size_t length, unsigned int access)
{
	struct ibv_mw *window = ibv_alloc_mw(shared->pd, IBV_MW_TYPE_2);
	struct ibv_send_wr wr = { .opcode = IBV_WR_BIND_MW };

	if (!window)
		err(1, "cannot allocate a memory window");
	wr.bind_mw.mw = window;
	wr.bind_mw.rkey = ibv_inc_rkey(window->rkey);
	wr.bind_mw.bind_info = (struct ibv_mw_bind_info) {
		.mr = shared,
		.addr = (uintptr_t)buffers.data,
		.length = length,
		.mw_access_flags = access,
	};
	if (!post_and_wait(queue, &wr, 1))
		errx(1, "cannot bind a memory window");
	window->rkey = wr.bind_mw.rkey;
	return window;
}
