// SPDX-License-Identifier: GPL-2.0
/*
 * A path's states, and its worker. That alone connects the path, asks for fences and
 * replays on it, and tears it down, so those never overlap. Others tell it to look again,
 * or fail its connection's QP group, which ends any wait that it is in.
 */
#include <linux/device.h>
#include <linux/jiffies.h>
#include <linux/kobject.h>
#include <linux/list.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <common/backoff.h>
#include <common/spec.h>
#include <compat/sysfs.h>
#include <core/uevent.h>
#include <rblk/fabric.h>

#include "admission.h"
#include "conn.h"
#include "fence.h"
#include "handshake.h"
#include "hctx.h"
#include "heartbeat.h"
#include "landmarks.h"
#include "log.h"
#include "outcome.h"
#include "park.h"
#include "path.h"
#include "path-ends.h"
#include "path-table.h"
#include "pr.h"
#include "replay.h"
#include "request.h"
#include "reserve.h"
#include "state.h"
#include "stats.h"
#include "sysfs.h"
#include "trace.h"
#include "volume.h"
#include "watch.h"

static const char * const rblk_path_state_names[] = {
	[RBLK_PATH_CONNECTING]	= "connecting",
	[RBLK_PATH_UP]		= "up",
	[RBLK_PATH_DOWN]	= "down",
	[RBLK_PATH_DAMPED]	= "held",
	[RBLK_PATH_GAVE_UP]	= "down",
};

/* The states that may follow each. */
static const unsigned long rblk_path_moves[RBLK_NR_PATH_STATES] = {
	[RBLK_PATH_CONNECTING]	= BIT(RBLK_PATH_UP) | BIT(RBLK_PATH_DOWN),
	[RBLK_PATH_UP]		= BIT(RBLK_PATH_DOWN) | BIT(RBLK_PATH_DAMPED),
	[RBLK_PATH_DOWN]	= BIT(RBLK_PATH_UP) | BIT(RBLK_PATH_DOWN) | BIT(RBLK_PATH_GAVE_UP),
	[RBLK_PATH_DAMPED]	= BIT(RBLK_PATH_UP) | BIT(RBLK_PATH_DOWN),
	[RBLK_PATH_GAVE_UP]	= BIT(RBLK_PATH_DOWN),
};

/* With all that follows from it, so that the volume's count cannot disagree. */
static void rblk_path_set_state(struct rblk_path *path, enum rblk_path_state state)
{
	struct rblk_volume *volume = path->volume;

	lockdep_assert_held(&volume->lock);
	WARN_ON_ONCE(!(rblk_path_moves[path->state] & BIT(state)));

	if (path->state == RBLK_PATH_UP) {
		WRITE_ONCE(volume->nr_up, volume->nr_up - 1);
		if (!volume->nr_up)
			volume->down_since = rblk_signs_latest(&volume->signs);
	}
	if (state == RBLK_PATH_UP) {
		WRITE_ONCE(volume->nr_up, volume->nr_up + 1);
		path->been_up = true;
		path->connects++;
	}
	WRITE_ONCE(path->state, state);
}

/* The back-off's clock. */
static u64 rblk_now_ms(void)
{
	return jiffies64_to_msecs(get_jiffies_64());
}

const char *rblk_path_state_name(const struct rblk_path *path)
{
	return rblk_path_state_names[READ_ONCE(path->state)];
}

static void rblk_path_announce(struct rblk_path *path)
{
	const char *path_state = rblk_path_state_name(path);
	struct rblk_volume *volume = path->volume;
	const char *why = path->error.why.text;
	const char *state = NULL;

	trace_rblk_path_state(path, path_state);
	spin_lock_bh(&volume->lock);
	if (rblk_watch_running(&volume->watch))
		state = rblk_volume_state_name(rblk_volume_state(volume));
	spin_unlock_bh(&volume->lock);
	if (!state)
		return;

	if (path->state == RBLK_PATH_UP)
		pr_info_ratelimited("%s: path %pISpc is up\n", volume->spec.name,
				    &path->ends.target);
	else
		pr_warn_ratelimited("%s: path %pISpc is %s: %s\n", volume->spec.name,
				    &path->ends.target, path_state,
				    *why ? why : "the volume has failed");
	rblk_uevent(&volume->dev, "RBLK_NAME=%s RBLK_STATE=%s RBLK_PATH=%pISpc RBLK_PATH_STATE=%s",
		    volume->spec.name, state, &path->ends.target, path_state);
}

