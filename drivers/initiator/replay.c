// SPDX-License-Identifier: GPL-2.0
/*
 * Writing the journal again, once the target's cache may have been lost.
 *
 * Parked requests can hold every tag of blk-mq's, and a freeze bars new ones. So a path's
 * worker does it below blk-mq, on the tags of its first I/O queue, which are free since
 * no request is sent meanwhile. For the same reason the journal stands still. It needs
 * no memory. A replay that is cut short starts again from the beginning, after a fence.
 *
 * Each sector gets only the last write that covered it, or none if that was durable. So
 * the commands need no order, and nothing is undone even for a moment, in which this
 * host could crash too.
 */
#include <linux/interval_tree_generic.h>
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

#include <common/convert.h>
#include <common/reason.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "fence.h"
#include "io.h"
#include "journal.h"
#include "landmarks.h"
#include "log.h"
#include "park.h"
#include "path-table.h"
#include "replay.h"
#include "state.h"
#include "stats.h"
#include "tag.h"
#include "volume.h"
#include "watch.h"

#define RBLK_REPLAY_ATTEMPTS	3
/* For what brings no signal: a failure of the volume, and memory coming free. */
#define RBLK_REPLAY_POLL_MS	20

#define RBLK_LOSS_CAUSE		"the target crashed or its disk failed to flush"
#define RBLK_LOSS_ADVICE	"unmount, detach with --force, attach again and check the file system"

#define rblk_kept_first(kept)	((kept)->first)
#define rblk_kept_last(kept)	((kept)->last)

INTERVAL_TREE_DEFINE(struct rblk_kept, node, sector_t, subtree_last, rblk_kept_first,
		     rblk_kept_last, static __maybe_unused, rblk_later)

/* One attempt. On the stack of its worker. */
struct rblk_attempt {
	struct rblk_volume *volume;
	struct rblk_io_queue *queue;
	bool has_write_zeroes;
	u32 idle;			/* sets of errands */
	u32 unsent;
	u32 all;
	u64 bytes;
};

/* Returns why the unflushed writes cannot be replayed through @conn, or NULL. */
static const char *rblk_replay_obstacle(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;

	if (volume->spec.policy.cache_loss == RBLK_CACHE_LOSS_FAIL ||
	    rblk_journal_has_gap(&volume->journal))
		return "under cache_loss=fail they are not replayed";
	if (!rblk_conn_has(conn, RBLK_FEATURE_LINEAGE))
		return "its release is too old for a replay";
	if (!rblk_journal_covers(&volume->journal, volume->replay.shared_at))
		return "no replay is safe, as the export has been shared since";
	return NULL;
}

/* Returns true if it has failed the volume, for writes that are lost for good. */
static bool rblk_replay_refuse(struct rblk_conn *conn, const char *cause)
{
	struct rblk_volume *volume = conn->volume;
	const char *obstacle = rblk_replay_obstacle(conn);
	struct rblk_reason why;

	if (!volume->replay.owed || !obstacle || !rblk_journal_unflushed(&volume->journal))
		return false;
	rblk_explain(&why, 0, "%s, and may have lost writes that had completed; %s; %s", cause,
		     obstacle, RBLK_LOSS_ADVICE);
	rblk_volume_fail_locked(volume, -EIO, &why);
	return true;
}

/* Before its I/O queues connect, as the target then admits others even if it goes on to fail. */
void rblk_replay_note_sharing(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;

	if (!rblk_conn_has(conn, RBLK_FEATURE_LINEAGE) ||
	    rblk_disk_flag(&conn->attached.disk, RBLK_DISK_EXCLUSIVE))
		return;
	spin_lock_bh(&volume->lock);
	volume->replay.saw_shared = true;
	spin_unlock_bh(&volume->lock);
}

/*
 * For a connection that is about to come up. @cache_lost only while no other is. Returns
 * false if it has failed the volume.
 */
