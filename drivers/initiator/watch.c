// SPDX-License-Identifier: GPL-2.0
/*
 * The watchdog of a volume that has its disk. Twice a second, and when it is kicked, it
 * announces what has changed and does whatever has come due.
 */
#include <linux/jiffies.h>
#include <linux/sched/mm.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include <common/convert.h>
#include <common/spec.h>
#include <core/uevent.h>

#include "cache.h"
#include "disk.h"
#include "journal.h"
#include "log.h"
#include "main.h"
#include "park.h"
#include "state.h"
#include "timeout.h"
#include "trace.h"
#include "volume.h"
#include "watch.h"

#define RBLK_WATCH_INTERVAL	(HZ / 2)

static void rblk_announce(struct rblk_volume *volume, enum rblk_volume_state state)
{
	const char *name = volume->spec.name;

	if (state == volume->watch.announced)
		return;
	volume->watch.announced = state;
	trace_rblk_volume_state(volume, rblk_volume_state_name(state));

	if (state == RBLK_FAILED)
		pr_err("%s: failed: %s\n", name, volume->error.text);
	else if (state == RBLK_OFFLINE && volume->watch.health == RBLK_HEALTH_GONE)
		pr_err("%s: " RBLK_DISK_GONE_TEXT "\n", name);
	else if (state == RBLK_OFFLINE)
		pr_err("%s: no path within no_path; I/O fails until one is up\n", name);
	else if (state == RBLK_RECONNECTING && !READ_ONCE(volume->nr_up))
		pr_warn_ratelimited("%s: no path is up; I/O waits\n", name);
	rblk_uevent(&volume->dev, "RBLK_NAME=%s RBLK_STATE=%s", name,
		    rblk_volume_state_name(state));
}

static void rblk_follow_health(struct rblk_volume *volume, enum rblk_volume_state state,
			       enum rblk_health health)
{
	if (health == volume->watch.health)
		return;
	WRITE_ONCE(volume->watch.health, health);
	if (health == RBLK_HEALTH_REBUILDING || health == RBLK_HEALTH_DEGRADED)
		pr_warn_ratelimited("%s: the target's array is %s\n", volume->spec.name,
				    rblk_health_names[health]);
	rblk_uevent(&volume->dev, "RBLK_NAME=%s RBLK_STATE=%s RBLK_HEALTH=%s", volume->spec.name,
		    rblk_volume_state_name(state), rblk_health_names[health]);
}

static void rblk_watch_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, watch.work.work);
	unsigned int noio = memalloc_noio_save();
	enum rblk_volume_state state;
	enum rblk_health health;
	bool is_over;

	spin_lock_bh(&volume->lock);
	state = rblk_volume_state(volume);
	health = rblk_volume_health(volume);
	is_over = state == RBLK_FAILED && !volume->nr_up;
	rblk_disk_offer_learned(volume);
	if (volume->watch.running && state != RBLK_FAILED)
		queue_delayed_work(rblk_watch_wq, &volume->watch.work, RBLK_WATCH_INTERVAL);
	spin_unlock_bh(&volume->lock);

	rblk_follow_health(volume, state, health);
	rblk_announce(volume, state);
	rblk_enforce_no_path(volume);
	rblk_parked_review(volume);
	if (state == RBLK_LIVE) {
		rblk_disk_follow_size(volume);
		rblk_cache_tend(volume);
	}
	rblk_spares_age(&volume->journal.spares);
	if (is_over)
		rblk_journal_discard(&volume->journal);
	rblk_cache_pin_module(volume, state);
	memalloc_noio_restore(noio);
}

void rblk_watch_init(struct rblk_watch *watch)
{
	INIT_DELAYED_WORK(&watch->work, rblk_watch_work);
}

void rblk_watch_kick(struct rblk_volume *volume)
{
	lockdep_assert_held(&volume->lock);

	if (volume->watch.running)
		mod_delayed_work(rblk_watch_wq, &volume->watch.work, 0);
}

/* Called once the volume has its disk. */
void rblk_watch_start(struct rblk_volume *volume)
{
	spin_lock_bh(&volume->lock);
	volume->watch.running = true;
	rblk_watch_kick(volume);
	spin_unlock_bh(&volume->lock);
}

void rblk_watch_stop(struct rblk_volume *volume)
{
	spin_lock_bh(&volume->lock);
	volume->watch.running = false;
	spin_unlock_bh(&volume->lock);
	cancel_delayed_work_sync(&volume->watch.work);
	rblk_cache_unpin_module(volume);
}
