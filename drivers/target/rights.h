/* SPDX-License-Identifier: GPL-2.0 */
/* What the grants of an export or a pool give a connection. All of this is under rblkt_lock. */
#ifndef RBLKT_RIGHTS_H
#define RBLKT_RIGHTS_H

#include <common/acl.h>

struct rblk_key;
struct rblkt_attachment;
struct rblkt_conn;
struct rblkt_export;
struct rblkt_keys;

enum rblk_control_status rblkt_authenticate(const struct rblk_acl *allow,
					    const struct rblkt_keys *keys, struct rblkt_conn *conn,
					    const struct rblk_wire_control *request);
enum rblk_control_status rblkt_better_refusal(enum rblk_control_status so_far,
					      enum rblk_control_status authenticated);
enum rblk_right rblkt_granted(const struct rblk_acl *allow, const struct rblkt_keys *keys,
			      const struct sockaddr_storage *peer, const struct rblk_key *key);
bool rblkt_has_key_of(const struct rblkt_attachment *attachment, const struct rblkt_conn *conn,
		      const struct rblk_wire_attach *request);
bool rblkt_serves_host(const struct rblkt_export *export, const struct rblkt_conn *conn,
		       const u8 host_id[RBLK_UUID_SIZE]);
enum rblk_right rblkt_right(const struct rblkt_export *export, const struct rblkt_conn *conn);
void rblkt_enforce_grants(struct rblkt_export *export);

#endif
