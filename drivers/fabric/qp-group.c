// SPDX-License-Identifier: GPL-2.0
/* The fate that a connection's queues share, and waits that a failure cuts short. */
#include <rblk/fabric.h>

/**
 * rblk_qp_group_init() - prepare a QP group, which has no adapter until its first queue
 * @group: zeroed; the owner may set its tos and on_removal afterwards
 * @on_failure: see &struct rblk_qp_group
 */
void rblk_qp_group_init(struct rblk_qp_group *group,
			void (*on_failure)(struct rblk_qp_group *group))
{
	group->tos = RBLK_DEFAULT_TOS;
	group->on_failure = on_failure;
	spin_lock_init(&group->lock);
	init_waitqueue_head(&group->wait);
}
EXPORT_SYMBOL_GPL(rblk_qp_group_init);

/**
 * rblk_qp_group_fail_as() - end a connection: the one way down
 * @group: if it has failed before, nothing changes
 * @code: tells a program what @err does not
 * @err: a negative errno
 * @fmt: one line for a person, without a final period
 * @...: its arguments
 *
 * Wakes the waiters and calls on_failure(). From then on nothing is posted and no
 * completion is acted upon, though calls that are under way may finish.
 *
 * Context: Any context but on_failure(). Takes the group's lock.
 * Return: the group's first error, which need not be @err.
 */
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

/**
 * rblk_qp_group_signal() - end a rblk_qp_group_wait()
 * @group: the one that is waited on
 * @done: set to true; the waiter sees whatever was written before
 *
 * Context: Any context.
 */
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

/**
 * rblk_qp_group_wait() - wait for rblk_qp_group_signal(), a failure or a deadline
 * @group: a fatal signal to the caller fails it with -EINTR
 * @done: cleared by the caller before the event could happen
 * @deadline: in jiffies
 *
 * Context: Process context.
 * Return: 0 if @done is set, even in a failed group; else the group's error; else
 *	-ETIME, which leaves it to the caller to fail the group and say why.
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

/**
 * rblk_qp_group_fail_forged() - rblk_qp_group_fail() for what does not match the key
 * @group: may have failed before
 * @what: such as "a message"
 *
 * Context: Any context.
 * Return: -EILSEQ, by which owners count forgeries, unless the group had failed before.
 */
int rblk_qp_group_fail_forged(struct rblk_qp_group *group, const char *what)
{
	return rblk_qp_group_fail(group, -EILSEQ, "%s was forged, changed or replayed", what);
}
EXPORT_SYMBOL_GPL(rblk_qp_group_fail_forged);
