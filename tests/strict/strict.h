/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The strict mode: a second rblk_fabric.ko, for tests, under which Soft-RoCE
 * forgives as little as an adapter behind an IOMMU and a bounce buffer. What
 * the fabric layer does wrong is a WARN. modinfo lists the parameters, and
 * faults.c says how to set a fault.
 */
#ifndef RBLK_STRICT_H
#define RBLK_STRICT_H

#include <linux/bitmap.h>
#include <linux/module.h>
#include <linux/rbtree.h>
#include <linux/slab.h>

#include <rblk/fabric.h>

#define STRICT_POISON	0xdb

/* True, and a warning, unless @rule holds. */
#define strict_broken(rule, fmt, ...) \
	WARN_ONCE(!(rule), "rblk strict: " fmt "\n", ##__VA_ARGS__)

/* Something that happens on cue. Guarded by strict_lock. */
struct strict_fault {
	unsigned int interval;
	unsigned int countdown;
	unsigned int left;
	unsigned int struck;
};

/* What the adapter sees of one DMA segment, from its mapping to its unmapping. */
struct strict_bounce {
	struct rb_node node;		/* under strict_lock, as is uses */
	struct list_head uses;
	void *data;			/* its address is the DMA address */
	u32 length;
	enum dma_data_direction direction;

	/* Of a single buffer. */
	void *cpu;
	unsigned long *taken;		/* bytes that are synced for the CPU */

	/* Of a part of a list. */
	struct scatterlist *first;
	int nr_entries;

	/* Of the whole list, in its first part. */
	int list_entries;
	int list_segments;
	struct scatterlist *shadow;	/* what rdma_rw was given for the list */
	const struct ib_pd *pd;		/* while its rkey is open; under strict_lock */
	u32 rkey;
	struct list_head open_entry;
};

/* A work request's claim on part of a bounce buffer. */
struct strict_use {
	struct list_head entry;
	u32 offset;
	u32 length;
};

/* A work request, from its posting until its completion or a later one is polled. */
struct strict_slot {
	struct ib_cqe cqe;
	struct ib_cqe *owner;
	struct strict_ring *ring;
	u64 number;
	struct strict_use *uses;
	int nr_uses;
};

/* A send or receive queue of just the size that was asked for. */
struct strict_ring {
	struct strict_slot *slots;
	struct strict_use *uses;
	u32 size;
	u32 max_sges;
	u64 posted;			/* under strict_lock, as is retired */
	u64 retired;
};

/* A CQ and its one QP. Freed with the CQ. */
struct strict_queue {
	unsigned long drained_at;	/* a cookie of RCU's */
	bool drained;
	const struct ib_pd *pd;		/* while it has a QP */
	u32 nr_rw_mrs;
	u32 nr_cqes;
	enum ib_poll_context poll_context;
	struct strict_ring send;
	struct strict_ring recv;
};

/* adapter.c */
u32 strict_max_inline(void);
int strict_adapter_node(struct ib_device *device);
int strict_register_client(struct ib_client *client);
void strict_unregister_client(struct ib_client *client);

/* alloc.c */
void *strict_kmalloc(size_t size, gfp_t gfp, int node);
void *strict_kzalloc(size_t size, gfp_t gfp, int node);
void *strict_kvzalloc(size_t size, gfp_t gfp, int node);
unsigned long *strict_bitmap_zalloc(unsigned int bits, gfp_t gfp, int node);
const void *strict_freeing(const void *memory);
void strict_alloc_exit(void);

/* bounce.c */
extern spinlock_t strict_lock;
struct strict_bounce *strict_bounce_create(unsigned int page_offset, u32 length,
					   enum dma_data_direction direction, gfp_t gfp);
void strict_bounce_destroy(struct strict_bounce *bounce);
struct strict_bounce *strict_bounce_find(u64 dma, u32 length,
					 enum dma_data_direction direction);
bool strict_bounce_idle(struct strict_bounce *bounce, u32 offset, u32 length);
bool strict_bounce_use(struct strict_use *use, u64 dma, u32 length,
		       enum dma_data_direction direction);
void strict_bounce_exit(void);

static inline u64 strict_bounce_dma(const struct strict_bounce *bounce)
{
	return (uintptr_t)bounce->data;
}

/* delays.c */
void strict_delay_command(void);
void strict_delay_destruction(void);
void strict_delay_drain(void);

/* faults.c */
extern struct strict_fault strict_fail_alloc, strict_fail_map, strict_fail_mr;
extern struct strict_fault strict_fail_post_send, strict_fail_post_recv;
extern struct strict_fault strict_flip_data, strict_flip_entry, strict_merge;
bool strict_strikes(struct strict_fault *fault);
u32 strict_pick(u32 range);
void strict_flip(u64 dma, u32 length);

/* list.c */
int strict_map_sg(struct ib_device *device, struct scatterlist *sg, int nents,
		  enum dma_data_direction direction);
void strict_unmap_sg(struct ib_device *device, struct scatterlist *sg, int nents,
		     enum dma_data_direction direction);
int strict_map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int nents,
		     unsigned int *offset, unsigned int page_size);
