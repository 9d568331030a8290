// SPDX-License-Identifier: GPL-2.0
/*
 * A volume's first attachment: which path asks, what is worth waiting for, and when
 * the attach gives up. After its admission a volume never gives up by itself.
 */
#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include <common/convert.h>
#include <common/reason.h>
#include <common/spec.h>
#include <rblk/fabric.h>

#include "admission.h"
#include "conn.h"
#include "handshake.h"
#include "identity.h"
#include "outcome.h"
#include "path.h"
#include "path-table.h"
#include "state.h"
#include "volume.h"

/* With less time than this, an attempt would only blur the reason. */
#define RBLK_SHORTEST_ATTEMPT	(HZ * 7 / 10)
/* When a holder was heard, and when we first asked, are each rounded to one. */
#define RBLK_ROUNDING_JIFFIES	2
/* For the other paths, once one is up. A dead one costs each attach this much. */
#define RBLK_STRAGGLER_PATIENCE	HZ

void rblk_admission_init(struct rblk_admission *admission)
{
	mutex_init(&admission->lock);
}

static bool rblk_paths_all_tried(const struct rblk_volume *volume)
{
	struct rblk_path *path;

	rblk_for_each_path(path, volume)
		if (!READ_ONCE(path->tried))
			return false;
	return true;
}

/* The disk is to make no request that is too long for some path's adapters. */
static int rblk_admission_await_stragglers(struct rblk_volume *volume)
{
	if (wait_event_killable_timeout(volume->wait,
					rblk_paths_all_tried(volume) || READ_ONCE(volume->err),
					RBLK_STRAGGLER_PATIENCE) < 0)
		return -EINTR;

	spin_lock_bh(&volume->lock);
	volume->admission.over = true;
	spin_unlock_bh(&volume->lock);
	return 0;
}

/* The paths keep the deadline, and fail the volume if none gets through. */
int rblk_admission_run(struct rblk_volume *volume, enum rblk_attach_mode mode,
		       struct rblk_reason *why)
{
	volume->admission.mode = mode;
	volume->admission.deadline = rblk_volume_deadline(volume);
	rblk_paths_start(volume);
	if (wait_event_killable(volume->wait,
				rblk_volume_admitted(volume) || READ_ONCE(volume->err)) ||
	    rblk_admission_await_stragglers(volume))
		return rblk_explain(why, -EINTR, "interrupted");
	return rblk_volume_error(volume, why);
}

/* For the worker of @path. One asks at a time, so that the rest resume what the first got. */
void rblk_admission_attempt(struct rblk_path *path)
{
	struct rblk_admission *admission = &path->volume->admission;
	unsigned long deadline = READ_ONCE(admission->deadline);

	if (rblk_handshake_greet(path->conn, deadline, deadline))
		return;
	/* Killable only to keep a long connect_timeout from the hung task check. */
	if (mutex_lock_killable(&admission->lock)) {
		rblk_qp_group_fail(&path->conn->group, -EINTR, "interrupted");
		return;
	}
	if (!rblk_volume_admitted(path->volume)) {
		rblk_identify_host(&path->volume->identity, path->volume->spec.host_id);
		rblk_path_attach(path, admission->deadline);
		mutex_unlock(&admission->lock);
		return;
	}
	mutex_unlock(&admission->lock);
	rblk_path_attach(path, rblk_volume_deadline(path->volume));
}

/*
 * A holder is known to be alive only once it has been heard since we first
 * asked. Until then it may have crashed, and the attach waits out its lease, if
 * it has one. Returns whether to ask again.
 */
bool rblk_admission_outwait(struct rblk_volume *volume, const struct rblk_wire_held *held,
			    unsigned long asked)
{
	u32 lease_ms = le32_to_cpu(held->lease_ms), silent_ms = le32_to_cpu(held->silent_ms);
	u32 left_ms = min_t(u32, lease_ms - min(lease_ms, silent_ms), RBLK_MAX_LEASE_MS);
	unsigned long heard = asked - msecs_to_jiffies(min_t(u32, silent_ms, RBLK_MAX_LEASE_MS));
	struct rblk_admission *admission = &volume->admission;

	/* It was this host's, before a crash or a forced detach. The next ATTACH says so. */
	if (held->hint && held->hint != admission->abandoned && !rblk_identity_in_use(held->hint)) {
		admission->abandoned = held->hint;
		return true;
	}
	if (!lease_ms)
		return false;
	if (admission->held)
		return !time_after(heard, admission->held_since + RBLK_ROUNDING_JIFFIES);

	admission->held = true;
	admission->held_since = jiffies;
	WRITE_ONCE(admission->deadline, rblk_volume_deadline(volume) + msecs_to_jiffies(left_ms));
	return true;
}

/* Whether @path should try again, after the error that it has just had. */
bool rblk_admission_worth_waiting(const struct rblk_path *path)
{
	const struct rblk_admission *admission = &path->volume->admission;

	if (time_after(jiffies + RBLK_SHORTEST_ATTEMPT, READ_ONCE(admission->deadline)))
		return false;

	switch (rblk_outcome(path->error.err)) {
	case RBLK_OUTCOME_NOT_YET:
	case RBLK_OUTCOME_RECORDING:
		return true;
	/* A queue that either end could not make has set that end's kernel freeing memory. */
	case RBLK_OUTCOME_SHORTAGE:
		return rblk_conn_attached(path->conn);
	case RBLK_OUTCOME_UNREACHABLE:
		return admission->mode == RBLK_ATTACH_AT_BOOT ||
		       path->error.why.code == RBLK_REASON_STALE_QP;
	default:
		return false;
	}
}

/* What it comes to when a wait runs out. */
static int rblk_final_error(int err)
{
	switch (rblk_outcome(err)) {
	case RBLK_OUTCOME_NOT_YET:
		return -EBUSY;
	case RBLK_OUTCOME_RECORDING:
		return -EIO;
	default:
		return err;
	}
}

/*
 * For a path that has just given up. The attach fails once every path has, for the
 * target's reason if there is one.
 */
void rblk_admission_refused(struct rblk_path *path)
{
	bool final = rblk_outcome(path->error.err) == RBLK_OUTCOME_HELD ||
		     path->error.why.code == RBLK_REASON_NEEDS_CIPHER;
	struct rblk_volume *volume = path->volume;
	struct rblk_path *other, *best = path;

	lockdep_assert_held(&volume->lock);

	rblk_for_each_path(other, volume) {
		/* A holder is in the way of every path, and so is the want of a cipher. */
		if (other->state != RBLK_PATH_GAVE_UP && !final)
			return;
		if (other->error.greeted && !best->error.greeted)
			best = other;
	}
	rblk_volume_fail_locked(volume, rblk_final_error(best->error.err), &best->error.why);
}
