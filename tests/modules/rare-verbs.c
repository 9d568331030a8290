// SPDX-License-Identifier: GPL-2.0
/*
 * Asks of an adapter what rblk asks only after a race or a failure. Loading the module
 * connects two queue pairs at address=, runs trial=, and leaves a sentence in the
 * parameter "outcome". The owner of the key stands for a node, and its peer for a target.
 *
 * It is built on users' hosts too, so it keeps to calls that all their kernels have.
 */
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#define DEPTH		256U
#define PATIENCE_MS	10000
#define PATIENCE	msecs_to_jiffies(PATIENCE_MS)
/* Only a key's low byte changes. */
#define KEY_PERIOD	256U
#define NR_USES		300U

/* A buffer has the data, and then the message. */
#define BUFFER_SIZE	SZ_4K
#define DATA_SIZE	SZ_2K
#define MESSAGE_SIZE	16

/* What has completed on one work queue. Only its handler writes it. */
struct tally {
	struct ib_cqe cqe;
	unsigned int nr_completed;
	unsigned int nr_flushed;
	unsigned int nr_invalidations;
	enum ib_wc_status status;	/* of the latest */
	u32 invalidated;		/* by the latest, or 0 */
};

/* end_destroy() frees what it points to. */
struct end {
	struct rdma_cm_id *id;
	unsigned long events;		/* a bit for each that rdma_cm has reported */
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_mr *mr;
	u8 *buffer;
	struct scatterlist sg;
	bool mapped;
	struct tally sends, receives;
	unsigned int nr_sends, nr_receives;	/* posted */
};

enum invalidator {
	BY_PEER		= BIT(0),
	BY_OWNER	= BIT(1),
};

static char *address = "", *trial = "", outcome[256];
module_param(address, charp, 0444);
module_param(trial, charp, 0444);
module_param_string(outcome, outcome, sizeof(outcome), 0444);

static struct end owner, peer;
static struct rdma_cm_id *listener;
static DECLARE_WAIT_QUEUE_HEAD(progress);

/* Sets the outcome, and is an error to return. */
#define failure(fmt, ...) \
	({ snprintf(outcome, sizeof(outcome), "failed: " fmt, ##__VA_ARGS__); -EIO; })

static void count_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	struct tally *tally = container_of(wc->wr_cqe, struct tally, cqe);
	bool invalidates = !wc->status && wc->wc_flags & IB_WC_WITH_INVALIDATE;

	tally->status = wc->status;
	tally->invalidated = invalidates ? wc->ex.invalidate_rkey : 0;
	tally->nr_invalidations += invalidates;
	tally->nr_flushed += wc->status == IB_WC_WR_FLUSH_ERR;
	/* Pairs with has_completed(). */
	smp_store_release(&tally->nr_completed, tally->nr_completed + 1);
	wake_up(&progress);
}

static bool has_completed(struct tally *tally, unsigned int count)
{
	/* Pairs with count_completion(). */
	return smp_load_acquire(&tally->nr_completed) >= count;
}

static int await(struct tally *tally, unsigned int count, const char *what)
{
	if (wait_event_timeout(progress, has_completed(tally, count), PATIENCE))
		return 0;
	return failure("%s: only %u of %u work requests have completed", what,
		       READ_ONCE(tally->nr_completed), count);
}

static int await_success(struct tally *tally, unsigned int count, const char *what)
{
	int err = await(tally, count, what);

	if (!err && tally->status)
		return failure("%s: %s", what, ib_wc_status_msg(tally->status));
	return err;
}

static int end_create(struct end *end)
{
	struct ib_device *device = end->id->device;
	struct ib_qp_init_attr attr = {
		.qp_type		= IB_QPT_RC,
		.sq_sig_type		= IB_SIGNAL_REQ_WR,
		.cap.max_send_wr	= DEPTH,
		.cap.max_recv_wr	= DEPTH,
		.cap.max_send_sge	= 1,
		.cap.max_recv_sge	= 1,
	};

	end->sends.cqe.done = count_completion;
	end->receives.cqe.done = count_completion;
	end->pd = ib_alloc_pd(device, 0);
	if (IS_ERR(end->pd))
		return PTR_ERR(end->pd);
	end->cq = ib_alloc_cq(device, NULL, 2 * DEPTH, 0, IB_POLL_SOFTIRQ);
	if (IS_ERR(end->cq))
		return PTR_ERR(end->cq);
	end->mr = ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, 1);
	if (IS_ERR(end->mr))
		return PTR_ERR(end->mr);

	end->buffer = (u8 *)get_zeroed_page(GFP_KERNEL);
	if (!end->buffer)
		return -ENOMEM;
	sg_init_one(&end->sg, end->buffer, BUFFER_SIZE);
	end->mapped = ib_dma_map_sg(device, &end->sg, 1, DMA_BIDIRECTIONAL);
	if (!end->mapped)
		return -ENOMEM;

	attr.send_cq = end->cq;
	attr.recv_cq = end->cq;
	return rdma_create_qp(end->id, end->pd, &attr);
}

static void end_destroy(struct end *end)
{
	if (IS_ERR_OR_NULL(end->id))
		return;
	if (end->id->qp) {
		rdma_disconnect(end->id);
		rdma_destroy_qp(end->id);
	}
	if (!IS_ERR_OR_NULL(end->mr))
		ib_dereg_mr(end->mr);
	if (end->mapped)
		ib_dma_unmap_sg(end->id->device, &end->sg, 1, DMA_BIDIRECTIONAL);
	free_page((unsigned long)end->buffer);
	if (!IS_ERR_OR_NULL(end->cq))
		ib_free_cq(end->cq);
	if (!IS_ERR_OR_NULL(end->pd))
		ib_dealloc_pd(end->pd);
	rdma_destroy_id(end->id);
}

/* A SEND that finds no receive waits for ever, where the fabric allows that. */
static struct rdma_conn_param conn_param = {
	.responder_resources	= 1,
	.initiator_depth	= 1,
	.retry_count		= 6,
	.rnr_retry_count	= 7,
};

static int note_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct end *end = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST) {
		if (end->id)
			return -EBUSY;
		end->id = id;
		/* The owner's wait tells of a failure. */
		if (!end_create(end))
			rdma_accept(id, &conn_param);
	}
	set_bit(event->event, &end->events);
	wake_up(&progress);
	return 0;
}

