// SPDX-License-Identifier: GPL-2.0
/* A volume's state, its failure, and the watch over all that time changes. */
#include <linux/sched/mm.h>

#include "initiator.h"
#include "trace.h"

#define RBLK_WATCH_INTERVAL	(HZ / 2)

static const char * const rblk_state_names[] = {
	[RBLK_LIVE]		= "live",
	[RBLK_RECONNECTING]	= "reconnecting",
	[RBLK_OFFLINE]		= "offline",
	[RBLK_FAILED]		= "failed",
};

static enum rblk_health rblk_volume_health(const struct rblk_volume *volume)
{
	enum rblk_health health = RBLK_HEALTH_UNKNOWN;
	struct rblk_path *path;

	rblk_for_each_path(path, volume)
		if (!volume->err && path->state == RBLK_PATH_UP)
			health = max(health, READ_ONCE(path->conn->health));
	return health;
}

enum rblk_volume_state rblk_volume_state(const struct rblk_volume *volume)
{
	lockdep_assert_held(&volume->lock);

	if (volume->err)
		return RBLK_FAILED;
	if (volume->nr_up)
		return rblk_volume_health(volume) == RBLK_HEALTH_GONE ? RBLK_OFFLINE : RBLK_LIVE;
	return rblk_overdue(volume, volume->down_since) ? RBLK_OFFLINE : RBLK_RECONNECTING;
}

const char *rblk_volume_state_name(const struct rblk_volume *volume)
{
	return rblk_state_names[rblk_volume_state(volume)];
}

/* Why its I/O fails, if no path's error says that. */
const char *rblk_volume_trouble(const struct rblk_volume *volume)
{
	lockdep_assert_held(&volume->lock);

	return rblk_volume_health(volume) == RBLK_HEALTH_GONE ? RBLK_DISK_GONE_TEXT :
	       volume->error.text;
}

/* Only the first failure counts. Parked requests fail at the next review. */
void rblk_volume_fail_locked(struct rblk_volume *volume, int err,
			     const struct rblk_reason *why)
{
	struct rblk_path *path;

	lockdep_assert_held(&volume->lock);

	if (volume->err)
		return;
	volume->error = *why;
	WRITE_ONCE(volume->err, err);

	rblk_for_each_path(path, volume) {
		/* It will not try again, so its last error would pass for the cause. */
		if (volume->admitted)
			path->error.text[0] = '\0';
		/* A path that holds the export lives on, to give it back. */
		if (path->conn && !READ_ONCE(path->conn->granted))
			rblk_qp_group_fail(&path->conn->group, -ESHUTDOWN, "given up");
		rblk_path_kick(path);
	}
	if (volume->reserve)
		queue_work(rblk_path_wq, &volume->reserve_work);
	rblk_watch_kick(volume);
	wake_up_all(&volume->wait);
}

void rblk_volume_fail(struct rblk_volume *volume, int err, const char *fmt, ...)
{
	struct va_format vaf = { .fmt = fmt };
	struct rblk_reason why;
	va_list args;

	va_start(args, fmt);
	vaf.va = &args;
	rblk_explain(&why, err, "%pV", &vaf);
	va_end(args);

	spin_lock_bh(&volume->lock);
	rblk_volume_fail_locked(volume, err, &why);
	spin_unlock_bh(&volume->lock);
	rblk_parked_review(volume);
}

/* Returns 0, or the error that has failed the volume. */
int rblk_volume_error(struct rblk_volume *volume, struct rblk_reason *why)
{
	int err;

	spin_lock_bh(&volume->lock);
	err = volume->err;
	*why = volume->error;
	spin_unlock_bh(&volume->lock);
	return err;
}

static void rblk_announce(struct rblk_volume *volume, enum rblk_volume_state state)
{
	const char *name = volume->spec.name;

	if (state == volume->announced)
		return;
	volume->announced = state;
	trace_rblk_volume_state(volume, rblk_state_names[state]);

	if (state == RBLK_FAILED)
		pr_err("%s: failed: %s\n", name, volume->error.text);
	else if (state == RBLK_OFFLINE && volume->health == RBLK_HEALTH_GONE)
		pr_err("%s: " RBLK_DISK_GONE_TEXT "\n", name);
	else if (state == RBLK_OFFLINE)
		pr_err("%s: no path within no_path; I/O fails until one is up\n", name);
	else if (state == RBLK_RECONNECTING)
		pr_warn_ratelimited("%s: no path is up; I/O waits\n", name);
	rblk_uevent(&volume->dev, "RBLK_NAME=%s RBLK_STATE=%s", name, rblk_state_names[state]);
}

static void rblk_follow_size(struct rblk_volume *volume)
{
	struct rblk_path *path;
	u64 sectors;

	spin_lock_bh(&volume->lock);
	sectors = volume->sectors;
	rblk_for_each_path(path, volume)
		if (path->state == RBLK_PATH_UP)
			sectors = max(sectors, READ_ONCE(path->conn->sectors));
	WRITE_ONCE(volume->sectors, sectors);
	spin_unlock_bh(&volume->lock);

	if (sectors != get_capacity(volume->disk))
		set_capacity_and_notify(volume->disk, sectors);
}

static void rblk_follow_health(struct rblk_volume *volume, enum rblk_volume_state state,
			       enum rblk_health health)
{
	if (health == volume->health)
		return;
	WRITE_ONCE(volume->health, health);
	if (health == RBLK_HEALTH_REBUILDING || health == RBLK_HEALTH_DEGRADED)
		pr_warn_ratelimited("%s: the target's array is %s\n", volume->spec.name,
				    rblk_health_names[health]);
	rblk_uevent(&volume->dev, "RBLK_NAME=%s RBLK_STATE=%s RBLK_HEALTH=%s", volume->spec.name,
		    rblk_state_names[state], rblk_health_names[health]);
}

void rblk_watch_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, watch_work.work);
	unsigned int noio = memalloc_noio_save();
	enum rblk_volume_state state;
	enum rblk_health health;

	spin_lock_bh(&volume->lock);
	state = rblk_volume_state(volume);
	health = rblk_volume_health(volume);
	if (volume->learned)
		queue_work(system_long_wq, &volume->limits_work);
	volume->learned = false;
	if (volume->watched && state != RBLK_FAILED)
		queue_delayed_work(rblk_watch_wq, &volume->watch_work, RBLK_WATCH_INTERVAL);
	spin_unlock_bh(&volume->lock);

	rblk_follow_health(volume, state, health);
	rblk_announce(volume, state);
	rblk_hctxs_enforce_no_path(volume);
	rblk_parked_review(volume);
	if (state == RBLK_LIVE) {
		rblk_follow_size(volume);
		rblk_cache_flush_if_idle(volume);
	}
	rblk_cache_pin_module(volume, state);
	memalloc_noio_restore(noio);
}

void rblk_watch_kick(struct rblk_volume *volume)
{
	lockdep_assert_held(&volume->lock);

	if (volume->watched)
		mod_delayed_work(rblk_watch_wq, &volume->watch_work, 0);
}

/* Called once the volume has its disk. */
void rblk_watch_start(struct rblk_volume *volume)
{
	spin_lock_bh(&volume->lock);
	volume->watched = true;
	rblk_watch_kick(volume);
	spin_unlock_bh(&volume->lock);
}

void rblk_watch_stop(struct rblk_volume *volume)
{
	spin_lock_bh(&volume->lock);
	volume->watched = false;
	spin_unlock_bh(&volume->lock);
	cancel_delayed_work_sync(&volume->watch_work);
	rblk_cache_unpin_module(volume);
}
