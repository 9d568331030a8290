/* SPDX-License-Identifier: GPL-2.0 */
/* One connection from a host: a control queue, and once it is admitted, I/O queues. */
#ifndef RBLKT_CONN_H
#define RBLKT_CONN_H

#include <linux/refcount.h>
#include <linux/workqueue.h>

#include <common/validate.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "welcome.h"

#define RBLKT_HANDSHAKE_MS	10000

struct rblkt_attachment;
struct rblkt_queue;

/*
 * It ends when its QP group fails, for whatever reason. Then end_work lets go of
 * the adapter while settle_work waits for the disk, and then uncache_work drops what this
 * host has cached of it. The last of those that has anything to do frees it.
 */
struct rblkt_conn {
	struct rblk_qp_group group;
	struct sockaddr_storage local;
	struct sockaddr_storage peer;
	enum rblkt_welcome welcome;
	__le64 id;
	u8 proof[RBLK_PROOF_SIZE];
	struct work_struct accept_work;
	struct work_struct end_work;
	struct work_struct settle_work;
	refcount_t enders;		/* those two, until they are done */
	struct work_struct uncache_work;

	/* Only its completion handler sends on it, so it needs no lock. */
	struct rblk_queue control;
	bool greeted;
	u64 features;
	u64 trial_version;		/* of the state file, before it replaces anyone */
	unsigned int nr_refusals;
	struct rblk_greeting greeting;
	u8 host_name[RBLK_NAME_SIZE];	/* in its latest PING */
	struct rblk_wire_ban awaited_ban;	/* has taken effect, but is not yet complete */
	struct rblk_key *key;		/* that it has proved; constant once it signs or attaches */

	struct delayed_work watchdog;
	unsigned int silence_ms;
	atomic_t silent_ticks;
	unsigned long heard;		/* in jiffies, once it is admitted */

	/* Set under rblkt_lock, until the QP group fails. */
	struct hlist_node entry;
	struct list_head arrivals;	/* requests for accept_work to answer */
	struct list_head attachment_entry;
	struct rblkt_attachment *attachment;
	size_t control_charge;		/* bytes, against the target's cap */
	size_t queues_charge;
	size_t dead_charge;		/* what it adds to its export's, once it has failed */
	bool admitted;			/* so @params is final */
	bool complete;			/* it has all its queues */
	struct rblkt_params params;
	unsigned long admitted_at;	/* if it writes to a shared export */
	bool is_unvetted;		/* some other writer has not been heard since then */
	bool is_newcomer;		/* its attachment was new, and so has no old writes */

	bool settled;			/* its last bio has ended; under rblkt_lock */
	bool aborted;			/* a preemption waits for that; likewise */

	DECLARE_BITMAP(queues_asked, RBLK_MAX_QUEUES);	/* changed atomically */
	struct rblkt_queue *queues[RBLK_MAX_QUEUES];	/* set by accept_work */
};

/* For a connection that has a key. */
static inline struct rblk_keying rblkt_keying(const struct rblkt_conn *conn,
					      enum rblk_queue_kind kind, u16 index)
{
	return (struct rblk_keying) {
		.key		= conn->key,
		.greeting	= &conn->greeting,
		.end		= RBLK_TARGET,
		.kind		= kind,
		.index		= index,
	};
}

/* Under rblkt_lock. Commands that have been taken already go on. */
static inline void rblkt_conn_restrain(struct rblkt_conn *conn, enum rblkt_restraint restraint,
				       bool applies)
{
	u8 before = conn->params.restraints;

	if (applies != !!(before & restraint))
		WRITE_ONCE(conn->params.restraints, before ^ restraint);
}

struct rblkt_conn *rblkt_conn_alloc(const struct sockaddr_storage *local,
				    const struct sockaddr_storage *peer);
void rblkt_conn_watch(struct rblkt_conn *conn, unsigned int silence_ms);
bool rblkt_conn_works(const struct rblkt_conn *conn);
void rblkt_conn_dismiss(struct rblkt_conn *conn);
void rblkt_count_damage(struct rblkt_conn *conn);

#endif
