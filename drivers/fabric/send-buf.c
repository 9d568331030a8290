// SPDX-License-Identifier: GPL-2.0
/* The area that outgoing payloads are sent from: mapped once, and shared out by its map. */
#include <linux/bitmap.h>
#include <linux/slab.h>

#include "buffer.h"
#include "send-buf.h"

static unsigned int rblk_area_chunks(const struct rblk_send_buf_area *area)
{
	return DIV_ROUND_UP(area->map.nr_units, RBLK_UNITS_PER_CHUNK);
}

static struct rblk_buffer *rblk_send_buf_chunk(struct rblk_send_buf_area *area,
					       const struct rblk_send_buf *send_buf)
{
	return &area->chunks[(size_t)(send_buf - area->send_bufs) / RBLK_UNITS_PER_CHUNK];
}

/**
 * rblk_send_buf_get() - take room for a payload
 * @queue: has a payload in its shape
 * @length: from 1 to RBLK_MAX_SEND_BUF bytes
 *
 * Context: The send side.
 * Return: a buffer with stale contents, to be passed to rblk_send_add_buf() or
 *	rblk_send_buf_put(). On NULL, flush and try again after the next sent() or
 *	rblk_send_buf_put().
 */
struct rblk_send_buf *rblk_send_buf_get(struct rblk_queue *queue, u32 length)
{
	struct rblk_send_buf_area *area = &queue->area;
	struct rblk_buffer *chunk;
	struct rblk_send_buf *send_buf;
	unsigned long first;

	if (!rblk_send_map_take(&area->map, length, &first))
		return NULL;

	send_buf = &area->send_bufs[first];
	send_buf->length = length;
	chunk = rblk_send_buf_chunk(area, send_buf);
	rblk_buffer_for_cpu(queue->group, chunk, send_buf->data - chunk->data, length);
	return send_buf;
}
EXPORT_SYMBOL_GPL(rblk_send_buf_get);

/**
 * rblk_send_buf_put() - give back a send buffer that will not be sent
 * @queue: the one that it came from
 * @send_buf: not passed to rblk_send_add_buf()
 *
 * Context: The send side.
 */
void rblk_send_buf_put(struct rblk_queue *queue, struct rblk_send_buf *send_buf)
{
	rblk_send_map_give_back(&queue->area.map, send_buf - queue->area.send_bufs,
				send_buf->length);
}
EXPORT_SYMBOL_GPL(rblk_send_buf_put);

static void rblk_send_buf_release(struct rblk_queue *queue, struct rblk_send_ctx *ctx)
{
	rblk_send_buf_put(queue, container_of(ctx, struct rblk_send_buf, ctx));
}

/* Gives a filled send buffer to the adapter, and returns its address there. */
u64 rblk_send_buf_hand_over(struct rblk_queue *queue, struct rblk_send_buf *send_buf)
{
	struct rblk_buffer *chunk = rblk_send_buf_chunk(&queue->area, send_buf);
	u32 offset = send_buf->data - chunk->data;

	rblk_buffer_for_device(queue->group, chunk, offset, send_buf->length);
	rblk_send_map_sent(&queue->area.map, send_buf->length);
	return chunk->dma + offset;
}

int rblk_area_create(struct rblk_queue *queue)
{
	const struct rblk_queue_config *config = &queue->config;
	struct rblk_send_buf_area *area = &queue->area;
	int node = rblk_qp_group_node(queue->group);
	unsigned int i, units;

	if (!config->shape.max_payload)
		return 0;

	units = rblk_send_map_size(config->send_buf_room);
	area->map.busy = bitmap_zalloc_node(units, GFP_KERNEL, node);
	area->send_bufs = kvzalloc_node(array_size(units, sizeof(*area->send_bufs)),
					GFP_KERNEL, node);
	area->chunks = kcalloc_node(DIV_ROUND_UP(units, RBLK_UNITS_PER_CHUNK),
				    sizeof(*area->chunks), GFP_KERNEL, node);
	if (!area->map.busy || !area->send_bufs || !area->chunks)
		return -ENOMEM;
	area->map.nr_units = units;

	for (i = 0; i < rblk_area_chunks(area); i++) {
		u32 left = units * RBLK_SEND_BUF_UNIT - i * RBLK_CHUNK_SIZE;
		int err = rblk_buffer_create(queue, &area->chunks[i],
					     min_t(u32, left, RBLK_CHUNK_SIZE), DMA_TO_DEVICE);

		if (err)
			return err;
	}
	for (i = 0; i < units; i++) {
		struct rblk_send_buf *send_buf = &area->send_bufs[i];

		send_buf->ctx.release = rblk_send_buf_release;
		send_buf->data = rblk_send_buf_chunk(area, send_buf)->data +
				 (size_t)(i % RBLK_UNITS_PER_CHUNK) * RBLK_SEND_BUF_UNIT;
	}
	return 0;
}

void rblk_area_unmap(struct rblk_queue *queue)
{
	unsigned int i;

	for (i = 0; i < rblk_area_chunks(&queue->area); i++)
		rblk_buffer_unmap(queue->group, &queue->area.chunks[i]);
}

void rblk_area_free(struct rblk_queue *queue)
{
	struct rblk_send_buf_area *area = &queue->area;
	unsigned int i;

	for (i = 0; i < rblk_area_chunks(area); i++)
		rblk_buffer_free(queue, &area->chunks[i]);
	kfree(area->chunks);
	kvfree(area->send_bufs);
	bitmap_free(area->map.busy);
}
