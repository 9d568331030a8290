// SPDX-License-Identifier: GPL-2.0
/* Memory that is mapped once, for as long as a queue has it, and stashed between queues. */
#include <linux/slab.h>

#include "buffer.h"
#include "pages.h"

static_assert(BIT(RBLK_CHUNK_SHIFT) == RBLK_CHUNK_SIZE);

/* A peer can choose a size that is too small for a link. */
static unsigned int rblk_buffer_shift(u32 size)
{
	return order_base_2(max_t(u32, size, sizeof(struct llist_node)));
}

/* Either way it is aligned to its size, so that the owner can use it for DMA too. */
static void *rblk_memory_alloc(struct rblk_queue *queue, unsigned int shift)
{
	struct page *page;

	if (shift <= PAGE_SHIFT)
		return kzalloc_node(BIT(shift), GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN,
				    rblk_qp_group_node(queue->group));
	page = rblk_pages_alloc(queue, shift - PAGE_SHIFT);
	return page ? page_address(page) : NULL;
}

static void rblk_memory_free(void *memory, unsigned int shift)
{
	if (shift <= PAGE_SHIFT)
		kfree(memory);
	else
		__free_pages(virt_to_page(memory), shift - PAGE_SHIFT);
}

/* A stashed buffer starts with its own link. */
static void *rblk_stash_take(struct rblk_stash *stash, unsigned int shift)
{
	struct llist_node *link = llist_del_first(&stash->buffers[shift]);

	return link ? memset(link, 0, sizeof(*link)) : NULL;
}

/**
 * rblk_stash_empty() - free the buffers that no queue has taken
 * @stash: no queue is being built from it or freed into it; it can be used again
 *
 * Context: Process context.
 */
void rblk_stash_empty(struct rblk_stash *stash)
{
	unsigned int shift;
	void *memory;

	for (shift = 0; shift < ARRAY_SIZE(stash->buffers); shift++)
		while ((memory = rblk_stash_take(stash, shift)))
			rblk_memory_free(memory, shift);
}
EXPORT_SYMBOL_GPL(rblk_stash_empty);

int rblk_buffer_create(struct rblk_queue *queue, struct rblk_buffer *buffer,
		       u32 size, enum dma_data_direction direction)
{
	struct rblk_stash *stash = queue->config.stash;
	struct rblk_qp_group *group = queue->group;
	unsigned int shift = rblk_buffer_shift(size);

	buffer->data = (stash ? rblk_stash_take(stash, shift) : NULL) ?:
		       rblk_memory_alloc(queue, shift);
	if (!buffer->data)
		return -ENOMEM;

	buffer->size = size;
	buffer->direction = direction;
	buffer->dma = ib_dma_map_single(group->device, buffer->data, size,
					direction);
	if (ib_dma_mapping_error(group->device, buffer->dma))
		return -ENOMEM;
	buffer->mapped = true;
	return 0;
}

void rblk_buffer_unmap(struct rblk_qp_group *group, struct rblk_buffer *buffer)
{
	if (buffer->mapped)
		ib_dma_unmap_single(group->device, buffer->dma, buffer->size,
				    buffer->direction);
	buffer->mapped = false;
}

void rblk_buffer_free(struct rblk_queue *queue, struct rblk_buffer *buffer)
{
	unsigned int shift = rblk_buffer_shift(buffer->size);
	struct rblk_stash *stash = queue->config.stash;

	if (!buffer->data)
		return;
	if (stash)
		llist_add(buffer->data, &stash->buffers[shift]);
	else
		rblk_memory_free(buffer->data, shift);
}

void rblk_chunk_close(struct rblk_queue *queue, struct rblk_item *item)
{
	rblk_buffer_unmap(queue->group, &rblk_to_chunk(item)->buffer);
}

void rblk_chunk_free(struct rblk_queue *queue, struct rblk_item *item)
{
	rblk_buffer_free(queue, &rblk_to_chunk(item)->buffer);
}
