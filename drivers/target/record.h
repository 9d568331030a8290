/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping an export's state file up to date. */
#ifndef RBLKT_RECORD_H
#define RBLKT_RECORD_H

#include <linux/uuid.h>
#include <linux/workqueue.h>

#include <uapi/rblk_state.h>

struct rblk_reason;
struct rblkt_attachment;
struct rblkt_export;

/* Part of its export, and under rblkt_lock while that runs. */
struct rblkt_record {
	struct delayed_work work;
	struct list_head hosts;		/* the attachments, in the file's order */
	bool synced;			/* the last write of this start succeeded; for its writer */
	u64 version;			/* of the attachments */
	u64 version_tried;
	u64 version_recorded;
	uuid_t *outdated;		/* hosts under whom the disk was written, sorted */
	unsigned int nr_outdated;
	struct rblk_state_lineage lineage;	/* constant while it runs */
};

void rblkt_record_init(struct rblkt_record *record);
int rblkt_record_open(struct rblkt_export *export, struct rblk_reason *why);
int rblkt_record_close(struct rblkt_export *export, u32 flags, struct rblk_reason *why);

/* Under rblkt_lock. */
void rblkt_record_add(struct rblkt_attachment *attachment);
void rblkt_record_remove(struct rblkt_attachment *attachment);
u64 rblkt_record_soon(struct rblkt_export *export);
enum rblk_control_status rblkt_record_status(const struct rblkt_export *export, u64 version,
					     struct rblk_wire_held *held);
bool rblkt_record_outdated(const struct rblkt_export *export, const uuid_t *uuid);
bool rblkt_record_descends(const struct rblkt_record *record, __le64 instance);
void rblkt_record_forget_outdated(struct rblkt_record *record);

#endif
