// SPDX-License-Identifier: GPL-2.0
/*
 * Scatter lists. Each DMA segment has a bounce buffer of its own, at the same
 * offset in its page, so a list keeps its gaps whether or not it is merged.
 */
#include "strict.h"

/* The DMA API's default. */
#define STRICT_MAX_SEGMENT	SZ_64K

/* Else a segment's length would overwrite an entry's. */
static_assert(IS_ENABLED(CONFIG_NEED_SG_DMA_LENGTH));

static unsigned int longest_list, joined;
module_param(longest_list, uint, 0444);
MODULE_PARM_DESC(longest_list, "Counts the entries of the longest list that was mapped");
module_param(joined, uint, 0444);
MODULE_PARM_DESC(joined, "Counts the entries that were merged into the one before");

static void strict_list_count(unsigned int nents, unsigned int segments)
{
	unsigned long flags;

	spin_lock_irqsave(&strict_lock, flags);
	longest_list = max(longest_list, nents);
	joined += nents - segments;
	spin_unlock_irqrestore(&strict_lock, flags);
}

/* Bounces the entry at *@next and up to @most - 1 more, and moves it past them. */
static struct strict_bounce *strict_segment_map(struct scatterlist **next, int most,
						enum dma_data_direction direction, gfp_t gfp)
{
	struct scatterlist *first = *next, *sg = sg_next(first);
	struct strict_bounce *bounce;
	u32 length = first->length;
	int count = 1;

	while (count < most && PAGE_ALIGNED(first->offset + length) && PAGE_ALIGNED(sg->offset) &&
	       length + sg->length <= STRICT_MAX_SEGMENT) {
		length += sg->length;
		sg = sg_next(sg);
		count++;
	}

	bounce = strict_bounce_create(offset_in_page(first->offset), length, direction, gfp);
	if (!bounce)
		return NULL;
	bounce->first = first;
	bounce->nr_entries = count;
	if (direction == DMA_TO_DEVICE)
		sg_copy_to_buffer(first, count, bounce->data, length);
	else
		memset(bounce->data, STRICT_POISON, length);
	*next = sg;
	return bounce;
}

static struct strict_bounce *strict_segment_of(struct scatterlist *sg,
					       enum dma_data_direction direction)
{
	return strict_bounce_find(sg_dma_address(sg), sg_dma_len(sg), direction);
}

static void strict_segment_forget(struct scatterlist *sg)
{
	sg_dma_address(sg) = DMA_MAPPING_ERROR;
	sg_dma_len(sg) = 0;
}

static void strict_list_flip(struct scatterlist *sg, int segments)
{
	u32 skip = strict_pick(segments);

	while (skip--)
		sg = sg_next(sg);
	strict_flip(sg_dma_address(sg), sg_dma_len(sg));
}

static void strict_list_abandon(struct scatterlist *list, int segments,
				enum dma_data_direction direction)
{
	struct scatterlist *sg;
	int i;

	for_each_sg(list, sg, segments, i) {
		strict_bounce_destroy(strict_segment_of(sg, direction));
		strict_segment_forget(sg);
	}
}

/* Returns the first segment's buffer, or NULL. */
static struct strict_bounce *strict_list_map(struct scatterlist *list, int nents,
					     enum dma_data_direction direction, gfp_t gfp)
{
	struct scatterlist *next = list, *sg;
	struct strict_bounce *bounce;
	int i, left, segments = 0;
	bool merge;

	if (strict_broken(nents > 0, "mapped an empty list") || strict_strikes(&strict_fail_map))
		return NULL;
	merge = strict_strikes(&strict_merge);
	for_each_sg(list, sg, nents, i)
		strict_segment_forget(sg);

