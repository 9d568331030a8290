/* SPDX-License-Identifier: GPL-2.0 */
/* An export: a disk that hosts may attach. */
#ifndef RBLKT_EXPORT_H
#define RBLKT_EXPORT_H

#include <linux/configfs.h>
#include <linux/mutex.h>
#include <linux/rbtree.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include <common/convert.h>
#include <compat/claim.h>
#include <uapi/rblk_state.h>

#include "absence.h"
#include "flush.h"
#include "freeze.h"
#include "index.h"
#include "keys.h"
#include "listen.h"
#include "loans.h"
#include "record.h"
#include "settings.h"

/* For how long a report of the disk's health counts. */
#define RBLKT_HEALTH_SECONDS	30

struct rblkt_conn;
struct rblkt_invitations;
struct rblkt_sched;

/* An export goes round these in order. A start that fails or is killed skips ahead. */
enum rblkt_export_state {
	RBLKT_STOPPED,
	RBLKT_STARTING,
	RBLKT_RUNNING,
	RBLKT_STOPPING,
};

/*
 * Freed with its configfs item. Unless it is stopped it has a reference to that
 * item and to the module.
 */
struct rblkt_export {
	struct config_group group;
	struct hlist_node directory_entry;	/* under rblkt_lock, until its rmdir */
	struct mutex config_lock;	/* serialises settings, start and stop */
	struct rblkt_ports ports;	/* under config_lock */
	bool removed;			/* likewise; its rmdir has stopped it for good */

	/* Set as it starts, and constant while it has a connection. */
	struct rblk_claim disk;
	u64 diskseq;			/* tells its medium from a later one */
	struct rblk_state_disk seal;	/* for the state file, as of the start or the stop */
	struct rblkt_sched *sched;
	char id[RBLK_ID_SIZE];
	bool has_state_file;
	__le64 instance;		/* new at every start */
	/* These wait for its disk, so that one that hangs delays no other export. */
	struct workqueue_struct *submit_wq;	/* all that writeback can depend on */
	struct workqueue_struct *admin_wq;	/* the rest; it has no thread of its own */

	/* Each read and written on its own, without a lock. */
	u64 sectors;			/* as last seen */
	atomic_t disk_gone;		/* for good, until the next start */
	atomic64_t incarnation;		/* new if the cache may have been lost */
	enum rblk_health health;	/* as user space last told it */
	time64_t health_lapses;
	struct rblkt_loans loans;	/* of all its queues */

	struct rblkt_flushes flushes;
	struct delayed_work lapse_work;
	struct work_struct start_work;
	struct work_struct close_work;
	wait_queue_head_t changed;	/* an attachment went, a record ended, a state changed */

	/* Under rblkt_lock. */
	struct rblkt_settings settings;
	struct rblkt_keys keys;
	struct rblkt_invitations *invitations;	/* as the settings say; issued while it runs */
	enum rblkt_export_state state;
	bool suspending;		/* is how it is stopping */
	struct hlist_node id_entry;	/* while it has its disk open */
	struct rb_node name_node;	/* while it runs */
	struct rblkt_index index;
	struct list_head attachments;
	unsigned int nr_attachments;
	unsigned int nr_writers;	/* of those; some may be leaving */
	unsigned int nr_leaving;
	unsigned int nr_leaving_writers;
	unsigned int nr_departed;	/* since the start, of those that were established */
	unsigned int nr_conns;
	u64 dead_charge;		/* bytes, of those that have failed */
	struct rblkt_record record;
	struct rblkt_freeze freeze;
	struct rblkt_absences absences;
	struct rblk_state_pr pr;	/* while it starts, its worker's alone */
	u64 pr_version;			/* of the state file; the first to have that */
	int end_err;			/* of the start or the stop that left it stopped */
	struct rblk_reason end_error;
	struct rblk_reason error;
};

enum rblkt_stop_mode {
	RBLKT_STOP_IF_UNUSED,
	RBLKT_STOP_FORCE,	/* evicts the hosts */
	RBLKT_STOP_SUSPEND,	/* lets them resume, and is refused if they could not */
	RBLKT_STOP_REMOVE,	/* likewise, but is never refused */
};

static inline const char *rblkt_export_name(const struct rblkt_export *export)
{
	return export->group.cg_item.ci_name;
}

void rblkt_export_init(struct rblkt_export *export);
int rblkt_export_start(struct rblkt_export *export, struct rblk_reason *why);
int rblkt_export_stop(struct rblkt_export *export, enum rblkt_stop_mode mode,
		      long patience, struct rblk_reason *why);

/* Under rblkt_lock. */
struct rblkt_export *rblkt_export_find(const char *name,
				       const struct sockaddr_storage *local);
struct rblkt_export *rblkt_export_next(const char *after, struct rblkt_conn *conn,
				       const struct rblk_wire_control *request);
struct rblkt_export *rblkt_export_after(const struct rblkt_export *export);
void rblkt_export_close_if_idle(struct rblkt_export *export);

#endif
