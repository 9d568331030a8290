// SPDX-License-Identifier: GPL-2.0
/* The area that outgoing payloads are sent from: chunks that stay mapped, and their map. */
#include <linux/slab.h>

#include "buffer.h"
#include "send-buf.h"
#include "stock.h"
#include "supply.h"

/* One is filled while the other is being sent. */
#define RBLK_OWN_SEND_CHUNKS	2
/* Up to so many are borrowed just to need fewer completions. */
#define RBLK_ROOMY_SEND_CHUNKS	16

/* A chunk of the area, which is as large as a largest payload. */
struct rblk_send_chunk {
	struct rblk_chunk base;
	struct rblk_send_buf send_bufs[RBLK_UNITS_PER_CHUNK];	/* by their first units */
};

static struct rblk_send_chunk *to_send_chunk(struct rblk_item *item)
{
	return container_of(item, struct rblk_send_chunk, base.item);
}

static unsigned int rblk_send_chunk_shift(const struct rblk_queue_config *config)
{
	return order_base_2(rblk_send_buf_units(config->shape.max_payload));
}

static struct rblk_buffer *rblk_send_buf_buffer(const struct rblk_send_buf_area *area,
						const struct rblk_send_buf *send_buf)
{
	return &area->chunks[send_buf->first_unit >> area->map.chunk_shift]->base.buffer;
}

static bool rblk_area_grow(struct rblk_queue *queue)
{
	struct rblk_stock *stock = &queue->stocks[RBLK_STOCK_SEND_CHUNKS];
	struct rblk_send_buf_area *area = &queue->area;

	if (!stock->nr_free)
		return false;
	while (stock->nr_free)
		area->chunks[area->map.nr_chunks++] = to_send_chunk(rblk_stock_take(stock));
	return true;
}

/**
 * rblk_send_buf_get() - take room for a payload
 * @queue: has a payload in its shape
 * @length: from 1 byte to the most that the shape allows
 *
 * Context: Under the queue's lock.
 * Return: a buffer with stale contents, to be passed to rblk_send_add_buf() or
 *	rblk_send_buf_put(). On NULL, flush and try again at the next event.
 */
struct rblk_send_buf *rblk_send_buf_get(struct rblk_queue *queue, u32 length)
{
	struct rblk_send_buf_area *area = &queue->area;
	struct rblk_send_chunk *chunk;
	struct rblk_send_buf *send_buf;
	unsigned long first;

	while (unlikely(!rblk_send_map_take(&area->map, length, &first))) {
		if (!rblk_area_grow(queue)) {
			rblk_stock_want_more(queue, &queue->stocks[RBLK_STOCK_SEND_CHUNKS]);
			return NULL;
		}
	}

	chunk = area->chunks[first >> area->map.chunk_shift];
	send_buf = &chunk->send_bufs[first & (BIT(area->map.chunk_shift) - 1)];
	send_buf->first_unit = first;
	send_buf->length = length;
	rblk_buffer_for_cpu(queue->group, &chunk->base.buffer,
			    send_buf->data - chunk->base.buffer.data, length);
	return send_buf;
}
EXPORT_SYMBOL_GPL(rblk_send_buf_get);

/**
 * rblk_send_buf_put() - give back a send buffer that will not be sent
 * @queue: the one that it came from
 * @send_buf: not passed to rblk_send_add_buf()
 *
 * Context: Under the queue's lock.
 */
void rblk_send_buf_put(struct rblk_queue *queue, struct rblk_send_buf *send_buf)
{
	rblk_send_map_give_back(&queue->area.map, send_buf->first_unit, send_buf->length);
}
EXPORT_SYMBOL_GPL(rblk_send_buf_put);

static void rblk_send_buf_release(struct rblk_queue *queue, struct rblk_send_ctx *ctx)
{
	rblk_send_buf_put(queue, container_of(ctx, struct rblk_send_buf, ctx));
}

/* Gives a filled send buffer to the adapter, and returns its address there. */
u64 rblk_send_buf_hand_over(struct rblk_queue *queue, struct rblk_send_buf *send_buf)
{
	struct rblk_buffer *buffer = rblk_send_buf_buffer(&queue->area, send_buf);
	u32 offset = send_buf->data - buffer->data;

	rblk_buffer_for_device(queue->group, buffer, offset, send_buf->length);
	rblk_send_map_sent(&queue->area.map, send_buf->first_unit);
	return buffer->dma + offset;
}