/* Under the volume's lock, unless it is for the failure of the path's connection. */
void rblk_path_kick(struct rblk_path *path)
{
	mod_delayed_work(path->wq, &path->work, 0);
}

static bool rblk_path_wanted(const struct rblk_path *path)
{
	const struct rblk_volume *volume = path->volume;

	lockdep_assert_held(&volume->lock);

	return volume->paths.slots[path->slot] == path && !volume->err &&
	       path->state != RBLK_PATH_GAVE_UP;
}

static void rblk_restart_the_rest(struct rblk_volume *volume)
{
	struct rblk_path *path;

	rblk_for_each_path(path, volume) {
		if (path->state != RBLK_PATH_GAVE_UP)
			continue;
		rblk_path_set_state(path, RBLK_PATH_DOWN);
		rblk_path_kick(path);
	}
}

static void rblk_path_rise(struct rblk_path *path)
{
	struct rblk_volume *volume = path->volume;
	bool adopted;

	spin_lock_bh(&volume->lock);
	adopted = rblk_handshake_adopt(path->conn);
	if (adopted) {
		rblk_path_set_state(path, RBLK_PATH_UP);
		strscpy(path->adapter, dev_name(&path->conn->group.device->dev),
			sizeof(path->adapter));
		rblk_restart_the_rest(volume);
		rblk_watch_kick(volume);
	}
	spin_unlock_bh(&volume->lock);
	if (!adopted)
		return;

	rblk_backoff_rise(&path->backoff, rblk_now_ms());
	rblk_hctxs_join(path->conn);
	rblk_parked_review(volume);
	wake_up_all(&volume->wait);
	rblk_path_announce(path);
	rblk_reserve_drop(volume);
}

/* For its worker, once its connection has been greeted. */
void rblk_path_attach(struct rblk_path *path, unsigned long deadline)
{
	if (!rblk_handshake_attach(path->conn, deadline) &&
	    !rblk_conn_connect_io(path->conn, deadline))
		rblk_path_rise(path);
}

static void rblk_path_connect(struct rblk_path *path)
{
	struct rblk_conn *conn = rblk_conn_alloc(path);
	struct rblk_volume *volume = path->volume;
	unsigned int try_ms = rblk_backoff_begin(&path->backoff, rblk_now_ms());
	unsigned long connect_deadline = jiffies + msecs_to_jiffies(try_ms);
	bool admitted = rblk_volume_admitted(volume);

	rblk_path_ends_refresh(&path->ends, &path->spec);
	spin_lock_bh(&volume->lock);
	if (rblk_path_wanted(path)) {
		path->conn = conn;
		if (conn)
			rblk_conn_take_keys(conn);
		else
			queue_delayed_work(path->wq, &path->work, HZ);
	}
	spin_unlock_bh(&volume->lock);

	if (!path->conn)
		rblk_conn_free(conn);
	else if (!admitted)
		rblk_admission_attempt(path);
	else if (!rblk_handshake_greet(conn, connect_deadline, rblk_volume_deadline(volume)))
		/* The time starts again, since a slow subnet manager is asked again. */
		rblk_path_attach(path, rblk_volume_deadline(volume));

	if (!path->tried && (admitted || path->state == RBLK_PATH_UP)) {
		WRITE_ONCE(path->tried, true);
		wake_up_all(&volume->wait);
	}
}

/* Those that are up may have a fence to ask for, or a replay; with none up, none is damped. */
static void rblk_alert_the_rest(struct rblk_volume *volume)
{
	struct rblk_path *path;

	rblk_for_each_path(path, volume)
		if (path->state == RBLK_PATH_UP || !volume->nr_up)
			rblk_path_kick(path);
}

