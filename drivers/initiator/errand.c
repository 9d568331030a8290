// SPDX-License-Identifier: GPL-2.0
/* An errand into a command. Its data is always registered, so it needs no send buffer. */
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/scatterlist.h>

#include <rblk/fabric.h>

#include "hctx.h"
#include "io.h"
#include "replay.h"
#include "tag.h"
#include "volume.h"

static int rblk_errand_to_sg(const struct rblk_errand *errand, struct scatterlist *table)
{
	unsigned int first = errand->offset >> PAGE_SHIFT;
	u32 left = le32_to_cpu(errand->command.length);
	u32 offset = offset_in_page(errand->offset);
	int i, nents = (int)DIV_ROUND_UP(offset + left, PAGE_SIZE);

	sg_init_table(table, nents);
	for (i = 0; i < nents; i++) {
		u32 length = min_t(u32, left, PAGE_SIZE - offset);

		sg_set_page(&table[i], errand->pages ? errand->pages[first + i] : ZERO_PAGE(0),
			    length, offset);
		left -= length;
		offset = 0;
	}
	return nents;
}

static enum rblk_status rblk_errand_register(struct rblk_io_queue *queue, struct rblk_tag *tag,
					     const struct rblk_errand *errand)
{
	enum rblk_status status;
	int nents;

	rblk_io_lock(&queue->fabric);
	rblk_take_mr(queue, tag, le32_to_cpu(errand->command.length));
	rblk_io_send_and_unlock(&queue->fabric);
	if (!tag->mr)
		return RBLK_STATUS_AGAIN;

	nents = rblk_errand_to_sg(errand, tag->mr->table);
	status = rblk_map_data(queue, tag, tag->mr->table, nents);
	if (status == RBLK_STATUS_OK)
		return status;
	rblk_io_lock(&queue->fabric);
	rblk_give_mr_back(queue, tag);
	rblk_io_send_and_unlock(&queue->fabric);
	return status;
}

/* For the worker of the queue's path. Returns AGAIN if there is no MR or mapping just now. */
enum rblk_status rblk_send_errand(struct rblk_io_queue *queue, unsigned int index)
{
	const struct rblk_errand *errand = &queue->hctx->volume->replay.errands[index];
	struct rblk_tag *tag = &queue->tags[index];
	enum rblk_status status = RBLK_STATUS_OK;

	tag->op = errand->command.op;
	tag->route = RBLK_NO_DATA;
	tag->checksum = 0;
	if (tag->op == RBLK_OP_READ || tag->op == RBLK_OP_WRITE) {
		tag->route = RBLK_REGISTERED;
		status = rblk_errand_register(queue, tag, errand);
	}
	if (status != RBLK_STATUS_OK)
		return status;

	rblk_io_lock(&queue->fabric);
	tag->sent_ns = ktime_get_ns();
	rblk_tag_claim(tag, NULL);
	queue->nr_sent++;
	list_add_tail(&tag->entry, &queue->ready);
	rblk_io_send_and_unlock(&queue->fabric);
	return RBLK_STATUS_OK;
}

void rblk_describe_errand(const struct rblk_io_queue *queue, const struct rblk_tag *tag,
			  struct rblk_wire_command *command)
{
	u16 index = tag - queue->tags;

	*command = queue->hctx->volume->replay.errands[index].command;
	command->tag = cpu_to_le16(index);
	command->checksum = tag->checksum;
}