bool rblk_replay_adopt(struct rblk_conn *conn, bool cache_lost)
{
	const struct rblk_wire_disk *disk = &conn->attached.disk;
	bool is_exclusive = rblk_disk_flag(disk, RBLK_DISK_EXCLUSIVE);
	bool is_gone = rblk_disk_flag(disk, RBLK_DISK_GONE);
	struct rblk_volume *volume = conn->volume;

	lockdep_assert_held(&volume->lock);

	if (volume->replay.saw_shared)
		volume->replay.shared_at = rblk_journal_position(&volume->journal);
	if (is_exclusive)
		volume->replay.saw_shared = false;
	rblk_landmarks_resume(&volume->landmarks, is_exclusive);
	if (cache_lost && (rblk_journal_unflushed(&volume->journal) || volume->landmarks.known))
		WRITE_ONCE(volume->replay.owed, true);
	/* That explains whatever has failed so far. */
	if (is_gone)
		volume->replay.failures = 0;
	return !rblk_replay_refuse(conn, is_gone ? "the target's disk is gone" : RBLK_LOSS_CAUSE);
}

/* For a connection that has been drained, in case it was running the replay. */
void rblk_replay_give_up(struct rblk_conn *conn)
{
	struct rblk_replay *replay = &conn->volume->replay;

	lockdep_assert_held(&conn->volume->lock);

	if (replay->conn == conn)
		replay->conn = NULL;
}

/* For the completion handler, once the target can no longer reach the errand's pages. */
void rblk_replay_answered(struct rblk_io_queue *queue, struct rblk_tag *tag)
{
	struct rblk_volume *volume = queue->hctx->volume;

	spin_lock_bh(&volume->lock);
	rblk_tag_end(tag);
	volume->replay.answered |= BIT(tag - queue->tags);
	rblk_qp_group_signal(queue->fabric.group, &volume->replay.has_news);
	spin_unlock_bh(&volume->lock);
}

/* The next connection tries again, since a flush that fails has outdated all of these. */
static int rblk_errand_failed(struct rblk_attempt *attempt, enum rblk_op op, int err)
{
	const char *what = op == RBLK_OP_FLUSH ? "flush" : op == RBLK_OP_READ ? "read" : "write";
	struct rblk_volume *volume = attempt->volume;
	unsigned int failures;

	spin_lock_bh(&volume->lock);
	failures = ++volume->replay.failures;
	spin_unlock_bh(&volume->lock);
	if (failures >= RBLK_REPLAY_ATTEMPTS)
		rblk_volume_fail(volume, -EIO,
				 "the target may have lost writes that had completed, and its disk failed to %s in %u replays (%pe); %s",
				 what, failures, ERR_PTR(err), RBLK_LOSS_ADVICE);
	else
		rblk_paths_outdate(volume, what);
	return err;
}

static int rblk_errand_judge(struct rblk_attempt *attempt, unsigned int index,
			     enum rblk_status status)
{
	struct rblk_errand *errand = &attempt->volume->replay.errands[index];
	enum rblk_op op = errand->command.op;

	if (status == RBLK_STATUS_DAMAGED) {
		rblk_count_damage(attempt->volume);
		status = errand->damaged++ < RBLK_DAMAGE_RETRIES ? RBLK_STATUS_AGAIN :
								    RBLK_STATUS_PROTECTION;
	}
	/* A discard promises nothing of what is read afterwards. */
	if (status == RBLK_STATUS_OK ||
	    (status == RBLK_STATUS_NOT_SUPPORTED && op == RBLK_OP_DISCARD))
		attempt->idle |= BIT(index);
	else if (status == RBLK_STATUS_AGAIN)
		attempt->unsent |= BIT(index);
	else
		return rblk_errand_failed(attempt, op, rblk_status_to_errno(status));
	return 0;
}

static int rblk_errands_send(struct rblk_attempt *attempt)
{
	while (attempt->unsent) {
		unsigned int index = __ffs(attempt->unsent);
		enum rblk_status status = rblk_send_errand(attempt->queue, index);

		if (status != RBLK_STATUS_OK)
			return rblk_errand_judge(attempt, index, status);
		attempt->unsent &= ~BIT(index);
	}
	return 0;
}

/* Waits a while for answers, and sends what could not be sent before. */
static int rblk_errands_advance(struct rblk_attempt *attempt)
{
	struct rblk_qp_group *group = attempt->queue->fabric.group;
	struct rblk_volume *volume = attempt->volume;
	unsigned long answered;
	unsigned int index;
	int err;

	err = rblk_errands_send(attempt);
	if (err)
		return err;
	rblk_qp_group_wait(group, &volume->replay.has_news,
			   jiffies + msecs_to_jiffies(RBLK_REPLAY_POLL_MS));

	spin_lock_bh(&volume->lock);
	answered = volume->replay.answered;
	volume->replay.answered = 0;
	volume->replay.has_news = false;
	err = volume->err ?: rblk_qp_group_error(group);
	spin_unlock_bh(&volume->lock);

	for_each_set_bit(index, &answered, RBLK_REPLAY_DEPTH)
		err = err ?: rblk_errand_judge(attempt, index, attempt->queue->tags[index].status);
	return err;
}

