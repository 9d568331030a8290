/* SPDX-License-Identifier: GPL-2.0 */
/* An attachment: one host's use of an export, across its connections. */
#ifndef RBLKT_ATTACHMENT_H
#define RBLKT_ATTACHMENT_H

#include <linux/device.h>
#include <linux/socket.h>
#include <linux/uuid.h>

#include <rblk/fabric.h>
#include <uapi/rblk_state.h>

#include "sched.h"

struct rblkt_conn;
struct rblkt_export;

/* A host's reads and writes that have succeeded. Only people see it. */
struct rblkt_tally {
	u64 reads;
	u64 read_bytes;
	u64 writes;
	u64 written_bytes;
};

/* Under rblkt_lock. It stays for as long as it has a connection, and is freed with @dev. */
struct rblkt_attachment {
	struct device dev;
	struct list_head entry;
	struct hlist_node uuid_entry;
	struct list_head record_entry;	/* unless it is leaving */
	struct rblkt_export *export;
	int index;
	char host[RBLK_NAME_SIZE];
	char later_name[RBLK_NAME_SIZE];	/* that its host has given since, or empty */
	uuid_t host_id;			/* null if the host gave none */
	uuid_t uuid;
	bool read_only;
	bool exclusive;			/* its host believes that it is the only writer */
	bool outdated;			/* it cannot resume, but its host has yet to hear that */
	u32 stamp;			/* tells it from one that was made before a ban */
	bool banned;			/* which is why it is leaving */

	u64 version;			/* the export's first to include it */
	bool key_known;			/* the state file does not have the key */
	size_t set_aside;		/* bytes, charged for its return */
	bool established;		/* a connection has connected all its queues */
	bool leaving;
	struct list_head revoked_entry;	/* with a reference, for a while */
	struct hlist_node revoked_uuid_entry;
	unsigned long revoked_at;
	unsigned long heard;		/* in jiffies; needs no lock */
	unsigned long contested_since;	/* rivals have kept asking from then */
	unsigned long contested_until;	/* and the next is due by then */
	unsigned int absent_ms;		/* of a writer that shares its export; see absence.c */
	unsigned int kept_out_ms;	/* for which its absence is yet to count as our doing */
	u64 pr_done;			/* the serial of its last change to the reservation */
	u64 pr_latest;			/* that of its last request, since the export started */
	enum rblk_control_status pr_status;	/* the answer to that */
	atomic64_t checksum_errors;	/* a statistic; needs no lock */
	atomic64_t auth_errors;		/* likewise */
	struct rblkt_tally __percpu *tally;
	unsigned int nr_conns;
	unsigned int nr_connected;
	struct rblkt_flow flows[RBLKT_NR_RANKS];	/* under the scheduler's lock */

	spinlock_t lock;		/* also taken to change this group, for sysfs */
	struct list_head conns;
	struct sockaddr_storage last_peer;
	unsigned int queues;
	struct rblk_key *key;		/* of its latest connection, or NULL */
	enum rblk_protection protection;	/* likewise */
	char release[RBLK_RELEASE_SIZE];	/* empty if the host has not said */
};

static inline unsigned int rblkt_silent_ms(const struct rblkt_attachment *attachment)
{
	return rblk_ms_since(READ_ONCE(attachment->heard));
}

/* Under rblkt_lock. */
struct rblkt_attachment *rblkt_attachment_create(struct rblkt_export *export,
						 const struct rblk_state_host *host);
void rblkt_attachment_destroy(struct rblkt_attachment *attachment);
struct rblkt_attachment *rblkt_attachment_find(struct rblkt_export *export,
					       const uuid_t *uuid);
bool rblkt_revoked_lately(const uuid_t *uuid);
void rblkt_forget_revoked(unsigned int older_than_ms);
void rblkt_attachment_hang_up(struct rblkt_attachment *attachment, const char *why);
void rblkt_attachment_revoke(struct rblkt_attachment *attachment, const char *why);
void rblkt_attachment_ban(struct rblkt_attachment *attachment);
void rblkt_attachments_visit(void (*visit)(struct rblkt_attachment *attachment, void *context),
			     void *context);
void rblkt_attachment_add_conn(struct rblkt_attachment *attachment,
			       struct rblkt_conn *conn);
void rblkt_attachment_establish(struct rblkt_conn *conn);
void rblkt_attachment_lose_conn(struct rblkt_conn *conn);
void rblkt_attachment_remove_conn(struct rblkt_conn *conn);
bool rblkt_attachment_fence(struct rblkt_attachment *attachment, __le64 id);

/* Takes rblkt_lock, and waits for the disk and the state file. */
int rblkt_evict(struct rblkt_export *export, const uuid_t *uuid, struct rblk_reason *why);

#endif
