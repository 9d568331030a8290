// SPDX-License-Identifier: GPL-2.0
/*
 * As with a state file, each change takes a version, and only a worker touches the file.
 * A change of bans is waited for. A new host is not, so a target needs no state directory
 * until it fences.
 *
 * The module can be loaded before that directory is mounted. So the file is read at each start
 * of an export and before each write, and merged in if it is not one that we know.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <common/reason.h>

#include "ban.h"
#include "locks.h"
#include "roster-file.h"
#include "state-file.h"

#define RBLKT_ROSTER_RETRY	(5 * HZ)

struct rblk_roster *rblkt_roster;

static void rblkt_roster_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(rblkt_keeper, rblkt_roster_work);
static DECLARE_WAIT_QUEUE_HEAD(rblkt_roster_looked);

/* Under rblkt_lock. Only the worker changes the first four, so it reads those without. */
static struct {
	bool is_found;		/* a file has been read or written */
	__le32 crc;		/* of that */
	__le32 tried_crc;	/* of the last write, which may have failed halfway */
	bool is_synced;		/* the last write succeeded */
	bool is_writing;	/* so it has just looked, and may hang before it can again */
	u64 looks_asked;
	u64 looks_done;
	int read_err;		/* of the last look */
	u64 version;
	u64 version_of_bans;	/* the first to have them as they are */
	u64 version_tried;
	u64 version_recorded;
	struct rblk_reason error;
} rblkt_file;

static u64 rblkt_roster_record_soon(void)
{
	lockdep_assert_held(&rblkt_lock);

	mod_delayed_work(system_long_wq, &rblkt_keeper, 0);
	return ++rblkt_file.version;
}

/* One of our own may have bans that have since been lifted. */
static void rblkt_roster_take_in(const struct rblk_roster *found)
{
	if (rblkt_file.is_found &&
	    (found->head.crc == rblkt_file.crc || found->head.crc == rblkt_file.tried_crc))
		return;
	rblk_roster_merge(rblkt_roster, found);
	rblkt_bans_enforce();
	rblkt_file.is_found = true;
	rblkt_file.crc = found->head.crc;
	/* It may lack our hosts, or one of its copies. */
	rblkt_file.is_synced = false;
	rblkt_roster_record_soon();
}

static void rblkt_roster_look(struct rblk_roster *scratch)
{
	struct rblk_reason why;
	u64 asked;
	int err;

	rblkt_take_lock();
	asked = rblkt_file.looks_asked;
	rblkt_drop_lock();
	err = scratch ? rblkt_roster_read(scratch, &why) :
			rblk_explain(&why, -ENOMEM, "out of memory");

	rblkt_take_lock();
	if (!err)
		rblkt_roster_take_in(scratch);
	rblkt_file.read_err = err == -ENOENT || rblkt_file.is_found ? 0 : err;
	if (rblkt_file.read_err)
		rblkt_file.error = why;
	WRITE_ONCE(rblkt_file.looks_done, asked);
	rblkt_drop_lock();
}

static void rblkt_roster_store(struct rblk_roster *scratch)
{
	struct rblk_reason why;
	bool is_current;
	u64 version;
	int err;

	rblkt_take_lock();
	version = rblkt_file.version;
	is_current = rblkt_file.version_recorded == version;
	/* A file that cannot be read may have bans, which would be lost. */
	err = rblkt_file.read_err;
	why = rblkt_file.error;
	if (scratch)
		memcpy(scratch, rblkt_roster, rblk_roster_length(rblkt_roster));
	WRITE_ONCE(rblkt_file.is_writing, !is_current);
	rblkt_drop_lock();
	wake_up_all(&rblkt_roster_looked);
	if (is_current)
		return;

	if (!scratch)
		err = rblk_explain(&why, -ENOMEM, "out of memory");
	err = err ?: rblkt_roster_write(scratch, rblkt_file.is_synced ?
					RBLKT_WRITE_CHANGES : RBLKT_WRITE_ALL, &why);
	rblkt_take_lock();
	WRITE_ONCE(rblkt_file.is_writing, false);
	rblkt_file.is_synced = !err;
	rblkt_file.version_tried = version;
	if (scratch)
		rblkt_file.tried_crc = scratch->head.crc;
	if (err) {
		rblkt_file.error = why;
	} else {
		rblkt_file.version_recorded = version;
		rblkt_file.is_found = true;
		rblkt_file.crc = rblkt_file.tried_crc;
	}
	if (err && rblkt_file.version_recorded < rblkt_file.version_of_bans) {
		pr_err_ratelimited("%s\n", why.text);
		queue_delayed_work(system_long_wq, &rblkt_keeper, RBLKT_ROSTER_RETRY);
	}
	rblkt_drop_lock();
}

static void rblkt_roster_work(struct work_struct *work)
{
	struct rblk_roster *scratch = kvmalloc(sizeof(*scratch), GFP_KERNEL);

	rblkt_roster_look(scratch);
	rblkt_roster_store(scratch);
	wake_up_all(&rblkt_roster_looked);
	kvfree(scratch);
}

static bool rblkt_has_looked(u64 look)
{
	return READ_ONCE(rblkt_file.is_writing) || READ_ONCE(rblkt_file.looks_done) >= look;
}

int rblkt_roster_load(struct rblk_reason *why)
{
	u64 look;
	int err;

	rblkt_take_lock();
	look = ++rblkt_file.looks_asked;
	mod_delayed_work(system_long_wq, &rblkt_keeper, 0);
	rblkt_drop_lock();
	if (wait_event_killable(rblkt_roster_looked, rblkt_has_looked(look)))
		return rblk_explain(why, -EINTR, "interrupted while reading the roster");

	rblkt_take_lock();
	err = rblkt_file.read_err;
	if (err)
		*why = rblkt_file.error;
	rblkt_drop_lock();
	return err;
}

void rblkt_roster_enrol(const struct rblk_host *host)
{
	if (rblk_roster_enrol(rblkt_roster, host))
		rblkt_roster_record_soon();
}

void rblkt_roster_record_bans(void)
{
	rblkt_file.version_of_bans = rblkt_roster_record_soon();
}

/* Whether the bans would outlast a crash: OK, TRY_AGAIN, or CANNOT_RECORD with the reason. */
enum rblk_control_status rblkt_roster_status(struct rblk_reason *why)
{
	lockdep_assert_held(&rblkt_lock);

	if (rblkt_file.version_recorded >= rblkt_file.version_of_bans)
		return RBLK_CONTROL_OK;
	if (rblkt_file.version_tried < rblkt_file.version_of_bans)
		return RBLK_CONTROL_TRY_AGAIN;
	*why = rblkt_file.error;
	return RBLK_CONTROL_CANNOT_RECORD;
}

int rblkt_roster_init(void)
{
	rblkt_roster = kvzalloc(sizeof(*rblkt_roster), GFP_KERNEL);
	return rblkt_roster ? 0 : -ENOMEM;
}

void rblkt_roster_exit(void)
{
	flush_delayed_work(&rblkt_keeper);
	cancel_delayed_work_sync(&rblkt_keeper);
	kvfree(rblkt_roster);
}
