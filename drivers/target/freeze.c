// SPDX-License-Identifier: GPL-2.0
/*
 * A target never speaks first, so its wish goes in the answers to heartbeats, and the
 * writer's progress comes in the next. The writer keeps the deadline, and may thaw at any
 * time. So only its word after the thaw shows that a snapshot lay within the freeze.
 */
#include <linux/jiffies.h>
#include <linux/sched/signal.h>
#include <linux/wait.h>

#include <common/reason.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "freeze.h"
#include "locks.h"
#include "seal.h"

/* Two heartbeats would do, were the thaw to need no I/O. */
#define RBLKT_THAW_PATIENCE	(15 * HZ)

void rblkt_freeze_note_change(const struct rblkt_attachment *attachment)
{
	lockdep_assert_held(&rblkt_lock);

	if (!attachment->read_only)
		attachment->export->freeze.writer_changed = true;
}

void rblkt_freeze_converse(struct rblkt_conn *conn, const struct rblk_wire_ping *ping,
			   struct rblk_wire_freeze *wish)
{
	struct rblkt_export *export = conn->attachment->export;
	struct rblkt_freeze *freeze = &export->freeze;
	u32 stage = min_t(u32, le32_to_cpu(ping->freeze_stage), RBLK_FREEZE_FAILED);
	long left;

	if (!READ_ONCE(freeze->number) || conn->attachment->read_only ||
	    !(conn->features & RBLK_FEATURE_POOLS) ||
	    time_after(jiffies, READ_ONCE(freeze->deadline) + RBLKT_THAW_PATIENCE))
		return;

	rblkt_take_lock();
	/* The heartbeats of two paths can pass each other. */
	if (le64_to_cpu(ping->freeze_number) == freeze->number && stage > freeze->stage) {
		freeze->stage = stage;
		wake_up_all(&export->changed);
	}
	left = (long)(freeze->deadline - jiffies);
	/* Past the deadline it says nothing, or a lapse could pass for the thaw. */
	if (!freeze->wanted || left > 0)
		wish->number = cpu_to_le64(freeze->number);
	if (freeze->wanted && left > 0 && !freeze->writer_changed)
		wish->left_ms = cpu_to_le32(jiffies_to_msecs(left));
	rblkt_drop_lock();
}

/* Returns 0 if the writer has come to @stage and no further. */
static int rblkt_judge_stage(const struct rblkt_freeze *freeze, enum rblk_freeze_stage stage,
			     struct rblk_reason *why)
{
	if (freeze->writer_changed)
		return rblk_explain(why, -EAGAIN, "a writer attached or left during the freeze");
	if (!freeze->has_writer || freeze->stage == stage)
		return 0;

	switch (freeze->stage) {
	case RBLK_FREEZE_BEGUN:
		return rblk_explain(why, -ETIMEDOUT, "%s did not freeze its file system in time",
				    freeze->host);
	case RBLK_FREEZE_HOLDS:
		return rblk_explain(why, -ETIMEDOUT, "%s has not said that its freeze lasted",
				    freeze->host);
	case RBLK_FREEZE_NO_FS:
		return rblk_explain(why, -EOPNOTSUPP,
				    "%s cannot freeze it: the volume is in use, but no file system that can be frozen is mounted from its whole disk",
				    freeze->host);
	case RBLK_FREEZE_FAILED:
		return rblk_explain(why, -EIO,
				    "%s failed to keep its file system frozen; see its kernel log",
				    freeze->host);
	default:
		return rblk_explain(why, -ETIMEDOUT, "the freeze on %s ran out of time",
				    freeze->host);
	}
}

/* Drops the lock meanwhile. */
static int rblkt_await_stage(struct rblkt_export *export, enum rblk_freeze_stage stage,
			     unsigned long deadline, struct rblk_reason *why)
{
	const struct rblkt_freeze *freeze = &export->freeze;
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	u64 number = freeze->number;

	add_wait_queue(&export->changed, &wait);
	while (freeze->number == number && freeze->has_writer && freeze->stage < stage &&
	       !freeze->writer_changed && time_before(jiffies, deadline) &&
	       !fatal_signal_pending(current)) {
		rblkt_drop_lock();
		wait_woken(&wait, TASK_KILLABLE, HZ / 4);
		rblkt_take_lock();
	}
	remove_wait_queue(&export->changed, &wait);

	if (freeze->number != number)
		return rblk_explain(why, -EAGAIN, "another freeze has taken its place");
	return rblkt_judge_stage(freeze, stage, why);
}

