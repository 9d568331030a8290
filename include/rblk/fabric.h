/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fabric layer: connections, queues, credits and DMA.
 *
 * A QP group is the queues of one connection to one peer. They share a
 * protection domain and a fate: the first error on any of them fails the group.
 *
 * A queue carries messages of fixed-size entries with an optional payload. It
 * sends none for which the peer has no receive, by the rules of common/credits.h.
 * Its receives, buffers and MRs are in stocks, which grow with the load and shrink
 * again.
 *
 * The fabric has no lock of its own on the data path. "The queue's lock" is the
 * owner's, which keeps off softirqs; a call under it does not sleep. A call that
 * finds no room is tried again at the next "event": received(), sent() or unlock().
 *
 * To send an entry:
 *
 *   rblk_send_prepare()
 *   rblk_send_add_buf(), rblk_mr_expose() or rblk_rw_push(), if it has data
 *   rblk_send_entry(), and fill it in; likewise rblk_send_envelope(), if it has one
 *   rblk_send_flush(), after the last of a batch
 *
 * Each exported function is described where it is defined, in drivers/fabric/.
 */
#ifndef RBLK_FABRIC_H
#define RBLK_FABRIC_H

#include <linux/llist.h>
#include <linux/sizes.h>
#include <linux/sunrpc/addr.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>
#include <rdma/rw.h>

#include <common/credits.h>
#include <common/endpoint.h>
#include <common/frame.h>
#include <common/reason.h>
#include <common/send-map.h>
#include <compat/bvec.h>
#include <core/signer.h>

#define RBLK_MAX_QUEUES		64
#define RBLK_MAX_DEPTH		256
#define RBLK_MAX_IO		SZ_1M
#define RBLK_MAX_CHUNKS		(RBLK_MAX_IO / RBLK_CHUNK_SIZE)
#define RBLK_MAX_PAYLOAD	RBLK_CHUNK_SIZE
#define RBLK_MR_PAGE		SZ_4K
#define RBLK_MIN_SEND_SGES	2

/* These last for only a round trip on the wire, so they do not limit a queue's depth. */
#define RBLK_MAX_MESSAGES	32U
#define RBLK_MAX_RWS_ON_WIRE	32U

/*
 * 0.27 s and 0.54 s, or up to four times that on an adapter, which gives up after
 * eight. A lost request waits the longer, since all that was sent after it goes again
 * too, into the same congestion.
 */
#define RBLK_CONTROL_ACK_TIMEOUT	16
#define RBLK_IO_ACK_TIMEOUT		17

struct rblk_message;
struct rblk_queue;
struct rblk_recv;
struct rblk_send_chunk;
struct rblk_stock_kind;

/**
 * struct rblk_qp_group - the queues of one connection
 * @device: the adapter, from the first queue until rblk_qp_group_release()
 * @pd: private to this peer, so that no other can use its rkeys
 * @entry: in the adapter's list, under the fabric's mutex
 * @tos: for the connecting end to set, or RBLK_DEFAULT_TOS
 * @nr_accepted: queues whose request was accepted; for whoever calls rblk_queue_accept()
 * @on_failure: called once, in any context and under @lock; must only schedule the
 *	teardown
 * @on_removal: NULL, or for an owner that keeps a failed group: called under the
 *	fabric's mutex when the adapter is leaving, and must only schedule the release
 * @adapter_leaving: set before @on_removal is called
 * @rkeys_linger: one of its QPs may go on serving the peer for a while after its drain
 * @lock: elects the first failure
 * @error: zero, or that failure's errno; read it with rblk_qp_group_error()
 * @reason: that failure's text; only the owner may change it afterwards
 * @wait: woken by a failure and by rblk_qp_group_signal()
 *
 * Embedded in its owner, who may free it after rblk_qp_group_release().
 */
