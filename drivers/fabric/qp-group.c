// SPDX-License-Identifier: GPL-2.0
/* The fate that a connection's queues share, and waits that a failure cuts short. */
#include <rblk/fabric.h>

void rblk_qp_group_init(struct rblk_qp_group *group,
			void (*on_failure)(struct rblk_qp_group *group))
{
	group->tos = RBLK_DEFAULT_TOS;
	group->on_failure = on_failure;
	spin_lock_init(&group->lock);
	init_waitqueue_head(&group->wait);
}
EXPORT_SYMBOL_GPL(rblk_qp_group_init);

/* Fails @group unless it has failed before. Returns its first error. */
int rblk_qp_group_fail_as(struct rblk_qp_group *group, enum rblk_reason_code code, int err,
			  const char *fmt, ...)
{
	struct va_format vaf = { .fmt = fmt };
	unsigned long flags;
	va_list args;

	spin_lock_irqsave(&group->lock, flags);
	if (!group->error) {
		va_start(args, fmt);
		vaf.va = &args;
		rblk_explain_as(&group->reason, code, err, "%pV", &vaf);
		va_end(args);
		/* Pairs with rblk_qp_group_error(). */
		smp_store_release(&group->error, err);
		wake_up_all(&group->wait);
		group->on_failure(group);
	}
	err = group->error;
	spin_unlock_irqrestore(&group->lock, flags);
	return err;
}
EXPORT_SYMBOL_GPL(rblk_qp_group_fail_as);

void rblk_qp_group_signal(struct rblk_qp_group *group, bool *done)
{
	/* Pairs with rblk_signalled(). */
	smp_store_release(done, true);
	wake_up_all(&group->wait);
}
EXPORT_SYMBOL_GPL(rblk_qp_group_signal);

static bool rblk_signalled(const bool *done)
{
	/* Pairs with rblk_qp_group_signal(), to see what came with the signal. */
	return smp_load_acquire(done);
}

/*
 * Waits for @done to be signalled. Otherwise returns -ETIME at @deadline, for
 * the caller to explain, or the error that has failed @group.
 */
int rblk_qp_group_wait(struct rblk_qp_group *group, const bool *done,
		       unsigned long deadline)
{
	long left = max_t(long, (long)(deadline - jiffies), 0);

	left = wait_event_killable_timeout(group->wait,
					   rblk_signalled(done) ||
					   rblk_qp_group_error(group), left);
	if (left < 0)
		return rblk_qp_group_fail(group, -EINTR, "interrupted");
	if (rblk_signalled(done))
		return 0;
	return rblk_qp_group_error(group) ?: -ETIME;
}
EXPORT_SYMBOL_GPL(rblk_qp_group_wait);
