/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FREEZE_H
#define RBLK_FREEZE_H

#include <linux/workqueue.h>

#include <compat/freeze.h>
#include <uapi/rblk_wire.h>

struct rblk_conn;
struct rblk_volume;

/* Part of a volume: the latest freeze that its target has asked for. */
struct rblk_freeze {
	/* Under the volume's lock. */
	__le64 instance;
	u64 number;
	unsigned long deadline;
	bool wanted;
	enum rblk_freeze_stage stage;
	u64 serial;			/* counts them all, whatever their instance */

	struct delayed_work work;	/* alone has the rest, until it is stopped */
	u64 frozen_for;			/* a serial, or 0 while it is thawed */
	struct rblk_frozen frozen;
};

void rblk_freeze_init(struct rblk_freeze *freeze);
void rblk_freeze_hear(struct rblk_conn *conn, const struct rblk_wire_freeze *wish);
struct rblk_wire_ping rblk_freeze_report(struct rblk_conn *conn);
void rblk_freeze_stop(struct rblk_volume *volume);

#endif
