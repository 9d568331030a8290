// SPDX-License-Identifier: GPL-2.0
/*
 * The memory of RDMA READs and WRITEs. A queue owns one rw and one chunk. That is
 * enough to move any length piece by piece, so it can go on whatever others have taken.
 * One that cannot use pieces owns the chunks for a largest rw.
 */
#include "buffer.h"
#include "rw.h"
#include "stock.h"
#include "supply.h"

/* Returns how many of @count chunks to make do with, or 0 to wait. */
static unsigned int rblk_chunks_to_take(struct rblk_queue *queue, unsigned int count)
{
	struct rblk_stock *chunks = &queue->stocks[RBLK_STOCK_RW_CHUNKS];

	if (likely(chunks->nr_free >= count))
		return count;
	/* None will be lent, and none is to come back. */
	if (rblk_stock_refused(chunks) && chunks->nr_free == chunks->nr_all)
		return chunks->nr_free;
	rblk_stock_want(queue, chunks, count - chunks->nr_free);
	return 0;
}

/**
 * rblk_rw_get() - take an rw, with memory
 * @queue: has rws
 * @length: from 1 byte to the queue's max_rw_length
 *
 * Its room is less than @length only if nothing can be borrowed, no other rw of the
 * queue's is in use, and the queue does not have whole_rws.
 *
 * Context: Under the queue's lock.
 * Return: one for rblk_rw_select(), or NULL. Then try again at the next event.
 */
struct rblk_rw *rblk_rw_get(struct rblk_queue *queue, u32 length)
{
	struct rblk_stock *rws = &queue->stocks[RBLK_STOCK_RWS];
	unsigned int count;
	struct rblk_rw *rw;

	if (unlikely(!rws->nr_free)) {
		rblk_stock_want(queue, rws, 1);
		return NULL;
	}
	count = rblk_chunks_to_take(queue, DIV_ROUND_UP(length, RBLK_RW_CHUNK_SIZE));
	if (unlikely(!count))
		return NULL;

	rw = container_of(rblk_stock_take(rws), struct rblk_rw, item);
	rw->room = count * RBLK_RW_CHUNK_SIZE;
	while (count--)
		list_add(&rblk_stock_take(&queue->stocks[RBLK_STOCK_RW_CHUNKS])->entry,
			 &rw->chunks);
	return rw;
}
EXPORT_SYMBOL_GPL(rblk_rw_get);

/**
 * rblk_rw_select() - set the length of an rw's next transfer, and fill in its vecs
 * @queue: the one that it came from
 * @rw: not on the wire. Its memory is then the CPU's, with stale contents
 * @length: from 1 byte to its room
 *
 * Context: Under the queue's lock.
 */
void rblk_rw_select(struct rblk_queue *queue, struct rblk_rw *rw, u32 length)
{
	struct rblk_chunk *chunk;

	rw->length = length;
	rw->nr_vecs = 0;
	list_for_each_entry(chunk, &rw->chunks, item.entry) {
		u32 piece = min(length, RBLK_RW_CHUNK_SIZE);

		if (!piece)
			break;
		rblk_buffer_for_cpu(queue->group, &chunk->buffer, 0, piece);
		rw->nr_vecs += rblk_bvecs_set(rw->vecs + rw->nr_vecs, chunk->buffer.data, piece);
		length -= piece;
	}
}
EXPORT_SYMBOL_GPL(rblk_rw_select);

/**
 * rblk_rw_put() - give back an rw and its memory
 * @queue: the one that it came from
 * @rw: not on the wire
 *
 * Context: Under the queue's lock.
 */
void rblk_rw_put(struct rblk_queue *queue, struct rblk_rw *rw)
{
	struct rblk_item *chunk, *next;

	list_for_each_entry_safe(chunk, next, &rw->chunks, entry)
		rblk_stock_put(&queue->stocks[RBLK_STOCK_RW_CHUNKS], chunk);
	INIT_LIST_HEAD(&rw->chunks);
	rblk_stock_put(&queue->stocks[RBLK_STOCK_RWS], &rw->item);
}
EXPORT_SYMBOL_GPL(rblk_rw_put);

/**
 * rblk_rw_shed() - repay at once the memory that no rw is using
 * @queue: keeps enough for one largest rw, if it has that much
 *
 * Context: Under the queue's lock.
 */
void rblk_rw_shed(struct rblk_queue *queue)
{
	struct rblk_stock *chunks = &queue->stocks[RBLK_STOCK_RW_CHUNKS];
	unsigned int keep = RBLK_MAX_IO / RBLK_RW_CHUNK_SIZE;

	if (!chunks->nr_free || chunks->nr_all <= keep)
		return;
	rblk_stock_shed(chunks, chunks->nr_all - keep);
	rblk_supplier_schedule(queue);
}
EXPORT_SYMBOL_GPL(rblk_rw_shed);

/* One that has been pushed outlives its tag. */
static struct rblk_stock_size rblk_rws_size(const struct rblk_queue_config *config)
{
	if (!config->max_rw_length)
		return (struct rblk_stock_size) {};
	return (struct rblk_stock_size) {
		.structure	= sizeof(struct rblk_rw),
		.nr_own		= 1,
		.nr_most	= config->depth + RBLK_MAX_RWS_ON_WIRE,
	};
}

static int rblk_rw_create(struct rblk_queue *queue, struct rblk_item *item)
{
	struct rblk_rw *rw = container_of(item, struct rblk_rw, item);

	INIT_LIST_HEAD(&rw->chunks);
	rw->ctx.release = rblk_rw_done;
	return 0;
}

const struct rblk_stock_kind rblk_rw_kind = {
	.use	= RBLK_FOR_RWS,
	.size	= rblk_rws_size,
	.create	= rblk_rw_create,
};

static struct rblk_stock_size rblk_rw_chunks_size(const struct rblk_queue_config *config)
{
	struct rblk_stock_size size = rblk_rws_size(config);

	if (size.nr_own) {
		size.structure = sizeof(struct rblk_chunk);
		size.buffers = RBLK_RW_CHUNK_SIZE;
		size.nr_most *= RBLK_MAX_CHUNKS;
		if (config->whole_rws)
			size.nr_own = DIV_ROUND_UP(config->max_rw_length, RBLK_RW_CHUNK_SIZE);
	}
	return size;
}

/* It stays mapped for pushes; rdma_rw maps it again for a pull. */
static int rblk_rw_chunk_create(struct rblk_queue *queue, struct rblk_item *item)
{
	return rblk_buffer_create(queue, &rblk_to_chunk(item)->buffer, RBLK_RW_CHUNK_SIZE,
				  DMA_TO_DEVICE);
}

const struct rblk_stock_kind rblk_rw_chunk_kind = {
	.use	= RBLK_FOR_RWS,
	.size	= rblk_rw_chunks_size,
	.create	= rblk_rw_chunk_create,
	.close	= rblk_chunk_close,
	.free	= rblk_chunk_free,
};
