/* SPDX-License-Identifier: GPL-2.0 */
/* A pool, as far as the kernel knows it: who may petition. */
#ifndef RBLKT_POOL_H
#define RBLKT_POOL_H

#include <uapi/rblk_wire.h>

#define RBLKT_MAX_POOLS		32
/* Room for all their names */
#define RBLKT_POOL_LIST_SIZE	(RBLKT_MAX_POOLS * RBLK_NAME_SIZE)

struct config_group;
struct rblk_key;
struct rblkt_conn;
struct sockaddr_storage;

void rblkt_pools_init(struct config_group *root);

/* Under rblkt_lock. */
enum rblk_control_status rblkt_pools_admit(struct rblkt_conn *conn,
					   const struct rblk_wire_control *request);
int rblkt_pools_list(const struct sockaddr_storage *peer, const struct rblk_key *key, char *names);

#endif
