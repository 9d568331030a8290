// SPDX-License-Identifier: GPL-2.0
/*
 * The area that outgoing payloads are sent from. It is mapped once, and handed
 * out in units. Spans taken one after another are mostly adjacent, so a batch
 * usually needs a single SGE.
 */
#include <linux/bitmap.h>
#include <linux/slab.h>

#include "internal.h"

#define RBLK_UNITS_PER_CHUNK	(RBLK_CHUNK_SIZE / RBLK_SPAN_UNIT)
#define RBLK_UNITS_PER_SPAN	(RBLK_MAX_SPAN / RBLK_SPAN_UNIT)

static unsigned int rblk_span_units(u32 length)
{
	return DIV_ROUND_UP(length, RBLK_SPAN_UNIT);
}

static unsigned int rblk_area_chunks(const struct rblk_span_area *area)
{
	return DIV_ROUND_UP(area->nr_units, RBLK_UNITS_PER_CHUNK);
}

static struct rblk_buffer *rblk_span_chunk(struct rblk_span_area *area,
					   const struct rblk_span *span)
{
	return &area->chunks[(size_t)(span - area->spans) / RBLK_UNITS_PER_CHUNK];
}

/*
 * Takes room for @length bytes, at most RBLK_MAX_SPAN. On NULL, flush and try
 * again after the next sent() or rblk_span_put().
 */
struct rblk_span *rblk_span_get(struct rblk_queue *queue, u32 length)
{
	unsigned int units = rblk_span_units(length);
	struct rblk_span_area *area = &queue->area;
	struct rblk_buffer *chunk;
	struct rblk_span *span;
	unsigned long first;

	/* Natural alignment keeps a span within its chunk. */
	first = bitmap_find_next_zero_area(area->busy, area->nr_units, 0, units,
					   roundup_pow_of_two(units) - 1);
	if (first >= area->nr_units)
		return NULL;
	bitmap_set(area->busy, first, units);

	span = &area->spans[first];
	span->length = length;
	chunk = rblk_span_chunk(area, span);
	rblk_buffer_for_cpu(queue->domain, chunk, span->data - chunk->data,
			    length);
	return span;
}
EXPORT_SYMBOL_GPL(rblk_span_get);

/* Gives back a span that will not be sent. */
void rblk_span_put(struct rblk_queue *queue, struct rblk_span *span)
{
	bitmap_clear(queue->area.busy, span - queue->area.spans,
		     rblk_span_units(span->length));
}
EXPORT_SYMBOL_GPL(rblk_span_put);

static void rblk_span_release(struct rblk_queue *queue, struct rblk_hold *hold)
{
	rblk_span_put(queue, container_of(hold, struct rblk_span, hold));
}

/* Gives a filled span to the adapter, and returns its address there. */
u64 rblk_span_hand_over(struct rblk_queue *queue, struct rblk_span *span)
{
	struct rblk_buffer *chunk = rblk_span_chunk(&queue->area, span);
	u32 offset = span->data - chunk->data;

	rblk_buffer_for_device(queue->domain, chunk, offset, span->length);
	queue->area.nr_unsignalled += rblk_span_units(span->length);
	return chunk->dma + offset;
}

/*
 * Each busy unit can spoil one aligned place for a largest span. Holding fewer
 * units than there are places therefore always leaves one free.
 */
bool rblk_area_needs_signal(const struct rblk_span_area *area)
{
	return area->nr_unsignalled &&
	       area->nr_unsignalled >= area->nr_units / RBLK_UNITS_PER_SPAN;
}

int rblk_area_create(struct rblk_queue *queue)
{
	const struct rblk_queue_config *config = &queue->config;
	struct rblk_span_area *area = &queue->area;
	int node = rblk_domain_node(queue->domain);
	unsigned int i, units;

	if (!config->shape.max_payload)
		return 0;

	/* In whole places for a largest span. */
	units = round_up(rblk_span_units(config->span_room), RBLK_UNITS_PER_SPAN);
	area->busy = bitmap_zalloc_node(units, GFP_KERNEL, node);
	area->spans = kvzalloc_node(array_size(units, sizeof(*area->spans)),
				    GFP_KERNEL, node);
	area->chunks = kcalloc_node(DIV_ROUND_UP(units, RBLK_UNITS_PER_CHUNK),
				    sizeof(*area->chunks), GFP_KERNEL, node);
	if (!area->busy || !area->spans || !area->chunks)
		return -ENOMEM;
	area->nr_units = units;

	for (i = 0; i < rblk_area_chunks(area); i++) {
		u32 left = units * RBLK_SPAN_UNIT - i * RBLK_CHUNK_SIZE;
		int err = rblk_buffer_create(queue, &area->chunks[i],
					     min_t(u32, left, RBLK_CHUNK_SIZE), DMA_TO_DEVICE);

		if (err)
			return err;
	}
	for (i = 0; i < units; i++) {
		struct rblk_span *span = &area->spans[i];

		span->hold.release = rblk_span_release;
		span->data = rblk_span_chunk(area, span)->data +
			     (size_t)(i % RBLK_UNITS_PER_CHUNK) * RBLK_SPAN_UNIT;
	}
	return 0;
}

void rblk_area_unmap(struct rblk_queue *queue)
{
	unsigned int i;

	for (i = 0; i < rblk_area_chunks(&queue->area); i++)
		rblk_buffer_unmap(queue->domain, &queue->area.chunks[i]);
}

void rblk_area_free(struct rblk_queue *queue)
{
	struct rblk_span_area *area = &queue->area;
	unsigned int i;

	for (i = 0; i < rblk_area_chunks(area); i++)
		rblk_buffer_free(queue, &area->chunks[i]);
	kfree(area->chunks);
	kvfree(area->spans);
	bitmap_free(area->busy);
}
