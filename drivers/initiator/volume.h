/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A volume: what every part of the initiator works for.
 *
 * The initiator's locks, in the order of taking:
 *
 *	a volume's admin_lock, or its pr.lock
 *	the volume list's lock, or an admission's
 *	an I/O queue's out_lock, for its cipher; or an hctx's poll_lock
 *	an hctx's lock, or a control queue's
 *	the volume's lock
 *	the journal's lock, or a QP group's
 *
 * Those after poll_lock are taken in softirq too.
 */
#ifndef RBLK_VOLUME_H
#define RBLK_VOLUME_H

#include <linux/device.h>
#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include <common/attached.h>
#include <common/convert.h>
#include <common/frame.h>
#include <common/reason.h>
#include <common/spec.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "admission.h"
#include "cache.h"
#include "disk.h"
#include "fence.h"
#include "freeze.h"
#include "hctx.h"
#include "heartbeat.h"
#include "identity.h"
#include "journal.h"
#include "landmarks.h"
#include "path-table.h"
#include "pr.h"
#include "rekey.h"
#include "replay.h"
#include "reserve.h"
#include "stats.h"
#include "watch.h"

struct rblk_copy;

/* A volume passes through these in order, and may skip the second. */
enum rblk_volume_stage {
	RBLK_VOLUME_ATTACHING,
	RBLK_VOLUME_ATTACHED,
	RBLK_VOLUME_DETACHING,
};

enum rblk_detach_mode {
	RBLK_DETACH_IF_CLOSED,
	RBLK_DETACH_FORCE,
};

/*
 * Freed with the last reference to @dev, which an open disk can keep past the detach.
 * Each embedded part is looked after by the file that it is named for, and its header
 * says what guards it.
 */
struct rblk_volume {
	struct device dev;
	struct list_head entry;		/* under the volume list's lock */
	struct hlist_node name_entry;	/* likewise */
	enum rblk_volume_stage stage;	/* changed under that lock */
	struct mutex admin_lock;	/* see rblk_volume_lock() */
	int index;
	struct rblk_identity identity;
	struct rblk_admission admission;
	struct rblk_disk disk;

	/* From here to @lock is what the data path reads, and it seldom changes. */
	struct rblk_spec spec;		/* its policy and key change, under @lock */
	struct rblk_copy *copy;		/* with checksums, or NULL */
	bool encrypts;			/* as its SPEC or its export demands; constant */
	struct rblk_hctxs hctxs;
	struct rblk_fences fences;
	struct rblk_replay replay;

	/*
	 * Constant once @admitted is set, but for what rblk_disk_learn() adds, and a max_io
	 * that can fall until the admission is over.
	 */
	bool admitted;
	char id[RBLK_ID_SIZE];
	struct rblk_limits limits;
	struct rblk_wire_disk geometry;
	int node;

	spinlock_t lock ____cacheline_aligned_in_smp;	/* guards this group */
	struct rblk_path_table paths;
	struct rblk_keys keys;		/* its references are also kept by admin_lock */
	unsigned int nr_up;		/* follows the states of the paths */
	unsigned long down_since;	/* likewise */
	__le64 instance;		/* of the export, for all paths that are up */
	__le64 family;			/* likewise */
	__le64 incarnation;		/* likewise */
	char target_release[RBLK_RELEASE_SIZE];	/* likewise; empty if it does not say */
	enum rblk_protection protection;	/* of the connection that came up last */
	struct list_head parked;	/* park.c's */
	int err;			/* not zero once it has failed */
	struct rblk_reason error;

	wait_queue_head_t wait;		/* for admission, failure, flushes and connections */
	struct rblk_cache cache;
	struct rblk_freeze freeze;
	struct rblk_landmarks landmarks;
	struct rblk_pr pr;
	struct rblk_reserve reserve;
	struct rblk_watch watch;
	struct rblk_signs signs;	/* heartbeat.c's */
	struct rblk_mismatches mismatches;	/* stats.c's */
	struct rblk_journal journal ____cacheline_aligned_in_smp;
};

static inline bool rblk_volume_read_only(const struct rblk_volume *volume)
{
	return volume->spec.read_only ||
	       rblk_disk_flag(&volume->geometry, RBLK_DISK_READ_ONLY);
}

/* The cipher finds all that a checksum would, and a checksum would tell of the plaintext. */
static inline bool rblk_volume_checksums(const struct rblk_volume *volume)
{
	return volume->spec.checksum && !volume->encrypts;
}

/* One that was attached with no cache gets no flush, so it must not use one that appears. */
static inline bool rblk_volume_caches(const struct rblk_volume *volume)
{
	return rblk_disk_flag(&volume->geometry, RBLK_DISK_WRITE_CACHE);
}

static inline bool rblk_volume_admitted(const struct rblk_volume *volume)
{
	/* Pairs with rblk_adopt_first(). */
	return smp_load_acquire(&volume->admitted);
}

static inline unsigned long rblk_volume_deadline(const struct rblk_volume *volume)
{
	return jiffies + (unsigned long)volume->spec.connect_timeout * HZ;
}

/* Whether a wait that began at @since has outlasted no_path. */
static inline bool rblk_overdue(const struct rblk_volume *volume, unsigned long since)
{
	unsigned int seconds = READ_ONCE(volume->spec.policy.no_path);

	return seconds != RBLK_NO_PATH_WAIT &&
	       rblk_ms_since(since) >= seconds * MSEC_PER_SEC;
}

struct rblk_volume *rblk_volume_connect(const char *spec, enum rblk_attach_mode mode,
					char name[RBLK_NAME_SIZE], struct rblk_reason *why);
int rblk_volume_publish(struct rblk_volume *volume, struct rblk_reason *why);
int rblk_volume_publish_all(void);
struct rblk_volume *rblk_volume_lock(const char *name, struct rblk_reason *why);
void rblk_volume_unlock(struct rblk_volume *volume);
int rblk_volume_detach(const char *name, enum rblk_detach_mode mode,
		       struct rblk_reason *why);
void rblk_volume_remove_all(void);

#endif