/* For a message that is being closed: whether the area needs a completion for it. */
bool rblk_area_needs_signal(struct rblk_queue *queue)
{
	struct rblk_send_map *map = &queue->area.map;

	if (likely(!rblk_send_map_needs_signal(map)))
		return false;
	if (!rblk_area_grow(queue) && map->nr_chunks < RBLK_ROOMY_SEND_CHUNKS)
		rblk_stock_want_more(queue, &queue->stocks[RBLK_STOCK_SEND_CHUNKS]);
	return true;
}

/* Gives up the chunks that it has lately had no use for. */
void rblk_area_review(struct rblk_queue *queue)
{
	struct rblk_stock *stock = &queue->stocks[RBLK_STOCK_SEND_CHUNKS];
	struct rblk_send_buf_area *area = &queue->area;
	bool idle = !area->map.nr_used;
	unsigned int keep;

	if (!rblk_stock_borrowed(stock))
		return;
	rblk_area_grow(queue);
	keep = max(rblk_send_map_review(&area->map), stock->size.nr_own);
	while (area->map.nr_chunks > keep)
		rblk_stock_give_up(stock, &area->chunks[--area->map.nr_chunks]->base.item);

	/* What was last sent stays busy until there is a completion, so send for one. */
	if (idle && area->map.nr_spoiled && rblk_stock_borrowed(stock)) {
		queue->send.must_signal = true;
		rblk_credits_want_message(&queue->credits);
	}
}

/* Once the queue is stocked. */
int rblk_area_create(struct rblk_queue *queue)
{
	struct rblk_send_buf_area *area = &queue->area;

	area->map.chunk_shift = rblk_send_chunk_shift(&queue->config);
	area->chunks = kcalloc_node(queue->stocks[RBLK_STOCK_SEND_CHUNKS].size.nr_most,
				    sizeof(struct rblk_send_chunk *), GFP_KERNEL,
				    rblk_qp_group_node(queue->group));
	if (!area->chunks)
		return -ENOMEM;
	rblk_area_grow(queue);
	return 0;
}

void rblk_area_free(struct rblk_queue *queue)
{
	kfree(queue->area.chunks);
}

/* At most a chunk for each tag, and for each message that has not been seen to go. */
static struct rblk_stock_size rblk_send_chunks_size(const struct rblk_queue_config *config)
{
	struct rblk_stock_size size = {
		.structure	= sizeof(struct rblk_send_chunk),
		.buffers	= RBLK_SEND_BUF_UNIT << rblk_send_chunk_shift(config),
		.nr_own		= 1,
		.nr_most	= 1,
	};

	static_assert(RBLK_MAX_DEPTH + RBLK_MAX_MESSAGES <= RBLK_MAX_SEND_CHUNKS);
	if (!config->shape.max_payload)
		return (struct rblk_stock_size) {};
	if (config->ops->lock) {
		size.nr_own = RBLK_OWN_SEND_CHUNKS;
		size.nr_most = config->depth + RBLK_MAX_MESSAGES;
	}
	return size;
}

static int rblk_send_chunk_create(struct rblk_queue *queue, struct rblk_item *item)
{
	u32 size = queue->stocks[RBLK_STOCK_SEND_CHUNKS].size.buffers;
	struct rblk_send_chunk *chunk = to_send_chunk(item);
	size_t i;
	int err;

	err = rblk_buffer_create(queue, &chunk->base.buffer, size, DMA_TO_DEVICE);
	for (i = 0; !err && i < size / RBLK_SEND_BUF_UNIT; i++) {
		chunk->send_bufs[i].ctx.release = rblk_send_buf_release;
		chunk->send_bufs[i].data = chunk->base.buffer.data + i * RBLK_SEND_BUF_UNIT;
	}
	return err;
}

const struct rblk_stock_kind rblk_send_chunk_kind = {
	.use	= RBLK_FOR_MESSAGES,
	.size	= rblk_send_chunks_size,
	.create	= rblk_send_chunk_create,
	.close	= rblk_chunk_close,
	.free	= rblk_chunk_free,
};
