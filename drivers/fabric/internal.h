/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_INTERNAL_H
#define RBLK_FABRIC_INTERNAL_H

#include <rblk/fabric.h>

#define RBLK_MAX_SEND_SGES	16
#define RBLK_REPOST_BATCH	4
#define RBLK_SEND_BUF_UNIT		SZ_4K
#define RBLK_BLOCK_PATIENCE	(2UL * HZ)

/* Less in a shallow queue, which then needs fewer messages. */
static inline unsigned int rblk_signal_interval(unsigned int depth)
{
	return clamp(depth, 8U, 16U);
}

/* What follows the payload in the largest message. */
static inline u32 rblk_tail_size(const struct rblk_queue_config *config, u32 entry_size)
{
	return config->shape.max_entries * entry_size + sizeof(struct rblk_wire_trailer);
}

/* Of @length bytes of entries, and the trailer that follows them. */
static inline __le32 rblk_tail_checksum(const void *tail, u32 length)
{
	return rblk_checksum(tail, length + offsetof(struct rblk_wire_trailer, checksum));
}

/* block.c */
int rblk_block_init(void);
void rblk_block_exit(void);

/* buffer.c */
int rblk_buffer_create(struct rblk_queue *queue, struct rblk_buffer *buffer,
		       u32 size, enum dma_data_direction direction);
void rblk_buffer_unmap(struct rblk_qp_group *group, struct rblk_buffer *buffer);
void rblk_buffer_free(struct rblk_queue *queue, struct rblk_buffer *buffer);

static inline void rblk_buffer_for_cpu(struct rblk_qp_group *group,
				       const struct rblk_buffer *buffer,
				       u32 offset, u32 length)
{
	ib_dma_sync_single_for_cpu(group->device, buffer->dma + offset,
				   length, buffer->direction);
}

static inline void rblk_buffer_for_device(struct rblk_qp_group *group,
					  const struct rblk_buffer *buffer,
					  u32 offset, u32 length)
{
	ib_dma_sync_single_for_device(group->device, buffer->dma + offset,
				      length, buffer->direction);
}

/* checksum.c */
void rblk_checksum_exit(void);

/* cq.c */
int rblk_cq_create(struct rblk_queue *queue, unsigned int nr_cqes);
void rblk_cq_drain(struct rblk_queue *queue);
void rblk_cq_free(struct rblk_queue *queue);
int rblk_cq_init(void);
void rblk_cq_exit(void);

/* qp-group.c */
bool rblk_have_adapter(void);
int rblk_qp_group_bind(struct rblk_qp_group *group, struct ib_device *device);

/* limits.c */
bool rblk_adapter_usable(struct ib_device *device);
void rblk_queue_size(const struct rblk_queue *queue, struct ib_qp_cap *cap,
		     unsigned int *nr_cqes);
unsigned int rblk_send_ring_size(unsigned int depth);
unsigned int rblk_recv_ring_size(unsigned int depth);
unsigned int rblk_send_sges(const struct rblk_queue *queue);

/* queue.c */
int rblk_queue_create(struct rblk_queue *queue);
int rblk_queue_cm_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event);
bool rblk_completed_well(struct rblk_queue *queue, const struct ib_wc *wc);

/* recv.c */
int rblk_recv_create(struct rblk_queue *queue);
void rblk_recv_unmap(struct rblk_queue *queue);
void rblk_recv_free(struct rblk_queue *queue);

/* send.c */
int rblk_send_create(struct rblk_queue *queue);
void rblk_send_unmap(struct rblk_queue *queue);
void rblk_send_free(struct rblk_queue *queue);
void rblk_send_chain(struct rblk_queue *queue, struct ib_send_wr *wr);
void rblk_send_signal_alone(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
void rblk_send_signal(struct rblk_queue *queue, struct rblk_send_ctx *ctx);
void rblk_send_ctx_briefly(struct rblk_queue *queue, struct rblk_send_ctx *ctx);

/* send-buf.c */
int rblk_area_create(struct rblk_queue *queue);
void rblk_area_unmap(struct rblk_queue *queue);
void rblk_area_free(struct rblk_queue *queue);
u64 rblk_send_buf_hand_over(struct rblk_queue *queue, struct rblk_send_buf *send_buf);
bool rblk_area_needs_signal(const struct rblk_send_buf_area *area);

#endif
