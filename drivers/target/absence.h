/* SPDX-License-Identifier: GPL-2.0 */
/* What becomes of a shared export's writer that is away while the others go on. */
#ifndef RBLKT_ABSENCE_H
#define RBLKT_ABSENCE_H

#include <linux/workqueue.h>

struct rblkt_attachment;
struct rblkt_conn;

/* Part of its export, and under rblkt_lock. */
struct rblkt_absences {
	struct delayed_work work;
	bool watching;			/* @work is due */
	unsigned int witnessed_ms;	/* for which some writer has been there, with no break */
	bool revoking;			/* a revocation has yet to be safe, */
	u64 version;			/* which takes this version of the state file */
	bool holding;			/* all writes; for the log */
};

void rblkt_absences_init(struct rblkt_absences *absences);

/* Under rblkt_lock, for a connection that is being admitted. */
void rblkt_absences_admit(struct rblkt_conn *conn);

/* Likewise, for a host that is turned away for want of room. */
void rblkt_absences_excuse(struct rblkt_attachment *attachment);

/* For an export that has stopped running. */
void rblkt_absences_stop(struct rblkt_absences *absences);

#endif
