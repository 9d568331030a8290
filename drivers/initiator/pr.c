// SPDX-License-Identifier: GPL-2.0
/*
 * Persistent reservations, which the target keeps and enforces. Only a path's worker may
 * use its control queue, so a caller leaves its request with the volume, and every path that is
 * up asks until one has the answer. The request waits out an outage as I/O does.
 */
#include <linux/blkdev.h>
#include <linux/jiffies.h>
#include <linux/wait.h>

#include <compat/pr.h>

#include "cache.h"
#include "conn.h"
#include "control.h"
#include "journal.h"
#include "path.h"
#include "path-table.h"
#include "pr.h"
#include "state.h"
#include "volume.h"

#define RBLK_PR_POLL	DIV_ROUND_UP(HZ, 100)
/* For what brings no signal: the end of no_path, and of a flush that is not ours. */
#define RBLK_PR_REVIEW	(HZ / 2)

static_assert(PR_WRITE_EXCLUSIVE == (int)RBLK_PR_WRITE_HOLDER);
static_assert(PR_EXCLUSIVE_ACCESS_ALL_REGS == (int)RBLK_PR_ACCESS_ALL_REGISTRANTS);

void rblk_pr_init(struct rblk_pr *pr)
{
	mutex_init(&pr->lock);
}

/* Its caller may have given up, and another have come since. */
static void rblk_pr_take_answer(struct rblk_volume *volume, __le64 serial,
				const struct rblk_wire_control *answer)
{
	struct rblk_pr *pr = &volume->pr;

	spin_lock_bh(&volume->lock);
	if (pr->is_pending && pr->request.serial == serial) {
		pr->status = le16_to_cpu(answer->status);
		pr->report = answer->pr_report;
		WRITE_ONCE(pr->is_pending, false);
	}
	spin_unlock_bh(&volume->lock);
	wake_up_all(&volume->wait);
}

/* For the worker of a path that is up. Returns the jiffies until the next time, or 0. */
unsigned long rblk_pr_ask(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;
	struct rblk_wire_control entry = {};
	bool is_pending;
	__le64 serial;

	spin_lock_bh(&volume->lock);
	is_pending = volume->pr.is_pending;
	entry.pr = volume->pr.request;
	spin_unlock_bh(&volume->lock);
	if (!is_pending)
		return 0;

	serial = entry.pr.serial;
	if (!rblk_conn_has(conn, RBLK_FEATURE_PR))
		entry.status = cpu_to_le16(RBLK_CONTROL_UNKNOWN_OP);
	else if (rblk_control_pr(&conn->control, &entry, rblk_conn_call_deadline(conn)))
		return 0;
	if (le16_to_cpu(entry.status) == RBLK_CONTROL_TRY_AGAIN)
		return RBLK_PR_POLL;
	rblk_pr_take_answer(volume, serial, &entry);
	return 0;
}

static int rblk_pr_give_up(const struct rblk_volume *volume, unsigned long since)
{
	enum rblk_volume_state state = rblk_volume_state(volume);

	if (fatal_signal_pending(current))
		return -EINTR;
	return state == RBLK_FAILED || state == RBLK_OFFLINE || rblk_overdue(volume, since) ?
	       -EIO : 0;
}

/* The change may take away our leave to write, and so to replay what a crash has lost. */
static int rblk_pr_flush(struct rblk_volume *volume, unsigned long since)
{
	u64 position = rblk_journal_position(&volume->journal);
	int err = 0;

	while (!err && !rblk_journal_covers(&volume->journal, position)) {
		/* Until the volume has failed, no detach has ended its flushes. */
		spin_lock_bh(&volume->lock);
		err = rblk_pr_give_up(volume, since);
		if (!err)
			rblk_cache_flush_soon(volume);
		spin_unlock_bh(&volume->lock);
		if (!err)
			wait_event_killable_timeout(volume->wait,
						    rblk_journal_covers(&volume->journal, position),
						    RBLK_PR_REVIEW);
	}
	return err;
}

static int rblk_pr_exchange(struct rblk_volume *volume, struct rblk_wire_pr *request,
			    unsigned long since)
{
	struct rblk_pr *pr = &volume->pr;
	struct rblk_path *path;
	int err;

	spin_lock_bh(&volume->lock);
	request->serial = cpu_to_le64(le64_to_cpu(pr->request.serial) + 1);
	pr->request = *request;
	pr->is_pending = true;
	rblk_for_each_path(path, volume)
		if (path->state == RBLK_PATH_UP)
			rblk_path_kick(path);
	do {
		err = rblk_pr_give_up(volume, since);
		if (err)
			break;
		spin_unlock_bh(&volume->lock);
		wait_event_killable_timeout(volume->wait, !READ_ONCE(pr->is_pending),
					    RBLK_PR_REVIEW);
		spin_lock_bh(&volume->lock);
	} while (pr->is_pending);
	pr->is_pending = false;
	spin_unlock_bh(&volume->lock);
	return err;
}

