// SPDX-License-Identifier: GPL-2.0
/*
 * Freezing a volume's file system while its target takes a snapshot. The deadline is
 * kept here, so the thaw needs no word from a target that may have died.
 */
#include <linux/jiffies.h>
#include <linux/workqueue.h>

#include <compat/freeze.h>
#include <compat/gendisk.h>

#include "conn.h"
#include "freeze.h"
#include "log.h"
#include "volume.h"
#include "watch.h"

/* udev opens a disk for a moment, to probe it. */
#define RBLK_OPENER_POLL	(HZ / 10)
#define RBLK_OPENER_POLLS	20

static int rblk_thaw(struct rblk_volume *volume)
{
	int err = rblk_thaw_disk(&volume->freeze.frozen);

	if (err)
		pr_err("%s: cannot thaw its file system: %pe\n", volume->spec.name, ERR_PTR(err));
	return err;
}

/* It is left frozen only if that returns RBLK_FREEZE_HOLDS. */
static enum rblk_freeze_stage rblk_try_freeze(struct rblk_volume *volume)
{
	struct rblk_frozen *frozen = &volume->freeze.frozen;
	int err = rblk_freeze_disk(volume->disk.gendisk, frozen);

	if (err) {
		pr_warn_ratelimited("%s: cannot freeze its file system: %pe\n", volume->spec.name,
				    ERR_PTR(err));
		return RBLK_FREEZE_FAILED;
	}
	for (int i = 0; i < RBLK_OPENER_POLLS; i++) {
		if (frozen->has_fs || !rblk_bdev_openers(frozen->whole))
			return RBLK_FREEZE_HOLDS;
		schedule_timeout_idle(RBLK_OPENER_POLL);
	}
	rblk_thaw(volume);
	return RBLK_FREEZE_NO_FS;
}

/* Lets the freeze lapse if its time has come, or else looks again when it will. */
static void rblk_freeze_review(struct rblk_volume *volume)
{
	struct rblk_freeze *freeze = &volume->freeze;
	long left = (long)(freeze->deadline - jiffies);

	lockdep_assert_held(&volume->lock);

	if (freeze->stage > RBLK_FREEZE_HOLDS ||
	    (freeze->stage == RBLK_FREEZE_HOLDS && !freeze->wanted))
		return;
	if (!freeze->wanted || left <= 0) {
		freeze->stage = RBLK_FREEZE_LAPSED;
		pr_warn_ratelimited("%s: a freeze for a snapshot has run out of time\n",
				    volume->spec.name);
	} else if (freeze->stage == RBLK_FREEZE_HOLDS) {
		/* Not mod_delayed_work(), which would put off a kick. */
		queue_delayed_work(system_long_wq, &freeze->work, left);
	}
}

/* A thaw fails if somebody else has thawed it, and then the freeze has not lasted. */
static void rblk_freeze_end(struct rblk_volume *volume)
{
	struct rblk_freeze *freeze = &volume->freeze;
	int err = rblk_thaw(volume);

	spin_lock_bh(&volume->lock);
	if (freeze->serial == freeze->frozen_for && freeze->stage == RBLK_FREEZE_HOLDS)
		freeze->stage = err ? RBLK_FREEZE_FAILED : RBLK_FREEZE_THAWED;
	spin_unlock_bh(&volume->lock);
	freeze->frozen_for = 0;
}

/* Takes one step, and returns whether it had one to take. */
static bool rblk_freeze_step(struct rblk_volume *volume)
{
	struct rblk_freeze *freeze = &volume->freeze;
	enum rblk_freeze_stage stage;
	bool should_hold;
	u64 serial;

	spin_lock_bh(&volume->lock);
	rblk_freeze_review(volume);
	serial = freeze->serial;
	stage = freeze->stage;
	should_hold = stage == RBLK_FREEZE_HOLDS && freeze->wanted;
	spin_unlock_bh(&volume->lock);

	if (freeze->frozen_for && (freeze->frozen_for != serial || !should_hold)) {
		rblk_freeze_end(volume);
		return true;
	}
	if (stage != RBLK_FREEZE_BEGUN)
		return false;

	stage = rblk_try_freeze(volume);
	if (stage == RBLK_FREEZE_HOLDS)
		freeze->frozen_for = serial;
	spin_lock_bh(&volume->lock);
	/* One that came too late must not pass for one that was thawed as asked. */
	rblk_freeze_review(volume);
	if (freeze->serial == serial && freeze->stage == RBLK_FREEZE_BEGUN)
		freeze->stage = stage;
	spin_unlock_bh(&volume->lock);
	return true;
}

static void rblk_freeze_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, freeze.work.work);

	while (rblk_freeze_step(volume))
		cond_resched();
}

static void rblk_freeze_begin(struct rblk_freeze *freeze, __le64 instance, u64 number, u32 left_ms)
{
	freeze->instance = instance;
	freeze->number = number;
	freeze->deadline = jiffies + msecs_to_jiffies(min(left_ms, RBLK_MAX_FREEZE_MS));
	freeze->wanted = true;
	freeze->stage = RBLK_FREEZE_BEGUN;
	freeze->serial++;
}

/* Under the volume's lock. The answers of two paths can pass each other. */
void rblk_freeze_hear(struct rblk_conn *conn, const struct rblk_wire_freeze *wish)
{
	struct rblk_volume *volume = conn->volume;
	struct rblk_freeze *freeze = &volume->freeze;
	__le64 instance = conn->attached.instance;
	u64 number = le64_to_cpu(wish->number);
	bool is_new = instance != freeze->instance || number > freeze->number;

	lockdep_assert_held(&volume->lock);

	if (!rblk_watch_running(&volume->watch) || rblk_volume_read_only(volume) ||
	    instance != volume->instance)
		return;
	if (is_new && wish->left_ms)
		rblk_freeze_begin(freeze, instance, number, le32_to_cpu(wish->left_ms));
	else if (freeze->wanted && (is_new || (number == freeze->number && !wish->left_ms)))
		freeze->wanted = false;
	else
		return;
	mod_delayed_work(system_long_wq, &freeze->work, 0);
}

struct rblk_wire_ping rblk_freeze_report(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;
	struct rblk_wire_ping ping = {};

	spin_lock_bh(&volume->lock);
	if (conn->attached.instance == volume->freeze.instance) {
		ping.freeze_number = cpu_to_le64(volume->freeze.number);
		ping.freeze_stage = cpu_to_le32(volume->freeze.stage);
	}
	spin_unlock_bh(&volume->lock);
	return ping;
}

void rblk_freeze_init(struct rblk_freeze *freeze)
{
	INIT_DELAYED_WORK(&freeze->work, rblk_freeze_work);
}

/* Once the paths have gone, so that no I/O of a freeze or a thaw waits. */
void rblk_freeze_stop(struct rblk_volume *volume)
{
	cancel_delayed_work_sync(&volume->freeze.work);
	if (volume->freeze.frozen_for)
		rblk_thaw(volume);
}
