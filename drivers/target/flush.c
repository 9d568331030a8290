// SPDX-License-Identifier: GPL-2.0
/*
 * A flush that fails may have dropped the cache, and its reply may get lost. So
 * it gives the export a new incarnation, and no flush succeeds for a connection
 * of an old one. Bios can end out of order, so a flush is judged only once all
 * that were in the disk beside it have ended too.
 */
#include <common/convert.h>

#include "export.h"
#include "flush.h"
#include "io.h"

void rblkt_flushes_init(struct rblkt_flushes *flushes)
{
	spin_lock_init(&flushes->lock);
	INIT_LIST_HEAD(&flushes->running);
	INIT_LIST_HEAD(&flushes->ended);
}

void rblkt_flush_begin(struct rblkt_command *command)
{
	struct rblkt_flushes *flushes = &command->queue->params->export->flushes;

	spin_lock_irq(&flushes->lock);
	command->flush_number = ++flushes->latest;
	list_add_tail(&command->entry, &flushes->running);
	spin_unlock_irq(&flushes->lock);
}

static void rblkt_flushes_judge(struct rblkt_export *export, struct list_head *judged)
{
	struct rblkt_flushes *flushes = &export->flushes;
	struct rblkt_command *command, *next, *oldest;

	oldest = list_first_entry_or_null(&flushes->running, struct rblkt_command, entry);
	list_for_each_entry_safe(command, next, &flushes->ended, entry) {
		if (oldest && oldest->flush_number <= command->flush_number)
			return;
		if (command->status == RBLK_STATUS_OK &&
		    command->queue->params->incarnation != atomic64_read(&export->incarnation))
			command->status = RBLK_STATUS_IO_ERROR;
		list_move_tail(&command->entry, judged);
	}
}

/* Any context. */
void rblkt_flush_end(struct rblkt_command *command)
{
	struct rblkt_export *export = command->queue->params->export;
	struct rblkt_command *each, *next;
	unsigned long flags;
	LIST_HEAD(judged);

	spin_lock_irqsave(&export->flushes.lock, flags);
	if (unlikely(command->status != RBLK_STATUS_OK))
		atomic64_inc(&export->incarnation);
	command->flush_number = export->flushes.latest;
	rblkt_change_state(command, RBLKT_JUDGING_FLUSH);
	list_move_tail(&command->entry, &export->flushes.ended);
	rblkt_flushes_judge(export, &judged);
	spin_unlock_irqrestore(&export->flushes.lock, flags);

	/* Outside the lock, since the last of these can let the export go. */
	list_for_each_entry_safe(each, next, &judged, entry) {
		list_del(&each->entry);
		rblkt_queue_bio_ended(each);
	}
}