static int rblk_pr_result(const struct rblk_pr *pr)
{
	switch (pr->status) {
	case RBLK_CONTROL_OK:
		if (le32_to_cpu(pr->report.nr_tokens) > RBLK_MAX_REGISTRANTS ||
		    le32_to_cpu(pr->report.type) > RBLK_PR_ACCESS_ALL_REGISTRANTS)
			return -EPROTO;
		return 0;
	case RBLK_CONTROL_CONFLICT:
		return PR_STS_RESERVATION_CONFLICT;
	case RBLK_CONTROL_UNKNOWN_OP:
		return -EOPNOTSUPP;
	case RBLK_CONTROL_INVALID:
		return -EINVAL;
	case RBLK_CONTROL_MAY_ONLY_READ:
		return -EROFS;
	case RBLK_CONTROL_NO_RESOURCES:
		return -ENOSPC;
	default:
		return -EIO;
	}
}

/* Returns as pr_ops do. @report may be NULL, unless that is all that is asked for. */
static int rblk_pr_call(struct block_device *bdev, struct rblk_wire_pr *request,
			struct rblk_wire_pr_report *report)
{
	struct rblk_volume *volume = bdev->bd_disk->private_data;
	unsigned long since = jiffies;
	int ret;

	if (mutex_lock_killable(&volume->pr.lock))
		return -EINTR;
	ret = report ? 0 : rblk_pr_flush(volume, since);
	ret = ret ?: rblk_pr_exchange(volume, request, since) ?: rblk_pr_result(&volume->pr);
	if (!ret && report)
		*report = volume->pr.report;
	mutex_unlock(&volume->pr.lock);
	return ret;
}

static int rblk_pr_change(struct block_device *bdev, enum rblk_pr_action action, u64 token,
			  u64 other_token, enum pr_type type, u32 flags)
{
	struct rblk_wire_pr request = {
		.token		= cpu_to_le64(token),
		.other_token	= cpu_to_le64(other_token),
		.action		= cpu_to_le32(action),
		.flags		= cpu_to_le32(flags),
		.type		= cpu_to_le32(type),
	};

	return rblk_pr_call(bdev, &request, NULL);
}

static int rblk_pr_register(struct block_device *bdev, u64 old_key, u64 new_key, u32 flags)
{
	if (flags & ~PR_FL_IGNORE_KEY)
		return -EOPNOTSUPP;
	return rblk_pr_change(bdev, RBLK_PR_REGISTER, old_key, new_key, 0,
			      flags ? RBLK_PR_IGNORE_TOKEN : 0);
}

static int rblk_pr_reserve(struct block_device *bdev, u64 key, enum pr_type type, u32 flags)
{
	return flags ? -EOPNOTSUPP : rblk_pr_change(bdev, RBLK_PR_RESERVE, key, 0, type, 0);
}

static int rblk_pr_release(struct block_device *bdev, u64 key, enum pr_type type)
{
	return rblk_pr_change(bdev, RBLK_PR_RELEASE, key, 0, type, 0);
}

static int rblk_pr_preempt(struct block_device *bdev, u64 old_key, u64 new_key, enum pr_type type,
			   bool abort)
{
	return rblk_pr_change(bdev, RBLK_PR_PREEMPT, old_key, new_key, type,
			      abort ? RBLK_PR_ABORT : 0);
}

static int rblk_pr_clear(struct block_device *bdev, u64 key)
{
	return rblk_pr_change(bdev, RBLK_PR_CLEAR, key, 0, 0, 0);
}

static int rblk_pr_read(struct block_device *bdev, struct rblk_wire_pr_report *report)
{
	struct rblk_wire_pr request = { .action = cpu_to_le32(RBLK_PR_REPORT) };

	return rblk_pr_call(bdev, &request, report);
}

static int __maybe_unused rblk_pr_read_keys(struct block_device *bdev, struct pr_keys *keys)
{
	struct rblk_wire_pr_report report;
	int ret = rblk_pr_read(bdev, &report);

	if (ret)
		return ret;
	for (u32 i = 0; i < min(keys->num_keys, le32_to_cpu(report.nr_tokens)); i++)
		keys->keys[i] = le64_to_cpu(report.tokens[i]);
	keys->num_keys = le32_to_cpu(report.nr_tokens);
	keys->generation = le32_to_cpu(report.generation);
	return 0;
}

static int __maybe_unused rblk_pr_read_reservation(struct block_device *bdev,
						   struct pr_held_reservation *held)
{
	struct rblk_wire_pr_report report;
	int ret = rblk_pr_read(bdev, &report);

	if (ret)
		return ret;
	held->key = le64_to_cpu(report.holders_token);
	held->generation = le32_to_cpu(report.generation);
	held->type = le32_to_cpu(report.type);
	return 0;
}

const struct pr_ops rblk_pr_ops = {
	.pr_register	= rblk_pr_register,
	.pr_reserve	= rblk_pr_reserve,
	.pr_release	= rblk_pr_release,
	.pr_preempt	= rblk_pr_preempt,
	.pr_clear	= rblk_pr_clear,
	RBLK_PR_READ_OPS(rblk_pr_read_keys, rblk_pr_read_reservation)
};