struct rblk_qp_group {
	struct ib_device *device;
	struct ib_pd *pd;
	struct list_head entry;
	unsigned int tos;
	unsigned int nr_accepted;
	void (*on_failure)(struct rblk_qp_group *group);
	void (*on_removal)(struct rblk_qp_group *group);
	bool adapter_leaving;
	bool rkeys_linger;
	spinlock_t lock;	/* guards the setting of error and reason */
	int error;
	struct rblk_reason reason;
	wait_queue_head_t wait;
};

/**
 * struct rblk_stash - buffers that queues have left, for those that take their place
 *
 * It starts as all zeroes, has one user at a time, and is moved by assignment. Its last
 * owner calls rblk_stash_empty().
 */
struct rblk_stash {
	/* private: */
	struct llist_head buffers[RBLK_CHUNK_SHIFT + 1];	/* by size */
};

/**
 * struct rblk_buffer - memory that stays mapped for as long as its queue has it
 */
struct rblk_buffer {
	/* private: */
	void *data;
	u64 dma;
	u32 size;
	enum dma_data_direction direction;
	bool mapped;
};

/**
 * struct rblk_chore - a slow step of a teardown, which runs once and beside others
 */
struct rblk_chore {
	/* private: */
	struct work_struct work;
	void (*run)(struct rblk_chore *chore);	/* NULL until it is started */
	bool may_use_reserve;
};

/**
 * struct rblk_item - the first member of whatever a stock has
 * @entry: the taker's to use, while it is not free
 */
struct rblk_item {
	struct list_head entry;
	/* private: */
	struct list_head member;
};

/**
 * enum rblk_use - what a queue borrows memory for
 * @RBLK_FOR_MESSAGES: receives, send buffers and MRs
 * @RBLK_FOR_RWS: the data of RDMA READs and WRITEs
 * @RBLK_NR_USES: how many there are
 */
enum rblk_use {
	RBLK_FOR_MESSAGES,
	RBLK_FOR_RWS,
	RBLK_NR_USES,
};

enum rblk_stock_id {
	RBLK_STOCK_RECVS,
	RBLK_STOCK_SEND_CHUNKS,
	RBLK_STOCK_MRS,
	RBLK_STOCK_RWS,
	RBLK_STOCK_RW_CHUNKS,
	RBLK_NR_STOCKS,
};

/**
 * struct rblk_stock_size - how large a stock's items are, and how many it has
 */
struct rblk_stock_size {
	/* private: */
	u32 structure;			/* bytes */
	u32 buffers;			/* bytes beside that, or a guess at the adapter's */
	unsigned int nr_own;
	unsigned int nr_most;
};

/**
 * struct rblk_stock - a queue's items of one kind, under its lock and freed with it
 */
struct rblk_stock {
	/* private: */
	struct list_head free;
	unsigned int nr_free;
	unsigned int fewest_free;	/* since the last review */
	unsigned int nr_all;
	unsigned int nr_wanted;
	struct list_head all;
	struct list_head given_up;
	unsigned long retry_at;		/* after a refusal */
	struct rblk_stock_size size;
	const struct rblk_stock_kind *kind;
};

/**
 * struct rblk_supplier - the worker that borrows and repays for a queue's stocks
 */
struct rblk_supplier {
	/* private: */
	struct delayed_work work;
	unsigned long review_at;
	bool resting;			/* so @review_at is stale */
};

/**
 * struct rblk_send_ctx - a send context: something that the adapter may still be using
 * @release: called by rblk_send_retire() when the adapter is done with it, and never
 *	for a completion that follows the QP group's failure
 *
 * An adapter frees send queue slots only when a later completion is polled. So each
 * work request belongs to a send context, and the send queue has room for the work
 * requests of all contexts at once.
 */