int strict_rw_init(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port,
		   struct scatterlist *sg, u32 nents, u32 offset, u64 address, u32 rkey,
		   enum dma_data_direction direction);
void strict_rw_destroy(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port,
		       struct scatterlist *sg, u32 nents, enum dma_data_direction direction);

/* post.c */
int strict_post_send(struct ib_qp *qp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr);
int strict_post_recv(struct ib_qp *qp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr);

/* qp.c */
int strict_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask);
void strict_check_access(const struct rdma_cm_id *cm_id);
void strict_note_qp(struct ib_qp *qp);

/* ring.c */
int strict_ring_create(struct strict_ring *ring, u32 size, u32 max_sges);
void strict_ring_free(struct strict_ring *ring);
bool strict_ring_has_room(struct strict_ring *ring);
struct strict_slot *strict_ring_take(struct strict_ring *ring, struct ib_cqe *owner);
void strict_ring_retire(struct strict_ring *ring, u64 end);

/* rkeys.c */
void strict_rkey_open(const struct ib_reg_wr *wr, enum dma_data_direction direction);
void strict_rkey_close(const struct ib_pd *pd, u32 rkey);
void strict_rkey_check_unmap(struct strict_bounce *head);

/* single.c */
u64 strict_map_single(struct ib_device *device, void *cpu, size_t size,
		      enum dma_data_direction direction);
int strict_mapping_error(struct ib_device *device, u64 dma);
void strict_unmap_single(struct ib_device *device, u64 dma, size_t size,
			 enum dma_data_direction direction);
void strict_sync_for_cpu(struct ib_device *device, u64 dma, size_t size,
			 enum dma_data_direction direction);
void strict_sync_for_device(struct ib_device *device, u64 dma, size_t size,
			    enum dma_data_direction direction);

/* subnet.c */
bool strict_protocol_ib(const struct ib_device *device, u32 port);
int strict_resolve_route(struct rdma_cm_id *cm_id, unsigned long timeout_ms);

/* verbs.c */
struct strict_queue *strict_queue_of(const struct ib_cq *cq);
struct rdma_cm_id *strict_create_id(struct net *net, rdma_cm_event_handler handler,
				    void *context, enum rdma_ucm_port_space space,
				    enum ib_qp_type type);
int strict_connect(struct rdma_cm_id *cm_id, struct rdma_conn_param *param);
int strict_accept(struct rdma_cm_id *cm_id, struct rdma_conn_param *param);
const void *strict_reject_data(struct rdma_cm_id *cm_id, struct rdma_cm_event *event, u8 *length);
struct ib_pd *strict_alloc_pd(struct ib_device *device, unsigned int flags);
struct ib_mr *strict_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 pages);
int strict_dereg_mr(struct ib_mr *mr);
struct ib_cq *strict_alloc_cq(struct ib_device *device, void *context, int nr_cqes,
			      int vector, enum ib_poll_context poll_context);
void strict_free_cq(struct ib_cq *cq);
struct ib_qp *strict_create_qp(struct ib_pd *pd, struct ib_qp_init_attr *attr);
int strict_create_cm_qp(struct rdma_cm_id *cm_id, struct ib_pd *pd, struct ib_qp_init_attr *attr);
void strict_drain_qp(struct ib_qp *qp);
int strict_destroy_qp(struct ib_qp *qp);
void strict_destroy_cm_qp(struct rdma_cm_id *cm_id);
bool strict_pd_drained(const struct ib_pd *pd);

#endif
