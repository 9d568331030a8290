/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fabric layer: connections, queues, credits and DMA.
 *
 * A QP group is the queues of one connection to one peer. They share a
 * protection domain and a fate: the first error on any of them fails it.
 *
 * A queue carries messages of fixed-size entries with an optional payload.
 * It has a receive posted for each of the @depth entries that the peer may
 * have outstanding, so its owner returns a credit by calling rblk_recv_put()
 * before it lets the entry's tag be used again.
 *
 * The owner serialises all rblk_send_*(), rblk_send_buf_*(), rblk_mr_*() and
 * rblk_rw_*() calls on a queue, and likewise rblk_recv_*() calls.
 */
#ifndef RBLK_FABRIC_H
#define RBLK_FABRIC_H

#include <linux/llist.h>
#include <linux/sizes.h>
#include <linux/sunrpc/addr.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>
#include <rdma/rw.h>

#include <common/endpoint.h>
#include <common/frame.h>
#include <common/reason.h>
#include <common/send-map.h>

#define RBLK_MAX_QUEUES		64
#define RBLK_MAX_DEPTH		256
#define RBLK_MAX_IO		SZ_1M
#define RBLK_MAX_CHUNKS		(RBLK_MAX_IO / RBLK_CHUNK_SIZE)
#define RBLK_MAX_PAYLOAD	RBLK_CHUNK_SIZE
/* Enough for each tag to fill 4 KiB while its last 4 KiB is being sent. */
#define RBLK_SEND_BUF_ROOM_PER_TAG	SZ_8K
#define RBLK_MR_PAGE	SZ_4K

/*
 * An adapter gives up after eight of these. A lost heartbeat is sent again in
 * 0.27 s, before its path can be outvoted. A lost request waits twice as long,
 * since all that was sent after it goes again too, into the same congestion.
 */
#define RBLK_CONTROL_ACK_TIMEOUT	16
#define RBLK_IO_ACK_TIMEOUT		17

struct rblk_message;
struct rblk_queue;
struct rblk_recv;

/**
 * struct rblk_qp_group - the queues of one connection
 * @device: the adapter, from the first queue until rblk_qp_group_release()
 * @pd: private to this peer, so that no other can use its keys
 * @entry: in the adapter's list, under the fabric's mutex
 * @tos: for the connecting end to set, or RBLK_DEFAULT_TOS
 * @on_failure: called once, in any context and under @lock; must only
 *	schedule the teardown
 * @on_removal: for an owner that keeps a failed QP group, or NULL; must only
 *	schedule its release
 * @adapter_leaving: set before that is called
 * @lock: elects the first failure
 * @error: zero, or that failure's errno
 * @reason: that failure's text; only the owner may change it after that
 * @wait: woken by a failure and by rblk_qp_group_signal()
 */
struct rblk_qp_group {
	struct ib_device *device;
	struct ib_pd *pd;
	struct list_head entry;
	unsigned int tos;
	void (*on_failure)(struct rblk_qp_group *group);
	void (*on_removal)(struct rblk_qp_group *group);
	bool adapter_leaving;
	spinlock_t lock;	/* guards the setting of error and reason */
	int error;
	struct rblk_reason reason;
	wait_queue_head_t wait;
};

/*
 * Buffers that queues have left, for those that take their place. It starts as all
 * zeroes, has one owner at a time, and is moved by assignment.
 */
struct rblk_stash {
	struct llist_head buffers[RBLK_CHUNK_SHIFT + 1];	/* by size */
};

/* Memory that stays mapped for the life of its queue. */
struct rblk_buffer {
	void *data;
	u64 dma;
	u32 size;
	enum dma_data_direction direction;
	bool mapped;
};

/*
 * Something that the adapter may still be using. An adapter frees send queue
 * slots only when a later completion is polled, so each work request belongs
 * to a hold, and the send queue has room for every hold at once.
 */
