// SPDX-License-Identifier: GPL-2.0
/* A volume's state, which follows from its paths, and its failure. */
#include <linux/spinlock.h>
#include <linux/wait.h>

#include <common/convert.h>
#include <common/reason.h>

#include "conn.h"
#include "park.h"
#include "path.h"
#include "path-table.h"
#include "replay.h"
#include "reserve.h"
#include "state.h"
#include "volume.h"
#include "watch.h"

static const char * const rblk_state_names[] = {
	[RBLK_LIVE]		= "live",
	[RBLK_RECONNECTING]	= "reconnecting",
	[RBLK_OFFLINE]		= "offline",
	[RBLK_FAILED]		= "failed",
};

/* The worst that a path which is up has heard. */
enum rblk_health rblk_volume_health(const struct rblk_volume *volume)
{
	enum rblk_health health = RBLK_HEALTH_UNKNOWN;
	struct rblk_path *path;

	lockdep_assert_held(&volume->lock);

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
	if (!volume->nr_up)
		return rblk_overdue(volume, volume->down_since) ? RBLK_OFFLINE : RBLK_RECONNECTING;
	if (rblk_volume_health(volume) == RBLK_HEALTH_GONE)
		return RBLK_OFFLINE;
	return rblk_replay_owed(&volume->replay) ? RBLK_RECONNECTING : RBLK_LIVE;
}

const char *rblk_volume_state_name(enum rblk_volume_state state)
{
	return rblk_state_names[state];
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

	rblk_for_each_path(path, volume)
		rblk_path_wind_down(path);
	rblk_reserve_drop_soon(volume);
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
