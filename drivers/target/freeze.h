/* SPDX-License-Identifier: GPL-2.0 */
/* Having an export's writer freeze its file system. */
#ifndef RBLKT_FREEZE_H
#define RBLKT_FREEZE_H

#include <linux/types.h>

#include <uapi/rblk_wire.h>

struct rblk_reason;
struct rblkt_attachment;
struct rblkt_conn;
struct rblkt_export;

/* An export's latest. Under rblkt_lock, but a heartbeat reads the first two without. */
struct rblkt_freeze {
	u64 number;
	unsigned long deadline;
	bool wanted;			/* it has yet to be thawed */
	bool writer_changed;		/* one has come or gone since it began */
	enum rblk_freeze_stage stage;	/* the furthest that the writer has told of */
	u64 sectors_written;		/* to the disk, once it was frozen */
	char host[RBLK_NAME_SIZE];
	bool has_writer;
};

/* These take rblkt_lock. The first two wait for the writer. */
int rblkt_freeze(struct rblkt_export *export, unsigned int seconds, struct rblk_reason *why);
int rblkt_thaw(struct rblkt_export *export, struct rblk_reason *why);
void rblkt_freeze_converse(struct rblkt_conn *conn, const struct rblk_wire_ping *ping,
			   struct rblk_wire_freeze *wish);

/* Under rblkt_lock, as @attachment comes or goes. */
void rblkt_freeze_note_change(const struct rblkt_attachment *attachment);

#endif
