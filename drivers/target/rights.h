/* SPDX-License-Identifier: GPL-2.0 */
/* What an export's grants give a connection. All of this is under rblkt_lock. */
#ifndef RBLKT_RIGHTS_H
#define RBLKT_RIGHTS_H

#include <common/acl.h>

struct rblkt_conn;
struct rblkt_export;

enum rblk_control_status rblkt_authenticate(const struct rblkt_export *export,
					    struct rblkt_conn *conn,
					    const struct rblk_wire_control *request);
enum rblk_right rblkt_right(const struct rblkt_export *export, const struct rblkt_conn *conn);
void rblkt_enforce_grants(struct rblkt_export *export);

#endif