struct rblk_send_ctx {
	/* private: */
	struct list_head entry;
	struct ib_cqe cqe;
	/* public: */
	void (*release)(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
};

/**
 * struct rblk_send_buf - mapped room for one entry's outgoing payload
 * @ctx: the fabric's, which takes the buffer back once it has been sent
 * @data: aligned to 4 KiB; the owner's to fill until rblk_send_add_buf()
 * @length: as given to rblk_send_buf_get()
 */
struct rblk_send_buf {
	struct rblk_send_ctx ctx;
	void *data;
	u32 length;
	/* private: */
	unsigned int first_unit;
};

/**
 * struct rblk_mr - local pages opened to the peer, in one direction, for one request
 * @item: in the queue's stock
 * @ctx: the owner sets its release(), which is called after each rblk_mr_expose() and
 *	each rblk_mr_invalidate() has run
 * @user: the owner's
 * @wr: its key and mr->iova are the rkey and address to tell the peer
 * @invalidate_wr: the LOCAL_INV
 * @sg: the pages, or NULL unless they are mapped
 * @nents: entries in @sg
 * @direction: of the mapping
 * @dereg: the fabric's
 * @table: for the owner to list a largest request in
 */
struct rblk_mr {
	struct rblk_item item;
	struct rblk_send_ctx ctx;
	void *user;
	struct ib_reg_wr wr;
	struct ib_send_wr invalidate_wr;
	struct scatterlist *sg;
	int nents;
	enum dma_data_direction direction;
	struct rblk_chore dereg;
	struct scatterlist table[];
};

/**
 * struct rblk_rw - local memory, and any RDMA READ from or WRITE to an MR of the peer's
 * @item: in the queue's stock
 * @user: the owner's
 * @room: bytes of memory
 * @length: as given to rblk_rw_select()
 * @nr_vecs: entries in @vecs
 * @vecs: the first @length bytes
 */
struct rblk_rw {
	struct rblk_item item;
	void *user;
	u32 room;
	u32 length;
	unsigned int nr_vecs;
	struct bio_vec vecs[RBLK_MAX_CHUNKS * RBLK_MAX_BVECS(RBLK_CHUNK_SIZE)];
	/* private: */
	bool mapped;			/* for a pull */
	struct rblk_send_ctx ctx;
	struct list_head chunks;
	union {
		struct {
			struct scatterlist sg[RBLK_MAX_CHUNKS];
			struct rdma_rw_ctx core;
		} pull;
		struct {
			struct ib_sge sges[RBLK_MAX_CHUNKS];
			struct ib_rdma_wr wrs[RBLK_MAX_CHUNKS / RBLK_MIN_SEND_SGES];
		} push;
	};
};

/**
 * struct rblk_running_checksum - a checksum of data that comes in pieces
 */
struct rblk_running_checksum {
	/* private: */
	u64 state;
};

/**
 * struct rblk_frame - a received message whose lengths add up
 * @recv: has one reference, which the owner must drop with rblk_frame_put()
 * @payload: valid until the last reference to @recv is put
 * @payload_length: in bytes, and within the queue's shape
 * @entries: a copy that the peer cannot change, valid during the callback; their
 *	contents are unchecked
 * @envelopes: likewise, one for each entry, if the queue's shape has them
 * @nr_entries: at least one, and within the queue's shape
 * @invalidated: whether the message invalidated an rkey of ours
 * @invalidated_rkey: which, if so; the peer chose it, so the owner must check it
 */
struct rblk_frame {
	struct rblk_recv *recv;
	void *payload;
	u32 payload_length;
	const void *entries;
	const struct rblk_wire_envelope *envelopes;
	unsigned int nr_entries;
	bool invalidated;
	u32 invalidated_rkey;
	/* private: */
	struct rblk_wire_trailer trailer;
};

/**
 * struct rblk_queue_ops - a queue's owner
 * @received: a message has come
 * @sent: a signalled work request has completed; must pass the context to
 *	rblk_send_retire()
 * @lock: takes the queue's lock. NULL for a queue that never borrows or counts credits
 * @unlock: tries again whatever found no room, flushes, and drops that lock
 * @moved: an rw has left the wire; called from rblk_send_retire(). NULL if no
 *	rw goes on the wire
 * @borrow: whether the queue may have so many bytes more; NULL for always
 * @repay: it has freed bytes that @borrow allowed
 * @is_near: whether its interrupts had best come to that CPU; may be NULL
 *
 * @received and @sent run where the CQ is polled, one at a time, and neither starts once
 * the QP group has failed. Each must end as @unlock does, if there is one. @borrow and
 * @repay run in process context, one at a time, and without the lock.
 */
struct rblk_queue_ops {
	void (*received)(struct rblk_queue *queue,
			 const struct rblk_frame *frame);
	void (*sent)(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
	void (*lock)(struct rblk_queue *queue);
	void (*unlock)(struct rblk_queue *queue);
	void (*moved)(struct rblk_queue *queue, struct rblk_rw *rw);
	bool (*borrow)(struct rblk_queue *queue, enum rblk_use use, size_t bytes);
	void (*repay)(struct rblk_queue *queue, enum rblk_use use, size_t bytes);
	bool (*is_near)(const struct rblk_queue *queue, unsigned int cpu);
};

/**
 * struct rblk_queue_config - what the owner asks of a queue
 * @ops: must outlive the queue
 * @poll_context: where @ops run; with IB_POLL_DIRECT, see rblk_queue_poll()
 * @spin_ns: with IB_POLL_DIRECT, has a worker poll in the owner's place, and wait for
 *	an interrupt after this long with nothing to do
 * @vector: any number; neighbours get different CPUs, and the lowest those near the adapter
 * @depth: entries that may be outstanding
 * @send_size: bytes in an entry that it sends
 * @shape: of what it receives; the limits apply to sends too
 * @checksum: whether entries carry one; needs rblk_checksum_prepare()
 * @ack_timeout: 4.096 us << this; only for RoCE
 * @counts_credits: whether RBLK_FEATURE_CREDITS was agreed
 * @max_mr_length: bytes in the largest &struct rblk_mr, or 0 for no MRs and so no
 *	remote access
 * @max_rw_length: bytes in the largest &struct rblk_rw, or 0 for none
 * @whole_rws: it owns memory for the largest, so no rw is smaller than was asked for
 * @stash: where its buffers come from and go, or NULL; must be NULL while the queue can
 *	borrow, and may be changed whenever it is not in use
 */
struct rblk_queue_config {
	const struct rblk_queue_ops *ops;
	enum ib_poll_context poll_context;
	unsigned int spin_ns;
	unsigned int vector;
	unsigned int depth;
	unsigned int send_size;
	struct rblk_frame_shape shape;
	bool checksum;
	u8 ack_timeout;
	bool counts_credits;
	u32 max_mr_length;
	u32 max_rw_length;
	bool whole_rws;
	struct rblk_stash *stash;
};

/**
 * struct rblk_send_side - the messages and work requests that a queue is sending
 */
struct rblk_send_side {
	/* private: */
	struct rblk_message *ring;
	unsigned int ring_size;
	unsigned int next;
	unsigned int nr_free;
	unsigned int max_sges;
	u32 max_inline;			/* bytes that a work request can carry itself */
	unsigned int nr_free_rws;	/* places on the wire */