static int await_event(struct end *end, enum rdma_cm_event_type event)
{
	if (wait_event_timeout(progress, test_bit(event, &end->events), PATIENCE))
		return 0;
	return -ETIMEDOUT;
}

static int connect_ends(void)
{
	struct sockaddr_storage any_port = {};
	int err;

	listener = rdma_create_id(&init_net, note_event, &peer, RDMA_PS_TCP, IB_QPT_RC);
	owner.id = rdma_create_id(&init_net, note_event, &owner, RDMA_PS_TCP, IB_QPT_RC);
	err = PTR_ERR_OR_ZERO(listener) ?: PTR_ERR_OR_ZERO(owner.id) ?:
	      inet_pton_with_scope(&init_net, AF_UNSPEC, address, NULL, &any_port) ?:
	      rdma_bind_addr(listener, (struct sockaddr *)&any_port) ?:
	      rdma_listen(listener, 1) ?:
	      rdma_resolve_addr(owner.id, (struct sockaddr *)&any_port,
				(struct sockaddr *)&listener->route.addr.src_addr, PATIENCE_MS) ?:
	      await_event(&owner, RDMA_CM_EVENT_ADDR_RESOLVED) ?:
	      rdma_resolve_route(owner.id, PATIENCE_MS) ?:
	      await_event(&owner, RDMA_CM_EVENT_ROUTE_RESOLVED) ?:
	      end_create(&owner) ?:
	      rdma_connect(owner.id, &conn_param) ?:
	      await_event(&owner, RDMA_CM_EVENT_ESTABLISHED) ?:
	      await_event(&peer, RDMA_CM_EVENT_ESTABLISHED);
	if (err)
		return failure("cannot connect %s to itself: error %d, after events %#lx and %#lx",
			       address, err, owner.events, peer.events);
	return 0;
}

static struct ib_sge part_of(const struct end *end, u32 offset, u32 length)
{
	return (struct ib_sge) {
		.addr	= sg_dma_address(&end->sg) + offset,
		.length	= length,
		.lkey	= end->pd->local_dma_lkey,
	};
}