	for (sg = list, left = nents; left; sg = sg_next(sg), segments++) {
		bounce = strict_segment_map(&next, merge ? left : 1, direction, gfp);
		if (!bounce) {
			strict_list_abandon(list, segments, direction);
			return NULL;
		}
		sg_dma_address(sg) = strict_bounce_dma(bounce);
		sg_dma_len(sg) = bounce->length;
		left -= bounce->nr_entries;
	}
	strict_list_count(nents, segments);
	if (direction == DMA_TO_DEVICE && strict_strikes(&strict_flip_data))
		strict_list_flip(list, segments);

	bounce = strict_segment_of(list, direction);
	bounce->list_entries = nents;
	bounce->list_segments = segments;
	return bounce;
}

int strict_map_sg(struct ib_device *device, struct scatterlist *sg, int nents,
		  enum dma_data_direction direction)
{
	struct strict_bounce *head = strict_list_map(sg, nents, direction, GFP_ATOMIC);

	return head ? head->list_segments : 0;
}

void strict_unmap_sg(struct ib_device *device, struct scatterlist *sg, int nents,
		     enum dma_data_direction direction)
{
	struct strict_bounce *bounce = strict_segment_of(sg, direction);
	int left;

	if (!bounce)
		return;
	strict_broken(nents == bounce->list_entries, "mapped %d entries, but unmapped %d",
		      bounce->list_entries, nents);
	strict_rkey_check_unmap(bounce);

	for (left = bounce->list_segments; left; left--, sg = sg_next(sg)) {
		bounce = strict_segment_of(sg, direction);
		if (!bounce)
			return;
		if (direction == DMA_FROM_DEVICE)
			sg_copy_from_buffer(bounce->first, bounce->nr_entries, bounce->data,
					    bounce->length);
		strict_bounce_destroy(bounce);
		strict_segment_forget(sg);
	}
}

int strict_map_mr_sg(struct ib_mr *mr, struct scatterlist *sg, int nents,
		     unsigned int *offset, unsigned int page_size)
{
	struct scatterlist *segment;
	int i;

	for_each_sg(sg, segment, nents, i)
		if (strict_broken(sg_dma_len(segment),
				  "registered %d segments of a list that has %d", nents, i))
			return -EINVAL;
	return ib_map_mr_sg(mr, sg, nents, offset, page_size);
}

/* rdma_rw maps for itself, so it is given a list of the bounce buffers. */
static bool strict_shadow_create(struct strict_bounce *head, struct scatterlist *list)
{
	struct scatterlist *sg;
	int i;

	head->shadow = kmalloc_array(head->list_segments, sizeof(*sg), GFP_KERNEL);
	if (!head->shadow)
		return false;
	sg_init_table(head->shadow, head->list_segments);
	for_each_sg(list, sg, head->list_segments, i)
		sg_set_buf(&head->shadow[i], (void *)(uintptr_t)sg_dma_address(sg), sg_dma_len(sg));
	return true;
}

int strict_rw_init(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port,
		   struct scatterlist *sg, u32 nents, u32 offset, u64 address, u32 rkey,
		   enum dma_data_direction direction)
{
	struct strict_bounce *head = strict_list_map(sg, nents, direction, GFP_KERNEL);
	int ret = -ENOMEM;

	/* That is what dma_map_sgtable() makes of a full swiotlb. */
	if (!head)
		return -EIO;
	if (!strict_strikes(&strict_fail_alloc) && strict_shadow_create(head, sg))
		ret = rdma_rw_ctx_init(ctx, qp, port, head->shadow, head->list_segments, offset,
				       address, rkey, direction);
	if (ret < 0)
		strict_unmap_sg(qp->device, sg, nents, direction);
	return ret;
}

void strict_rw_destroy(struct rdma_rw_ctx *ctx, struct ib_qp *qp, u32 port,
		       struct scatterlist *sg, u32 nents, enum dma_data_direction direction)
{
	struct strict_bounce *head = strict_segment_of(sg, direction);

	if (!head)
		return;
	rdma_rw_ctx_destroy(ctx, qp, port, head->shadow, head->list_segments, direction);
	strict_unmap_sg(qp->device, sg, nents, direction);
}