	/* The message being filled. */
	struct rblk_message *open;
	unsigned int nr_entries;
	u32 payload_length;
	struct list_head open_ctxs;	/* join ctxs when it is closed */
	bool must_signal;

	/* Work requests that await the doorbell. */
	struct ib_send_wr *first_wr;
	struct ib_send_wr *last_wr;

	struct list_head ctxs;		/* in the order of posting */
	unsigned int nr_unsignalled;
	struct ib_cqe unsignalled_cqe;
};

/**
 * struct rblk_send_buf_area - the memory that a queue's send buffers come from
 */
struct rblk_send_buf_area {
	/* private: */
	struct rblk_send_chunk **chunks;
	struct rblk_send_map map;
};

/**
 * struct rblk_recv_side - a queue's receives
 */
struct rblk_recv_side {
	/* private: */
	struct ib_recv_wr *unposted;
	unsigned int nr_unposted;
	void *scratch;
};

/**
 * struct rblk_spinner - the worker that polls a queue which ib_core does not, and drains it
 */
struct rblk_spinner {
	/* private: */
	struct work_struct work;
	struct workqueue_struct *wq;
	u64 until_ns;			/* @work's own */
	spinlock_t lock;		/* keeps @work from being queued while @stopped */
	bool stopped;
};

/**
 * struct rblk_queue - one reliable connection, with its QP, CQ and buffers
 * @group: whose fate it shares
 * @config: a copy of what rblk_queue_init() was given
 * @cm_id: from the start of a connect or accept until rblk_queue_close(), or until
 *	rblk_queue_forget_peer()
 * @cq: for sends and receives alike
 * @qp: NULL if the queue did not get that far, or has been closed
 * @signer: for the owner to start, before the queue connects or else from received() and
 *	under the queue's lock. A message that fails it fails the group with -EILSEQ
 *
 * Embedded in its owner, who ends it with rblk_queue_stop(), rblk_queue_close() and
 * rblk_queue_free(), however far it got.
 */
struct rblk_queue {
	struct rblk_qp_group *group;
	struct rblk_queue_config config;
	struct rdma_cm_id *cm_id;
	struct ib_cq *cq;
	struct ib_qp *qp;
	struct rblk_signer signer;
	/* private: */
	unsigned long last_poll;	/* from rblk_cq_softirq_stop() */
	unsigned long patience;		/* jiffies that it may yet wait for memory */
	bool built;			/* so that any more memory is only for speed */
	struct rblk_spinner spinner;
	bool address_resolved;
	bool route_resolved;
	bool established;
	struct rblk_credits credits;
	struct rblk_send_side send;
	struct rblk_recv_side recv;
	struct rblk_stock stocks[RBLK_NR_STOCKS];
	struct rblk_send_buf_area area;
	struct rblk_supplier supplier;
	struct rblk_chore stop;
};

/**
 * struct rblk_connect_request - a peer's request, valid during on_request() unless kept
 * @cm_id: a new id, whose route gives both addresses
 * @wire: the private data; only its magic, versions and kind have been checked
 * @version: the newest that both ends speak
 * @read_depth: RDMA READs that we may have in flight
 */
struct rblk_connect_request {
	struct rdma_cm_id *cm_id;
	struct rblk_wire_connect wire;
	u16 version;
	u8 read_depth;
};

/**
 * struct rblk_listener - a port, on every address of one family
 * @cm_id: from rblk_listen() until rblk_unlisten()
 * @on_request: set by the owner. Runs in rdma_cm's handler, and may sleep, but other
 *	requests wait meanwhile. Returns 0 having called rblk_request_keep(), or else the
 *	reason to reject
 */
struct rblk_listener {
	struct rdma_cm_id *cm_id;
	enum rblk_reject_reason (*on_request)(struct rblk_connect_request *req);
};

/**
 * rblk_ms_since() - the age of a timestamp
 * @then: in jiffies; another CPU may have set it after our reading of jiffies
 *
 * Return: milliseconds, from 0 to at most 20 days.
 */
static inline unsigned int rblk_ms_since(unsigned long then)
{
	return jiffies_to_msecs(clamp_t(long, (long)(jiffies - then), 0, 20L * 24 * 3600 * HZ));
}

/* adapter.c */
void rblk_qp_group_release(struct rblk_qp_group *group);
u64 rblk_first_guid(void);

/* address.c */
int rblk_address_from_endpoint(struct sockaddr_storage *address,
			       const struct rblk_endpoint *endpoint,
			       struct rblk_reason *why);

/**
 * rblk_address_port() - rpc_get_port() for a &struct sockaddr_storage
 * @address: IPv4 or IPv6
 *
 * Return: the port, in the CPU's byte order.
 */
static inline u16 rblk_address_port(const struct sockaddr_storage *address)
{
	return rpc_get_port((const struct sockaddr *)address);
}

/**
 * rblk_address_set_port() - rpc_set_port() for a &struct sockaddr_storage
 * @address: IPv4 or IPv6
 * @port: in the CPU's byte order
 */
static inline void rblk_address_set_port(struct sockaddr_storage *address, u16 port)
{
	rpc_set_port((struct sockaddr *)address, port);
}

/* buffer.c */
void rblk_stash_empty(struct rblk_stash *stash);

/* checksum.c */
int rblk_checksum_prepare(struct rblk_reason *why);
__le32 rblk_checksum(const void *data, u32 length);
__le32 rblk_checksum_sg(struct scatterlist *sg, unsigned int nents);
void rblk_checksum_begin(struct rblk_running_checksum *running);
__le32 rblk_checksum_add(struct rblk_running_checksum *running, const struct bio_vec *vecs,
			 unsigned int nr_vecs);

/* cq.c */

/* The most that one poll handles, so that other work gets the CPU. */
#define RBLK_POLL_BUDGET	64

int rblk_queue_poll(struct rblk_queue *queue);

/* qp-group.c */
void rblk_qp_group_init(struct rblk_qp_group *group,
			void (*on_failure)(struct rblk_qp_group *group));
__printf(4, 5)
int rblk_qp_group_fail_as(struct rblk_qp_group *group, enum rblk_reason_code code, int err,
			  const char *fmt, ...);
int rblk_qp_group_wait(struct rblk_qp_group *group, const bool *done, unsigned long deadline);
void rblk_qp_group_signal(struct rblk_qp_group *group, bool *done);
int rblk_qp_group_fail_forged(struct rblk_qp_group *group, const char *what);

/**
 * rblk_qp_group_fail() - rblk_qp_group_fail_as() with RBLK_REASON_OTHER
 * @group: may have failed before
 * @...: the errno, the format and its arguments
 */
#define rblk_qp_group_fail(group, ...) rblk_qp_group_fail_as(group, RBLK_REASON_OTHER, __VA_ARGS__)

/**
 * rblk_qp_group_error() - test for failure, in any context and with no lock
 * @group: initialised
 *
 * Return: 0, or the first failure's errno; its reason can then be read.
 */
static inline int rblk_qp_group_error(const struct rblk_qp_group *group)
{
	/* Pairs with rblk_qp_group_fail_as(), so that the reason can be read. */
	return smp_load_acquire(&group->error);
}

/**
 * rblk_qp_group_node() - where to allocate what the adapter will touch
 * @group: has an adapter
 *
 * Return: the adapter's NUMA node, or NUMA_NO_NODE.
 */
static inline int rblk_qp_group_node(const struct rblk_qp_group *group)
{
	return ibdev_to_node(group->device);
}

/* limits.c */
size_t rblk_queue_footprint(const struct rblk_queue_config *config);
struct rblk_limits rblk_qp_group_limits(const struct rblk_qp_group *group);

/* queue.c */
void rblk_queue_init(struct rblk_queue *queue, struct rblk_qp_group *group,
		     const struct rblk_queue_config *config);
void rblk_queue_begin_stop(struct rblk_queue *queue);
void rblk_queue_stop(struct rblk_queue *queue);
void rblk_queue_forget_peer(struct rblk_queue *queue);
void rblk_queue_close(struct rblk_queue *queue);
void rblk_queue_free(struct rblk_queue *queue);

/* stock.c */
int rblk_queue_restock(struct rblk_queue *queue);

/* connect.c */
int rblk_queue_connect(struct rblk_queue *queue,
		       const struct sockaddr_storage *source,
		       const struct sockaddr_storage *target,
		       struct rblk_wire_connect *request,
		       unsigned long deadline, unsigned long route_deadline);

/* listen.c */
int rblk_listen(struct rblk_listener *listener, sa_family_t family, u16 port);
void rblk_unlisten(struct rblk_listener *listener);
void rblk_request_keep(const struct rblk_connect_request *request, struct rblk_qp_group *group);
void rblk_request_reject(const struct rblk_connect_request *request,
			 enum rblk_reject_reason reason);
void rblk_queue_accept(struct rblk_queue *queue,
		       const struct rblk_connect_request *request);

/* recv.c */
void rblk_frame_put(struct rblk_queue *queue, const struct rblk_frame *frame);
void rblk_recv_get(struct rblk_recv *recv);
void rblk_recv_put(struct rblk_queue *queue, struct rblk_recv *recv);

/* send.c */
bool rblk_send_prepare(struct rblk_queue *queue, u32 payload_length);
void *rblk_send_entry(struct rblk_queue *queue);
struct rblk_wire_envelope *rblk_send_envelope(struct rblk_queue *queue);
void rblk_send_add_buf(struct rblk_queue *queue, struct rblk_send_buf *send_buf);
void rblk_send_invalidate(struct rblk_queue *queue, u32 rkey);
void rblk_send_end_message(struct rblk_queue *queue);
void rblk_send_flush(struct rblk_queue *queue);
void rblk_send_retire(struct rblk_queue *queue, struct rblk_send_ctx *last);

/* send-buf.c */
struct rblk_send_buf *rblk_send_buf_get(struct rblk_queue *queue, u32 length);
void rblk_send_buf_put(struct rblk_queue *queue, struct rblk_send_buf *send_buf);

/* mr.c */
struct rblk_mr *rblk_mr_get(struct rblk_queue *queue);
void rblk_mr_put(struct rblk_queue *queue, struct rblk_mr *mr);
int rblk_mr_map(struct rblk_queue *queue, struct rblk_mr *mr, struct scatterlist *sg, int nents,
		enum dma_data_direction direction);
void rblk_mr_expose(struct rblk_queue *queue, struct rblk_mr *mr);
void rblk_mr_invalidate(struct rblk_queue *queue, struct rblk_mr *mr);
void rblk_mr_unmap(struct rblk_queue *queue, struct rblk_mr *mr);
void rblk_queue_unmap_mrs(struct rblk_queue *queue);

/**
 * rblk_mr_pages() - the pages that an MR needs, at any alignment
 * @length: in bytes
 *
 * Return: a count of RBLK_MR_PAGE, with one to spare for an unaligned start.
 */
static inline unsigned int rblk_mr_pages(u32 length)
{
	return DIV_ROUND_UP(length, RBLK_MR_PAGE) + 1;
}

/* rw-memory.c */
struct rblk_rw *rblk_rw_get(struct rblk_queue *queue, u32 length);
void rblk_rw_select(struct rblk_queue *queue, struct rblk_rw *rw, u32 length);
void rblk_rw_put(struct rblk_queue *queue, struct rblk_rw *rw);
void rblk_rw_shed(struct rblk_queue *queue);

/* rw.c */
struct scatterlist *rblk_rw_list(struct rblk_rw *rw);
int rblk_rw_map(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey);
bool rblk_rw_may_work_later(int err);
void rblk_rw_pull(struct rblk_queue *queue, struct rblk_rw *rw);
void rblk_rw_push(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey);
void rblk_rw_push_alone(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey);

/**
 * rblk_rw_can_reserve() - whether rblk_rw_reserve() would succeed
 * @queue: under its lock
 *
 * Return: whether there is a place on the wire for one more rw.
 */
static inline bool rblk_rw_can_reserve(const struct rblk_queue *queue)
{
	return queue->send.nr_free_rws;
}

/**
 * rblk_rw_reserve() - take a place on the wire, which lasts until moved()
 * @queue: under its lock
 *
 * Return: false if there is none. Then flush, and try again at the next event.
 */
static inline bool rblk_rw_reserve(struct rblk_queue *queue)
{
	if (!rblk_rw_can_reserve(queue))
		return false;
	queue->send.nr_free_rws--;
	return true;
}

/**
 * rblk_rw_unreserve() - give back a place that no rw has used
 * @queue: under its lock
 */
static inline void rblk_rw_unreserve(struct rblk_queue *queue)
{
	queue->send.nr_free_rws++;
}

/* control-queue.c */
void rblk_control_init(struct rblk_queue *queue, struct rblk_qp_group *group,
		       const struct rblk_queue_ops *ops,
		       enum ib_poll_context poll_context);
int rblk_control_send(struct rblk_queue *queue,
		      const struct rblk_wire_control *entry, u32 padding);

#endif