static int rblkt_check_writer(const struct rblkt_attachment *writer, struct rblk_reason *why)
{
	const struct rblkt_conn *conn;

	if (writer->leaving || !writer->established)
		return rblk_explain(why, -EAGAIN, "%s is just attaching or leaving", writer->host);
	if (!writer->nr_connected)
		return rblk_explain(why, -EAGAIN, "%s cannot freeze it, being away", writer->host);
	list_for_each_entry(conn, &writer->conns, attachment_entry)
		if (!(conn->features & RBLK_FEATURE_POOLS))
			return rblk_explain(why, -EOPNOTSUPP,
					    "%s cannot freeze it, as its rblk is too old",
					    writer->host);
	return 0;
}

static int rblkt_begin_freeze(struct rblkt_export *export, unsigned int seconds,
			      struct rblk_reason *why)
{
	struct rblkt_freeze *freeze = &export->freeze;
	struct rblkt_attachment *each, *writer = NULL;
	int err;

	if (export->state != RBLKT_RUNNING)
		return rblk_explain(why, -EINVAL, "the export is not running");
	if (export->settings.shared)
		return rblk_explain(why, -EOPNOTSUPP, "a shared export cannot be frozen");
	list_for_each_entry(each, &export->attachments, entry) {
		if (each->read_only)
			continue;
		err = rblkt_check_writer(each, why);
		if (err)
			return err;
		writer = each;
	}

	WRITE_ONCE(freeze->number, freeze->number + 1);
	WRITE_ONCE(freeze->deadline, jiffies + (unsigned long)seconds * HZ);
	freeze->wanted = true;
	freeze->writer_changed = false;
	freeze->stage = RBLK_FREEZE_BEGUN;
	freeze->has_writer = writer;
	strscpy(freeze->host, writer ? writer->host : "", sizeof(freeze->host));
	return 0;
}

static u64 rblkt_count_written(const struct rblkt_export *export)
{
	return export->state == RBLKT_RUNNING ? rblkt_sectors_written(export->disk.bdev) : U64_MAX;
}

/* After 0, the disk stays as its writer's file system has left it, for @seconds at most. */
int rblkt_freeze(struct rblkt_export *export, unsigned int seconds, struct rblk_reason *why)
{
	struct rblkt_freeze *freeze = &export->freeze;
	u64 number;
	int err;

	rblkt_take_lock();
	err = rblkt_begin_freeze(export, seconds, why);
	if (!err) {
		number = freeze->number;
		err = rblkt_await_stage(export, RBLK_FREEZE_HOLDS, freeze->deadline, why);
		if (!err)
			freeze->sectors_written = rblkt_count_written(export);
		else if (freeze->number == number)
			freeze->wanted = false;
	}
	rblkt_drop_lock();
	return err;
}

/* Returns 0 only if the freeze has lasted until now. */
int rblkt_thaw(struct rblkt_export *export, struct rblk_reason *why)
{
	struct rblkt_freeze *freeze = &export->freeze;
	int err;

	rblkt_take_lock();
	if (freeze->wanted) {
		/* Nothing keeps a program on the node from opening the disk meanwhile. */
		bool was_written = rblkt_count_written(export) != freeze->sectors_written;

		freeze->wanted = false;
		err = rblkt_await_stage(export, RBLK_FREEZE_THAWED, jiffies + RBLKT_THAW_PATIENCE,
					why);
		if (!err && was_written)
			err = rblk_explain(why, -EAGAIN, "the disk was written during the freeze");
	} else {
		err = rblk_explain(why, -EINVAL, "the export is not frozen");
	}
	rblkt_drop_lock();
	return err;
}