static int rblk_errand_start(struct rblk_attempt *attempt, const struct rblk_errand *errand)
{
	unsigned int index;
	int err = 0;

	while (!attempt->idle && !err)
		err = rblk_errands_advance(attempt);
	if (err)
		return err;
	index = __ffs(attempt->idle);
	attempt->volume->replay.errands[index] = *errand;
	attempt->idle &= ~BIT(index);
	attempt->unsent |= BIT(index);
	return rblk_errands_send(attempt);
}

static int rblk_errands_finish(struct rblk_attempt *attempt)
{
	int err = 0;

	while (attempt->idle != attempt->all && !err)
		err = rblk_errands_advance(attempt);
	return err;
}

static int rblk_check_landmark(struct rblk_attempt *attempt, unsigned int index)
{
	struct rblk_volume *volume = attempt->volume;
	struct rblk_errand errand = {
		.command.op	= RBLK_OP_READ,
		.command.length	= cpu_to_le32(RBLK_LANDMARK_BLOCK),
		.pages		= &volume->landmarks.check_page,
	};
	sector_t sector;
	int err;

	if (!rblk_landmark_find(volume, index, &sector))
		return 0;
	errand.command.sector = cpu_to_le64(sector);
	err = rblk_errand_start(attempt, &errand) ?: rblk_errands_finish(attempt);
	if (err || rblk_landmark_stands(volume, index))
		return err;
	rblk_volume_fail(volume, -EIO,
			 "the disk was written or replaced while its target was down, so nothing was replayed; %s",
			 RBLK_LOSS_ADVICE);
	return -EIO;
}

/* For a disk that has come back without write-zeroes. */
static int rblk_replay_zeroes(struct rblk_attempt *attempt, sector_t first, sector_t end)
{
	u32 most = attempt->volume->limits.max_io >> SECTOR_SHIFT;
	struct rblk_errand errand = { .command.op = RBLK_OP_WRITE };
	int err = 0;

	for (; first < end && !err; first += most) {
		errand.command.sector = cpu_to_le64(first);
		errand.command.length = cpu_to_le32(min_t(u64, end - first, most) << SECTOR_SHIFT);
		err = rblk_errand_start(attempt, &errand);
	}
	return err;
}

static int rblk_replay_piece(struct rblk_attempt *attempt, struct rblk_kept *kept, sector_t first,
			     sector_t end)
{
	u32 length = (end - first) << SECTOR_SHIFT;
	struct rblk_errand errand = {
		.command.op	= kept->op,
		.command.flags	= kept->flags,
		.command.sector	= cpu_to_le64(first),
		.command.length	= cpu_to_le32(length),
		.pages		= kept->pages,
		.offset		= (first - kept->first) << SECTOR_SHIFT,
	};

	if (!length)
		return 0;
	attempt->bytes += length;
	if (kept->op == RBLK_OP_WRITE_ZEROES && !attempt->has_write_zeroes)
		return rblk_replay_zeroes(attempt, first, end);
	return rblk_errand_start(attempt, &errand);
}

/*
 * Writes its sectors from @first up to @end. A part of a page goes alone, since a bounce
 * buffer would move it within its page, and so leave a gap that no MR can have.
 */
static int rblk_replay_part(struct rblk_attempt *attempt, struct rblk_kept *kept, sector_t first,
			    sector_t end)
{
	sector_t per_page = PAGE_SIZE >> SECTOR_SHIFT;
	sector_t body = min(end, kept->first + round_up(first - kept->first, per_page));
	sector_t tail = max(body, kept->first + round_down(end - kept->first, per_page));

	if (kept->op != RBLK_OP_WRITE)
		return rblk_replay_piece(attempt, kept, first, end);
	return rblk_replay_piece(attempt, kept, first, body) ?:
	       rblk_replay_piece(attempt, kept, body, tail) ?:
	       rblk_replay_piece(attempt, kept, tail, end);
}

