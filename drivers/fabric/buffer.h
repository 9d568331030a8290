/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_BUFFER_H
#define RBLK_FABRIC_BUFFER_H

#include <rblk/fabric.h>

/* A stock's item that is one buffer: a part of an rw's memory, or of the send area. */
struct rblk_chunk {
	struct rblk_item item;		/* on its rw's list, while it has one */
	struct rblk_buffer buffer;
};

int rblk_buffer_create(struct rblk_queue *queue, struct rblk_buffer *buffer,
		       u32 size, enum dma_data_direction direction);
void rblk_buffer_unmap(struct rblk_qp_group *group, struct rblk_buffer *buffer);
void rblk_buffer_free(struct rblk_queue *queue, struct rblk_buffer *buffer);
void rblk_chunk_close(struct rblk_queue *queue, struct rblk_item *item);
void rblk_chunk_free(struct rblk_queue *queue, struct rblk_item *item);

static inline struct rblk_chunk *rblk_to_chunk(struct rblk_item *item)
{
	return container_of(item, struct rblk_chunk, item);
}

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

#endif