struct rblk_send_ctx {
	struct list_head entry;
	struct ib_cqe cqe;
	void (*release)(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
};

/* Room for one entry's outgoing payload. Sending it gives it back. */
struct rblk_send_buf {
	struct rblk_send_ctx ctx;
	void *data;
	u32 length;
};

/* Local pages opened to the peer, in one direction, for one request. */
struct rblk_mr {
	struct rblk_send_ctx ctx;
	struct ib_reg_wr wr;
	struct ib_send_wr invalidate_wr;
	struct scatterlist *sg;	/* NULL unless mapped */
	int nents;
	enum dma_data_direction direction;
};

/* An RDMA READ or WRITE between local pages and an MR of the peer's. */
struct rblk_rw {
	struct rblk_send_ctx ctx;
	struct scatterlist sg[RBLK_MAX_CHUNKS];
	unsigned int nents;
	struct rdma_rw_ctx core;
	enum dma_data_direction direction;
	bool mapped;
};

/* A received message whose lengths add up. */
struct rblk_frame {
	struct rblk_recv *recv;	/* one reference, for the owner to put */
	void *payload;		/* valid until the last reference is put */
	u32 payload_length;
	const void *entries;	/* valid during the callback */
	unsigned int nr_entries;
	bool invalidated;
	u32 invalidated_rkey;
};

/* Both are called by the queue's completion handler, never at once. */
struct rblk_queue_ops {
	void (*received)(struct rblk_queue *queue,
			 const struct rblk_frame *frame);
	/* Must pass @ctx to rblk_send_retire(). */
	void (*sent)(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
};

struct rblk_queue_config {
	const struct rblk_queue_ops *ops;
	enum ib_poll_context poll_context;
	unsigned int spin_ns;		/* with IB_POLL_DIRECT; see cq.c */
	unsigned int vector;		/* any number; neighbours get different CPUs */
	unsigned int depth;
	unsigned int send_size;		/* of an entry */
	struct rblk_frame_shape shape;	/* of what it receives; the limits hold for sends too */
	bool checksum;			/* of entries; needs rblk_checksum_prepare() */
	u8 ack_timeout;			/* 4.096 us << this */
	unsigned int send_buf_room;		/* bytes, for all send buffers together */
	unsigned int nr_mrs;
	unsigned int nr_rws;
	struct rblk_stash *stash;	/* where its buffers come from and go, or NULL */
};

struct rblk_send_side {
	struct rblk_message *ring;
	unsigned int ring_size;
	unsigned int next;
	unsigned int nr_free;
	unsigned int max_sges;

	/* The message being filled. */
	struct rblk_message *open;
	unsigned int nr_entries;
	u32 payload_length;
	struct list_head open_ctxs;
	bool must_signal;

	/* Work requests that await the doorbell. */
	struct ib_send_wr *first_wr;
	struct ib_send_wr *last_wr;

