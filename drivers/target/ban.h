/* SPDX-License-Identifier: GPL-2.0 */
/* Fencing a whole host. In the code that is a ban, since a fence is of one connection. */
#ifndef RBLKT_BAN_H
#define RBLKT_BAN_H

#include <common/roster.h>

struct rblk_reason;
struct rblkt_attachment;
struct rblkt_attachment;
struct rblkt_conn;
struct rblkt_export;

/* Under rblkt_lock. */
bool rblkt_meet_host(const u8 id[RBLK_UUID_SIZE], const u8 name[RBLK_NAME_SIZE]);
void rblkt_hear_name(struct rblkt_attachment *attachment, const u8 name[RBLK_NAME_SIZE]);
u32 rblkt_ban_stamp(void);
void rblkt_bans_enforce(void);
void rblkt_bans_enforce_on(struct rblkt_export *export);

/* These take rblkt_lock. The first is for a node, and the others for an administrator. */
enum rblk_control_status rblkt_ban_for_host(struct rblkt_conn *conn,
					    const struct rblk_wire_control *request,
					    struct rblk_wire_control *answer);
int rblkt_ban_for_admin(enum rblk_ban_action action, char *text, enum rblk_standing *standing,
			struct rblk_reason *why);
ssize_t rblkt_bans_show(char *page);

#endif
