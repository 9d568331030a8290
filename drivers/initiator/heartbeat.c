// SPDX-License-Identifier: GPL-2.0
/*
 * Heartbeats. Silence is counted in beats, so a pause of this host is not taken
 * for the target's. A path is given up quickly only while the target is heard on
 * another, so a busy or paused target is not taken for a dead path either.
 * One whose answers have lately been slow, as behind a full queue, gets longer.
 *
 * The answers also tell a hung disk from an I/O queue that has died without a word.
 */
#include <linux/atomic.h>
#include <linux/jiffies.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include <common/attached.h>
#include <common/spec.h>
#include <common/wire.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "control.h"
#include "disk.h"
#include "hctx.h"
#include "heartbeat.h"
#include "main.h"
#include "path.h"
#include "stats.h"
#include "timeout.h"
#include "volume.h"

#define RBLK_BEATS_PER_SILENCE	10
#define RBLK_MULTIPATH_BEAT_MS	100U
#define RBLK_MIN_OUTVOTED	4U
#define RBLK_MAX_OUTVOTED	10U
#define RBLK_LAG_MEMORY		16	/* beats */
#define RBLK_STUCK_SECONDS	20

static void rblk_note_life(struct rblk_conn *conn)
{
	/* Until then it may be some other target. */
	if (!READ_ONCE(conn->granted))
		return;
	atomic_inc(&conn->volume->signs.counts[conn->path->slot]);
	WRITE_ONCE(conn->volume->signs.latest, jiffies);
}

static void rblk_check_ping_reply(struct rblk_conn *conn, const struct rblk_wire_control *answer)
{
	u64 sectors = le64_to_cpu(answer->ping_reply.sectors);
	u32 health = le32_to_cpu(answer->ping_reply.health);

	if (le16_to_cpu(answer->status) == RBLK_CONTROL_REVOKED)
		rblk_conn_fail_revoked(conn, &answer->held);
	else if (answer->status || sectors > RBLK_MAX_SECTORS)
		rblk_qp_group_fail(&conn->group, -EPROTO, "the target sent a bad heartbeat");
	else if (answer->ping_reply.incarnation != conn->attached.incarnation)
		rblk_qp_group_fail(&conn->group, -ESTALE, "the target's disk %s",
				   health == RBLK_HEALTH_GONE ? "is gone" : "failed to flush");
	else if (sectors < conn->sectors)
		rblk_conn_fail_shrunk(conn, sectors, conn->sectors);

	if (rblk_qp_group_error(&conn->group))
		return;
	WRITE_ONCE(conn->sectors, sectors);
	WRITE_ONCE(conn->idle_queues, le64_to_cpu(answer->ping_reply.idle_queues));
	WRITE_ONCE(conn->health, health < RBLK_NR_HEALTHS ? health : RBLK_HEALTH_UNKNOWN);
	spin_lock(&conn->volume->lock);
	rblk_disk_learn(conn->volume, &answer->ping_reply.disk);
	spin_unlock(&conn->volume->lock);
}

static void rblk_heard(struct rblk_control *control, const struct rblk_wire_control *answer)
{
	struct rblk_conn *conn = container_of(control, struct rblk_conn, control);

	rblk_note_life(conn);
	if (le16_to_cpu(answer->tag) == RBLK_TAG_HEARTBEAT)
		rblk_check_ping_reply(conn, answer);
}

static void rblk_schedule_beat(struct rblk_conn *conn)
{
	struct rblk_heartbeat *heart = &conn->heartbeat;

	heart->beat_ms = le32_to_cpu(conn->attached.silence_ms) / RBLK_BEATS_PER_SILENCE;
	if (READ_ONCE(conn->volume->paths.count) > 1)
		heart->beat_ms = min(heart->beat_ms, RBLK_MULTIPATH_BEAT_MS);
	queue_delayed_work(rblk_watch_wq, &heart->work, msecs_to_jiffies(heart->beat_ms));
}

/* Replies count too, since under load a heartbeat can queue behind them. */
static void rblk_count_silence(struct rblk_conn *conn)
{
	const struct rblk_volume *volume = conn->volume;
	struct rblk_heartbeat *heart = &conn->heartbeat;
	u64 replies = rblk_path_stat(volume, conn->path->slot, RBLK_STAT_REPLIES);
	unsigned int slot, own = 0, others = 0;

	if (replies != heart->replies)
		rblk_note_life(conn);
	for (slot = 0; slot < RBLK_MAX_PATHS; slot++) {
		if (slot == conn->path->slot)
			own = atomic_read(&volume->signs.counts[slot]);
		else
			others += atomic_read(&volume->signs.counts[slot]);
	}

	if (own != heart->own_signs) {
		heart->silent_ms = 0;
		heart->outvoted = 0;
		heart->lag_ms -= DIV_ROUND_UP(heart->lag_ms, RBLK_LAG_MEMORY);
	} else {
		heart->silent_ms += heart->beat_ms;
		heart->outvoted += others != heart->other_signs;
	}
	heart->replies = replies;
	heart->own_signs = own;
	heart->other_signs = others;
}

static bool rblk_outvoted(const struct rblk_heartbeat *heart)
{
	/* After beats in which none was heard, paths return one by one, as each sends again. */
	if (heart->silent_ms >= (heart->outvoted + RBLK_MIN_OUTVOTED) * heart->beat_ms)
		return heart->outvoted >= RBLK_MAX_OUTVOTED;
	return heart->outvoted >= min(RBLK_MIN_OUTVOTED + 2 * heart->lag_ms / heart->beat_ms,
				      RBLK_MAX_OUTVOTED);
}

static void rblk_ping(struct rblk_conn *conn)
{
	struct rblk_heartbeat *heart = &conn->heartbeat;
	bool answered = rblk_control_ping(&conn->control);

	if (answered || !heart->silent_ms)
		heart->lag_ms = max(heart->lag_ms, heart->unanswered_ms);
	heart->unanswered_ms = answered ? 0 : heart->unanswered_ms + heart->beat_ms;
}

static void rblk_beat(struct work_struct *work)
{
	struct rblk_conn *conn = container_of(work, struct rblk_conn, heartbeat.work.work);
	const struct rblk_heartbeat *heart = &conn->heartbeat;

	rblk_hctxs_poll(conn->volume);
	rblk_count_silence(conn);
	if (rblk_outvoted(heart))
		rblk_qp_group_fail(&conn->group, -ETIMEDOUT,
				   "silent for %u ms, while another path answered",
				   heart->silent_ms);
	else if (heart->silent_ms >= le32_to_cpu(conn->attached.silence_ms))
		rblk_qp_group_fail(&conn->group, -ETIMEDOUT,
				   "the target has been silent for %u ms", heart->silent_ms);
	else if (rblk_hctxs_count_stuck(conn, heart->beat_ms) >= RBLK_STUCK_SECONDS * MSEC_PER_SEC)
		rblk_qp_group_fail(&conn->group, -ETIMEDOUT,
				   "an I/O queue has carried nothing for %d s, though heartbeats pass",
				   RBLK_STUCK_SECONDS);
	rblk_ping(conn);
	rblk_schedule_beat(conn);
}

void rblk_heartbeat_start(struct rblk_conn *conn)
{
	rblk_note_life(conn);
	rblk_schedule_beat(conn);
}

void rblk_heartbeat_stop(struct rblk_conn *conn)
{
	cancel_delayed_work_sync(&conn->heartbeat.work);
}

void rblk_heartbeat_init(struct rblk_conn *conn)
{
	INIT_DELAYED_WORK(&conn->heartbeat.work, rblk_beat);
	conn->control.on_answer = rblk_heard;
}