	struct list_head ctxs;		/* in the order of posting */
	unsigned int nr_unsignalled;
	struct ib_cqe unsignalled_cqe;
};

struct rblk_send_buf_area {
	struct rblk_buffer *chunks;
	struct rblk_send_buf *send_bufs;	/* indexed by first unit */
	struct rblk_send_map map;
};

struct rblk_recv_side {
	struct rblk_recv *ring;
	unsigned int ring_size;
	struct ib_recv_wr *unposted;
	unsigned int nr_unposted;
	void *scratch;
};

struct rblk_spinner {
	struct work_struct work;
	u64 until_ns;			/* @work's own */
	spinlock_t lock;		/* keeps @work from being queued while @stopped */
	bool stopped;
};

/*
 * Embedded in its owner, who ends it with rblk_queue_stop(),
 * rblk_queue_close() and rblk_queue_free(), however far it got.
 */
struct rblk_queue {
	struct rblk_qp_group *group;
	struct rblk_queue_config config;
	struct rdma_cm_id *cm_id;
	struct ib_cq *cq;
	struct ib_qp *qp;
	unsigned long last_poll;	/* a cookie of RCU's */
	unsigned long patience;		/* jiffies that it may yet wait for memory */
	struct rblk_spinner spinner;
	bool address_resolved;
	bool route_resolved;
	bool established;
	struct rblk_send_side send;
	struct rblk_send_buf_area area;
	struct rblk_recv_side recv;
};

/* A peer's connect request, whose magic and version have been checked. */
struct rblk_connect_request {
	struct rdma_cm_id *cm_id;
	struct rblk_wire_connect wire;
	u16 version;
	u8 read_depth;
};

struct rblk_listener {
	struct rdma_cm_id *cm_id;
	/* Returns 0 having called rblk_queue_accept(), or why it has not. */
	enum rblk_reject_reason (*on_request)(struct rblk_connect_request *req);
};

/* @then is in jiffies, and may have been read after jiffies was. */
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

static inline u16 rblk_address_port(const struct sockaddr_storage *address)
{
	return rpc_get_port((const struct sockaddr *)address);
}

static inline void rblk_address_set_port(struct sockaddr_storage *address, u16 port)
{
	rpc_set_port((struct sockaddr *)address, port);
}

/* pages.c */
struct page *rblk_block_alloc(struct rblk_queue *queue, unsigned int order);

/* buffer.c */
void rblk_stash_empty(struct rblk_stash *stash);

/* checksum.c */
int rblk_checksum_prepare(struct rblk_reason *why);
__le32 rblk_checksum(const void *data, u32 length);
__le32 rblk_checksum_sg(struct scatterlist *sg, unsigned int nents);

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
#define rblk_qp_group_fail(group, ...) rblk_qp_group_fail_as(group, RBLK_REASON_OTHER, __VA_ARGS__)
int rblk_qp_group_wait(struct rblk_qp_group *group, const bool *done,
		       unsigned long deadline);
void rblk_qp_group_signal(struct rblk_qp_group *group, bool *done);

static inline int rblk_qp_group_error(const struct rblk_qp_group *group)
{
	/* Pairs with rblk_qp_group_fail(), so that the reason can be read. */
	return smp_load_acquire(&group->error);
}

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
void rblk_queue_stop(struct rblk_queue *queue);
void rblk_queue_close(struct rblk_queue *queue);
void rblk_queue_free(struct rblk_queue *queue);

/* connect.c */
int rblk_queue_connect(struct rblk_queue *queue,
		       const struct sockaddr_storage *source,
		       const struct sockaddr_storage *target,
		       struct rblk_wire_connect *request,
		       unsigned long deadline);

/* listen.c */
int rblk_listen(struct rblk_listener *listener, sa_family_t family, u16 port);
void rblk_unlisten(struct rblk_listener *listener);
void rblk_queue_accept(struct rblk_queue *queue,
		       const struct rblk_connect_request *request);

/* recv.c */
void rblk_recv_get(struct rblk_recv *recv);
void rblk_recv_put(struct rblk_queue *queue, struct rblk_recv *recv);

/* send.c */
bool rblk_send_prepare(struct rblk_queue *queue, u32 payload_length);
void *rblk_send_entry(struct rblk_queue *queue);
void rblk_send_add_buf(struct rblk_queue *queue, struct rblk_send_buf *send_buf);
void rblk_send_invalidate(struct rblk_queue *queue, u32 rkey);
void rblk_send_flush(struct rblk_queue *queue);
void rblk_send_retire(struct rblk_queue *queue, struct rblk_send_ctx *last);

/* send-buf.c */
struct rblk_send_buf *rblk_send_buf_get(struct rblk_queue *queue, u32 length);
void rblk_send_buf_put(struct rblk_queue *queue, struct rblk_send_buf *send_buf);

/* mr.c */
int rblk_mr_create(struct rblk_queue *queue, struct rblk_mr *mr, u32 max_length);
void rblk_mr_destroy(struct rblk_queue *queue, struct rblk_mr *mr);
int rblk_mr_expose(struct rblk_queue *queue, struct rblk_mr *mr,
		   struct scatterlist *sg, int nents,
		   enum dma_data_direction direction);
void rblk_mr_invalidate(struct rblk_queue *queue, struct rblk_mr *mr);
void rblk_mr_unmap(struct rblk_queue *queue, struct rblk_mr *mr);

/* A buffer that does not start on a page takes one page more. */
static inline unsigned int rblk_mr_pages(u32 length)
{
	return DIV_ROUND_UP(length, RBLK_MR_PAGE) + 1;
}

/* rw.c */
bool rblk_rw_may_work_later(int err);
int rblk_rw_pull(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey);
int rblk_rw_push(struct rblk_queue *queue, struct rblk_rw *rw, u64 address, u32 rkey);
void rblk_rw_unmap(struct rblk_queue *queue, struct rblk_rw *rw);

/* control.c */
void rblk_control_init(struct rblk_queue *queue, struct rblk_qp_group *group,
		       const struct rblk_queue_ops *ops,
		       enum ib_poll_context poll_context);
int rblk_control_send(struct rblk_queue *queue,
		      const struct rblk_wire_control *entry, u32 padding);

#endif
