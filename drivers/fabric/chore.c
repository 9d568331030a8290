// SPDX-License-Identifier: GPL-2.0
/*
 * Chores: the verbs of a teardown that mostly wait, run side by side. A drain waits for
 * a timer of 20 ms on an E810, and the end of an MR for an RCU grace period on Omni-Path.
 * A connection can have dozens of the first and thousands of the second.
 *
 * Whoever finishes a chore that no worker has taken up runs it, so a teardown needs no
 * new thread when memory is short.
 */
#include <linux/sched/mm.h>

#include "chore.h"

/* Enough for the MRs of a queue of the default depth to share a grace period. */
#define RBLK_CHORES_AT_ONCE	128

static struct workqueue_struct *rblk_chore_wqs[RBLK_NR_URGENCIES];

static void rblk_chore_work(struct work_struct *work)
{
	struct rblk_chore *chore = container_of(work, struct rblk_chore, work);
	unsigned long before = current->flags & (PF_MEMALLOC | PF_MEMALLOC_NOIO);

	memalloc_noio_save();
	if (chore->may_use_reserve)
		memalloc_noreclaim_save();
	chore->run(chore);
	current_restore_flags(before, PF_MEMALLOC | PF_MEMALLOC_NOIO);
}

/* Unless it has been started already. It may allocate as its caller may. */
void rblk_chore_start(struct rblk_chore *chore, void (*run)(struct rblk_chore *chore),
		      enum rblk_urgency urgency)
{
	if (chore->run)
		return;
	chore->run = run;
	chore->may_use_reserve = current->flags & PF_MEMALLOC;
	INIT_WORK(&chore->work, rblk_chore_work);
	queue_work(rblk_chore_wqs[urgency], &chore->work);
}

/* Returns when it has run, if it was ever started. Not for another chore to call. */
void rblk_chore_finish(struct rblk_chore *chore)
{
	if (chore->run && cancel_work_sync(&chore->work))
		chore->run(chore);
}

int rblk_chores_init(void)
{
	struct workqueue_struct **wqs = rblk_chore_wqs;

	wqs[RBLK_CHORE_URGENT] = alloc_workqueue("rblk_stop", WQ_MEM_RECLAIM | WQ_UNBOUND |
						 WQ_HIGHPRI, RBLK_CHORES_AT_ONCE);
	if (!wqs[RBLK_CHORE_URGENT])
		return -ENOMEM;
	wqs[RBLK_CHORE_TIDYING] = alloc_workqueue("rblk_tidy", WQ_MEM_RECLAIM | WQ_UNBOUND,
						  RBLK_CHORES_AT_ONCE);
	if (wqs[RBLK_CHORE_TIDYING])
		return 0;
	destroy_workqueue(wqs[RBLK_CHORE_URGENT]);
	return -ENOMEM;
}

void rblk_chores_exit(void)
{
	destroy_workqueue(rblk_chore_wqs[RBLK_CHORE_TIDYING]);
	destroy_workqueue(rblk_chore_wqs[RBLK_CHORE_URGENT]);
}
