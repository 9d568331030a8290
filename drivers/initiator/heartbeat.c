// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's heartbeat. It gathers the signs of life, sends the pings, and acts on
 * the verdict of common/silence.c. The answers bring news of the target's disk, and
 * tell a hung disk from an I/O queue that has died without a word.
 */
#include <linux/atomic.h>
#include <linux/jiffies.h>
#include <linux/spinlock.h>
#include <linux/utsname.h>
#include <linux/workqueue.h>

#include <common/attached.h>
#include <common/convert.h>
#include <common/silence.h>
#include <common/spec.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "control.h"
#include "disk.h"
#include "freeze.h"
#include "hctx.h"
#include "heartbeat.h"
#include "main.h"
#include "path.h"
#include "timeout.h"
#include "volume.h"

static void rblk_note_life(struct rblk_conn *conn)
{
	/* Until then it may be some other target. */
	if (!rblk_conn_attached(conn))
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
	rblk_freeze_hear(conn, &answer->ping_reply.freeze);
	spin_unlock(&conn->volume->lock);
}

static void rblk_on_answer(struct rblk_control *control, const struct rblk_wire_control *answer)
{
	struct rblk_conn *conn = container_of(control, struct rblk_conn, control);

	rblk_note_life(conn);
	if (le16_to_cpu(answer->tag) != RBLK_CONTROL_TAG_CALL)
		rblk_check_ping_reply(conn, answer);
}

static void rblk_schedule_beat(struct rblk_conn *conn)
{
	struct rblk_heartbeat *heart = &conn->heartbeat;
	unsigned int nr_paths = READ_ONCE(conn->volume->paths.count);
	unsigned int beat_ms = rblk_silence_begin_beat(&heart->silence, nr_paths);

	queue_delayed_work(rblk_watch_wq, &heart->work, msecs_to_jiffies(beat_ms));
}

static u64 rblk_replies_heard(const struct rblk_conn *conn)
{
	struct rblk_hctx *hctx;
	u64 sum = 0;

	rblk_for_each_hctx(hctx, conn->volume)
		sum += READ_ONCE(hctx->tallies[conn->path->slot].nr_heard);
	return sum;
}

/* Replies count too, since under load a heartbeat can queue behind them. */
static enum rblk_heard rblk_gather_signs(struct rblk_conn *conn)
{
	const struct rblk_volume *volume = conn->volume;
	struct rblk_heartbeat *heart = &conn->heartbeat;
	u64 replies = rblk_replies_heard(conn);
	enum rblk_heard heard = RBLK_HEARD_NOWHERE;
	unsigned int slot, own = 0, others = 0;

	if (replies != heart->replies)
		rblk_note_life(conn);
	for (slot = 0; slot < RBLK_MAX_PATHS; slot++) {
		if (slot == conn->path->slot)
			own = atomic_read(&volume->signs.counts[slot]);
		else
			others += atomic_read(&volume->signs.counts[slot]);
	}

	if (own != heart->own_signs)
		heard = RBLK_HEARD_HERE;
	else if (others != heart->other_signs)
		heard = RBLK_HEARD_ELSEWHERE;
	heart->replies = replies;
	heart->own_signs = own;
	heart->other_signs = others;
	return heard;
}

static void rblk_judge_beat(struct rblk_conn *conn)
{
	struct rblk_silence *silence = &conn->heartbeat.silence;

	switch (rblk_silence_end_beat(silence, rblk_gather_signs(conn))) {
	case RBLK_SILENCE_OUTVOTED:
		rblk_qp_group_fail(&conn->group, -ETIMEDOUT,
				   "silent for %u ms, while another path answered",
				   silence->silent_ms);
		break;
	case RBLK_SILENCE_TOO_LONG:
		rblk_qp_group_fail(&conn->group, -ETIMEDOUT,
				   "the target has been silent for %u ms", silence->silent_ms);
		break;
	case RBLK_SILENCE_BEARABLE:
		rblk_check_stalls(conn, silence->beat_ms);
		break;
	}
}

static void rblk_beat(struct work_struct *work)
{
	struct rblk_conn *conn = container_of(work, struct rblk_conn, heartbeat.work.work);
	struct rblk_wire_ping ping = rblk_freeze_report(conn);

	/* A cluster fences by a name, which this host may have been given since it attached. */
	if (rblk_conn_has(conn, RBLK_FEATURE_BANS))
		strscpy((char *)ping.host_name, init_utsname()->nodename, RBLK_NAME_SIZE);
	rblk_hctxs_poll(conn->volume);
	rblk_judge_beat(conn);
	rblk_silence_note_ping(&conn->heartbeat.silence, rblk_control_ping(&conn->control, &ping));
	rblk_schedule_beat(conn);
}

void rblk_heartbeat_start(struct rblk_conn *conn)
{
	rblk_silence_init(&conn->heartbeat.silence, le32_to_cpu(conn->attached.silence_ms));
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
	conn->control.on_answer = rblk_on_answer;
}