/* The connection is drained, so its writes are all in the journal or among @requests. */
static void rblk_path_fall(struct rblk_path *path, struct list_head *requests)
{
	struct rblk_volume *volume = path->volume;
	struct rblk_request *request;

	list_for_each_entry(request, requests, entry)
		if (rblk_near_landmarks(blk_mq_rq_from_pdu(request)))
			rblk_landmarks_touch(&volume->landmarks, blk_mq_rq_from_pdu(request));
	rblk_fence_owe(path->conn, requests);
	rblk_replay_give_up(path->conn);
	rblk_park_all(volume, requests);
	rblk_backoff_fall(&path->backoff, rblk_now_ms());
	if (volume->nr_up > 1 && rblk_backoff_damping(&path->backoff))
		rblk_path_set_state(path, RBLK_PATH_DAMPED);
	else
		rblk_path_set_state(path, RBLK_PATH_DOWN);
	rblk_alert_the_rest(volume);
	rblk_watch_kick(volume);
}

/*
 * Whether to take the word of @path that the volume is revoked. It may lead to
 * some other target, if it has never been up or while another path is.
 */
static bool rblk_path_credible(const struct rblk_path *path)
{
	struct rblk_path *other;

	if (path->volume->nr_up)
		return false;
	rblk_for_each_path(other, path->volume)
		if (other->been_up && !path->been_up)
			return false;
	return true;
}

/* From its latest error. Most errors mean only that it should try again. */
static void rblk_path_draw_conclusion(struct rblk_path *path)
{
	const struct rblk_path_error *error = &path->error;
	struct rblk_volume *volume = path->volume;

	if (volume->admitted) {
		if (rblk_outcome(error->err) == RBLK_OUTCOME_REVOKED && rblk_path_credible(path))
			rblk_volume_fail_locked(volume, error->err, &error->why);
	} else if (!rblk_admission_worth_waiting(path)) {
		rblk_path_set_state(path, RBLK_PATH_GAVE_UP);
		rblk_admission_refused(path);
	}
}

/* Returns whether this is news. */
static bool rblk_path_note_failure(struct rblk_path *path, struct list_head *requests)
{
	const struct rblk_qp_group *group = &path->conn->group;
	struct rblk_volume *volume = path->volume;
	bool greeted = path->conn->stage != RBLK_CONN_CONNECTING;
	bool news = path->state == RBLK_PATH_UP || path->state == RBLK_PATH_CONNECTING ||
		    (greeted && path->error.err != group->error);

	if (path->state == RBLK_PATH_UP)
		rblk_path_fall(path, requests);
	else
		rblk_path_set_state(path, RBLK_PATH_DOWN);
	if (volume->err)
		return false;

	path->error.err = group->error;
	path->error.greeted = greeted;
	path->error.why = group->reason;
	rblk_path_draw_conclusion(path);
	return news;
}

/* Returns the jiffies until its next attempt. */
static unsigned long rblk_path_pause(const struct rblk_path *path)
{
	const struct rblk_backoff *backoff = &path->backoff;

	if (path->state == RBLK_PATH_DAMPED && path->volume->nr_up)
		return msecs_to_jiffies(rblk_backoff_damping(backoff));
	return msecs_to_jiffies(rblk_backoff_delay(backoff, rblk_now_ms(), get_random_u32()));
}

static void rblk_path_end_conn(struct rblk_path *path)
{
	struct rblk_volume *volume = path->volume;
	struct rblk_conn *conn = path->conn;
	LIST_HEAD(requests);
	bool news;

	if (rblk_outcome(conn->group.error) == RBLK_OUTCOME_DAMAGED)
		rblk_count_damage(volume);
	if (rblk_outcome(conn->group.error) == RBLK_OUTCOME_FORGED)
		rblk_count_forgery(volume);
	rblk_conn_drain(conn, &requests);
	spin_lock_bh(&volume->lock);
	news = rblk_path_note_failure(path, &requests);
	spin_unlock_bh(&volume->lock);
	rblk_parked_review(volume);
	if (news)
		rblk_path_announce(path);
	rblk_conn_end_control(conn);

	spin_lock_bh(&volume->lock);
	path->conn = NULL;
	if (rblk_path_wanted(path))
		mod_delayed_work(path->wq, &path->work, rblk_path_pause(path));
	spin_unlock_bh(&volume->lock);
	wake_up_all(&volume->wait);
	rblk_reserve_offer(conn);
}