static int post_receive(struct end *end)
{
	struct ib_sge sge = part_of(end, DATA_SIZE, MESSAGE_SIZE);
	struct ib_recv_wr wr = { .wr_cqe = &end->receives.cqe, .sg_list = &sge, .num_sge = 1 };
	int err = ib_post_recv(end->id->qp, &wr, NULL);

	end->nr_receives++;
	return err ? failure("receive %u was refused: error %d", end->nr_receives, err) : 0;
}

static int post(struct end *end, struct ib_send_wr *wr)
{
	int err;

	wr->wr_cqe = &end->sends.cqe;
	err = ib_post_send(end->id->qp, wr, NULL);
	end->nr_sends++;
	return err ? failure("work request %u was refused: error %d", end->nr_sends, err) : 0;
}

static int perform(struct end *end, struct ib_send_wr *wr, const char *what)
{
	wr->send_flags = IB_SEND_SIGNALED;
	return post(end, wr) ?: await_success(&end->sends, end->nr_sends, what);
}

/* To a receive that is posted already. A @key of 0 invalidates nothing. */
static int send_message(struct end *from, struct end *to, u32 key)
{
	struct ib_sge sge = part_of(from, DATA_SIZE, MESSAGE_SIZE);
	struct ib_send_wr wr = {
		.opcode			= key ? IB_WR_SEND_WITH_INV : IB_WR_SEND,
		.ex.invalidate_rkey	= key,
		.sg_list		= &sge,
		.num_sge		= 1,
	};
	int err = perform(from, &wr, key ? "SEND with invalidate" : "SEND") ?:
		  await_success(&to->receives, to->nr_receives, "receive");

	if (!err && to->receives.invalidated != key)
		return failure("a receive reports key %#x as invalidated, not %#x",
			       to->receives.invalidated, key);
	return err;
}

static void fill(struct end *end, u8 byte)
{
	memset(end->buffer, byte, DATA_SIZE);
	ib_dma_sync_single_for_device(end->id->device, sg_dma_address(&end->sg), DATA_SIZE,
				      DMA_BIDIRECTIONAL);
}

static bool owner_holds(u8 byte)
{
	ib_dma_sync_single_for_cpu(owner.id->device, sg_dma_address(&owner.sg), DATA_SIZE,
				   DMA_BIDIRECTIONAL);
	return !memchr_inv(owner.buffer, byte, DATA_SIZE);
}

/* Zeroes the owner's data, opens it under the next key, and tells the peer. */
static int send_command(void)
{
	struct ib_reg_wr reg = {
		.wr.opcode	= IB_WR_REG_MR,
		.mr		= owner.mr,
		.access		= IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE,
	};

	fill(&owner, 0);
	if (ib_map_mr_sg(owner.mr, &owner.sg, 1, NULL, SZ_4K) != 1)
		return failure("cannot describe a page to an MR");
	ib_update_fast_reg_key(owner.mr, ib_inc_rkey(owner.mr->rkey));
	reg.key = owner.mr->rkey;
	return perform(&owner, &reg.wr, "REG_MR") ?: post_receive(&peer) ?:
	       send_message(&owner, &peer, 0);
}

static int write_and_reply(u32 key, enum invalidator by)
{
	struct ib_sge sge = part_of(&peer, 0, DATA_SIZE);
	struct ib_rdma_wr write = {
		.wr.opcode	= IB_WR_RDMA_WRITE,
		.wr.sg_list	= &sge,
		.wr.num_sge	= 1,
		.remote_addr	= owner.mr->iova,
		.rkey		= key,
	};

	fill(&peer, 'W');
	return post_receive(&owner) ?: perform(&peer, &write.wr, "RDMA WRITE") ?:
	       send_message(&peer, &owner, by & BY_PEER ? key : 0);
}

/* One read, as rblk does it */
static int use_key(enum invalidator by)
{
	struct ib_send_wr invalidate = { .opcode = IB_WR_LOCAL_INV };
	int err = send_command() ?: write_and_reply(owner.mr->rkey, by);

	if (err)
		return err;
	if (!owner_holds('W'))
		return failure("a reply has arrived, but the RDMA WRITE before it has not");
	invalidate.ex.invalidate_rkey = owner.mr->rkey;
	return by & BY_OWNER ? perform(&owner, &invalidate, "LOCAL_INV") : 0;
}