/* Writes those of its sectors that nothing in @later covers. */
static int rblk_replay_kept(struct rblk_attempt *attempt, struct rblk_kept *kept,
			    struct rb_root_cached *later)
{
	sector_t next = kept->first;
	int err = 0;

	while (next <= kept->last && !err) {
		const struct rblk_kept *cover = rblk_later_iter_first(later, next, kept->last);

		if (!cover)
			return rblk_replay_part(attempt, kept, next, kept->last + 1);
		if (cover->first > next)
			err = rblk_replay_part(attempt, kept, next, cover->first);
		next = cover->last + 1;
	}
	return err;
}

/* Oldest first, which keeps a stream sequential. */
static int rblk_replay_journal(struct rblk_attempt *attempt)
{
	const struct rblk_errand flush = { .command.op = RBLK_OP_FLUSH };
	struct rblk_journal *journal = &attempt->volume->journal;
	struct rb_root_cached later = RB_ROOT_CACHED;
	struct rblk_kept *kept;
	int err;

	/* From here on the reaper finds nothing, so the list needs no lock. */
	rblk_journal_reap(journal);
	list_for_each_entry(kept, &journal->kept, entry) {
		rblk_later_insert(kept, &later);
		cond_resched();
	}
	list_for_each_entry(kept, &journal->kept, entry) {
		rblk_later_remove(kept, &later);
		err = kept->op ? rblk_replay_kept(attempt, kept, &later) : 0;
		if (err)
			return err;
		cond_resched();
	}
	return rblk_errands_finish(attempt) ?: rblk_errand_start(attempt, &flush) ?:
	       rblk_errands_finish(attempt);
}

/* Not before every fence, since a late write of an earlier attempt could outlast this one. */
static bool rblk_replay_begin(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;
	struct rblk_replay *replay = &volume->replay;
	bool begins;

	spin_lock_bh(&volume->lock);
	begins = replay->owed && !replay->conn && !volume->err &&
		 !rblk_fences_owed(&volume->fences) && READ_ONCE(conn->health) != RBLK_HEALTH_GONE;
	/* The policy may have changed during the wait for a fence. */
	begins = begins && !rblk_replay_refuse(conn, RBLK_LOSS_CAUSE);
	if (begins) {
		replay->conn = conn;
		replay->answered = 0;
	}
	spin_unlock_bh(&volume->lock);
	return begins;
}

static void rblk_replay_end(const struct rblk_attempt *attempt, bool has_written)
{
	struct rblk_volume *volume = attempt->volume;
	struct rblk_replay *replay = &volume->replay;

	if (has_written)
		rblk_journal_cover(&volume->journal, rblk_journal_position(&volume->journal));
	spin_lock_bh(&volume->lock);
	replay->nr_replays += has_written;
	replay->replayed_bytes += attempt->bytes;
	replay->failures = 0;
	replay->conn = NULL;
	WRITE_ONCE(replay->owed, false);
	rblk_watch_kick(volume);
	spin_unlock_bh(&volume->lock);
	rblk_parked_review(volume);
	wake_up_all(&volume->wait);
}

/* For the worker of a path that is up. After an error, it or the volume has failed. */
void rblk_replay_run(struct rblk_conn *conn)
{
	u32 all = GENMASK(min_t(u32, conn->limits.depth, RBLK_REPLAY_DEPTH) - 1, 0);
	struct rblk_volume *volume = conn->volume;
	struct rblk_attempt attempt = {
		.volume			= volume,
		.queue			= conn->queues[0],
		.has_write_zeroes	= conn->attached.disk.max_write_zeroes_sectors,
		.idle			= all,
		.all			= all,
	};
	unsigned long began = jiffies;
	unsigned int index;
	u64 unflushed;

	if (!rblk_replay_begin(conn))
		return;
	for (index = 0; index < RBLK_NR_LANDMARKS; index++)
		if (rblk_check_landmark(&attempt, index))
			return;

	unflushed = rblk_journal_unflushed(&volume->journal);
	if (unflushed) {
		pr_warn("%s: the target may have lost %llu bytes that were not flushed; replaying them\n",
			volume->spec.name, unflushed);
		if (rblk_replay_journal(&attempt))
			return;
		pr_info("%s: replayed %llu bytes in %u ms; nothing was lost\n", volume->spec.name,
			attempt.bytes, rblk_ms_since(began));
	}
	rblk_replay_end(&attempt, unflushed);
}