static void rblk_path_serve(struct rblk_path *path)
{
	unsigned long delay;

	if (READ_ONCE(path->volume->err)) {
		rblk_conn_take_leave(path->conn);
		return;
	}
	delay = rblk_fence_ask(path->conn);
	if (!delay)
		rblk_replay_run(path->conn);
	delay = rblk_pr_ask(path->conn) ?: delay;
	/* Not mod_delayed_work(), which would put off a kick. */
	if (delay)
		queue_delayed_work(path->wq, &path->work, delay);
}

/* Whether memory may come free only once this path is up again. */
static bool rblk_path_vital(const struct rblk_path *path)
{
	return rblk_volume_admitted(path->volume) &&
	       READ_ONCE(path->volume->nr_up) == (READ_ONCE(path->state) == RBLK_PATH_UP);
}

static void rblk_path_work(struct work_struct *work)
{
	struct rblk_path *path = container_of(work, struct rblk_path, work.work);
	unsigned int before = current->flags & PF_MEMALLOC;
	unsigned int noio = memalloc_noio_save();

	/* rdma_cm and the adapter's driver allocate, and know nothing of our reserve. */
	if (rblk_path_vital(path))
		memalloc_noreclaim_save();
	if (!path->conn)
		rblk_path_connect(path);
	if (path->conn && !rblk_qp_group_error(&path->conn->group))
		rblk_path_serve(path);
	if (path->conn && rblk_qp_group_error(&path->conn->group))
		rblk_path_end_conn(path);
	current_restore_flags(before, PF_MEMALLOC);
	memalloc_noio_restore(noio);
}

static void rblk_path_release(struct kobject *kobj)
{
	kfree(container_of(kobj, struct rblk_path, kobj));
}

static rblk_kobj_type rblk_path_type = {
	.release	= rblk_path_release,
	.sysfs_ops	= &kobj_sysfs_ops,
	.default_groups	= rblk_path_groups,
};

/* It does nothing until it is kicked. */
struct rblk_path *rblk_path_alloc(struct rblk_volume *volume, unsigned int slot,
				  const struct rblk_path_spec *spec,
				  const struct rblk_path_ends *ends)
{
	struct rblk_path *path = kzalloc(sizeof(*path), GFP_KERNEL);

	if (!path)
		return NULL;
	path->wq = alloc_ordered_workqueue("rblk_path", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!path->wq) {
		kfree(path);
		return NULL;
	}
	kobject_init(&path->kobj, &rblk_path_type);
	INIT_DELAYED_WORK(&path->work, rblk_path_work);
	path->volume = volume;
	path->slot = slot;
	path->spec = *spec;
	path->ends = *ends;
	path->state = RBLK_PATH_CONNECTING;
	rblk_backoff_init(&path->backoff, rblk_now_ms());
	path->earlier_commands = rblk_path_stat(volume, slot, RBLK_STAT_COMMANDS);
	return path;
}

/* For each path of a volume that has just failed. */
void rblk_path_wind_down(struct rblk_path *path)
{
	lockdep_assert_held(&path->volume->lock);

	/* It will not try again, so its last error would pass for the cause. */
	if (path->volume->admitted)
		path->error.why.text[0] = '\0';
	/* A connection that holds the export lives on, to give it back. */
	if (path->conn && !rblk_conn_attached(path->conn))
		rblk_qp_group_fail(&path->conn->group, -ESHUTDOWN, "given up");
	rblk_path_kick(path);
}

/* For a path that has left the table, or whose volume has failed. */
void rblk_path_hang_up(struct rblk_path *path)
{
	lockdep_assert_held(&path->volume->lock);

	if (path->conn)
		rblk_qp_group_fail(&path->conn->group, -ESHUTDOWN, "it was removed");
}

/* Once it has hung up and left the table. Returns when its requests are parked or have ended. */
void rblk_path_destroy(struct rblk_path *path)
{
	wait_event(path->volume->wait, !READ_ONCE(path->conn));
	cancel_delayed_work_sync(&path->work);
	destroy_workqueue(path->wq);
	rblk_stash_empty(&path->stash);
	if (path->kobj.state_in_sysfs)
		kobject_del(&path->kobj);
	kobject_put(&path->kobj);
}