/* On iWARP the WRITE itself succeeds, but on any fabric the owner ends the connection. */
static int expect_refusal(u32 key)
{
	int err;

	fill(&owner, 0);
	if (!write_and_reply(key, 0))
		return failure("an RDMA WRITE with a dead key was accepted");
	err = await(&owner.receives, owner.nr_receives, "after an RDMA WRITE with a dead key");
	if (!err && !owner_holds(0))
		return failure("an RDMA WRITE with a dead key changed memory");
	return err;
}

static int try_invalidation(enum invalidator by)
{
	u32 first = ib_inc_rkey(owner.mr->rkey);
	unsigned int use, nr_local;
	int err;

	for (use = 0; use < NR_USES; use++) {
		err = use_key(by);
		if (err)
			return err;
		if (owner.mr->rkey == first ? use % KEY_PERIOD : !(use % KEY_PERIOD))
			return failure("use %u has key %#x, and the first had %#x", use,
				       owner.mr->rkey, first);
	}
	/* The owner's other work requests are a REG_MR and a SEND for each use. */
	nr_local = owner.sends.nr_completed - 2 * NR_USES;
	err = expect_refusal(owner.mr->rkey);
	if (!err)
		snprintf(outcome, sizeof(outcome),
			 "%u keys, %u invalidated by the peer and %u by their owner; the last is dead",
			 NR_USES, owner.receives.nr_invalidations, nr_local);
	return err;
}

static int try_stale_key(void)
{
	u32 stale = ib_inc_rkey(owner.mr->rkey);
	int err = use_key(BY_PEER) ?: send_command() ?: expect_refusal(stale);

	if (!err)
		snprintf(outcome, sizeof(outcome), "key %#x is dead while its MR is open under %#x",
			 stale, owner.mr->rkey);
	return err;
}

/* Unsignalled, as most of rblk's are */
static int fill_send_queue(void)
{
	struct ib_sge sge = part_of(&owner, DATA_SIZE, MESSAGE_SIZE);
	struct ib_send_wr wr = { .opcode = IB_WR_SEND, .sg_list = &sge, .num_sge = 1 };
	int err = 0;

	while (!err && owner.nr_sends < DEPTH)
		err = post(&owner, &wr);
	return err;
}

/* The peer posts no receive. iWARP cannot wait for one, so there the SENDs come last. */
static int try_flush(void)
{
	bool can_wait = !rdma_protocol_iwarp(owner.id->device, owner.id->port_num);
	int err = 0;

	while (!err && owner.nr_receives < DEPTH)
		err = post_receive(&owner);
	if (!err && can_wait)
		err = fill_send_queue();
	if (err)
		return err;

	rdma_disconnect(owner.id);
	err = await(&owner.receives, DEPTH, "flushing the receives") ?: fill_send_queue() ?:
	      await(&owner.sends, DEPTH, "flushing the SENDs");
	if (!err)
		snprintf(outcome, sizeof(outcome),
			 "of %u each, %u SENDs and %u receives were flushed",
			 DEPTH, owner.sends.nr_flushed, owner.receives.nr_flushed);
	return err;
}

static int run_trial(void)
{
	if (!strcmp(trial, "peer"))
		return try_invalidation(BY_PEER);
	if (!strcmp(trial, "owner"))
		return try_invalidation(BY_OWNER);
	if (!strcmp(trial, "both"))
		return try_invalidation(BY_PEER | BY_OWNER);
	if (!strcmp(trial, "stale"))
		return try_stale_key();
	if (!strcmp(trial, "flush"))
		return try_flush();
	return failure("there is no trial '%s'", trial);
}

static int __init rare_verbs_init(void)
{
	if (!connect_ends())
		run_trial();
	/* First, so that no request can give the peer an id meanwhile. */
	if (!IS_ERR(listener))
		rdma_destroy_id(listener);
	end_destroy(&owner);
	end_destroy(&peer);
	return 0;
}
module_init(rare_verbs_init);

static void __exit rare_verbs_exit(void)
{
}
module_exit(rare_verbs_exit);

MODULE_DESCRIPTION("Trials of rare RDMA verbs, for rblk's tests");
MODULE_LICENSE("GPL");
