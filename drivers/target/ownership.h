/* SPDX-License-Identifier: GPL-2.0 */
/* When the holder of an export gives way. All of this is under rblkt_lock. */
#ifndef RBLKT_OWNERSHIP_H
#define RBLKT_OWNERSHIP_H

#include <linux/uuid.h>

#include <uapi/rblk_wire.h>

/* Longer than a node's longest pause between attempts, and one attempt. */
#define RBLKT_CONTEST_MS	10000U

struct rblkt_attachment;
struct rblkt_conn;
struct rblkt_export;

/* An ATTACH that would make an attachment. */
struct rblkt_newcomer {
	uuid_t host_id;
	__le32 abandoned;
	bool read_only;
	bool takes_over;
	bool is_patient;	/* so no lease gives way to it */
};

unsigned int rblkt_lease_ms(const struct rblkt_attachment *holder);
void rblkt_list_holders(const struct rblkt_export *export, struct rblk_wire_listing *listing);
void rblkt_name_successor(const struct rblkt_export *export, bool read_only,
			  struct rblk_wire_held *held);
enum rblk_control_status rblkt_make_room(struct rblkt_export *export, struct rblkt_conn *conn,
					 const struct rblkt_newcomer *newcomer,
					 struct rblk_wire_held *held);

#endif
