/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_RESERVE_H
#define RBLK_RESERVE_H

#include <linux/workqueue.h>

struct rblk_conn;
struct rblk_volume;

/* What a volume keeps while no path is up. */
struct rblk_reserve {
	struct rblk_conn *conn;		/* dead, or NULL; under the volume's lock */
	struct work_struct work;
};

void rblk_reserve_init(struct rblk_reserve *reserve);
void rblk_reserve_take(struct rblk_conn *conn);
bool rblk_reserve_make_way(struct rblk_conn *conn);
void rblk_reserve_offer(struct rblk_conn *conn);
void rblk_reserve_kick(struct rblk_volume *volume);
void rblk_reserve_drop_soon(struct rblk_volume *volume);
void rblk_reserve_drop(struct rblk_volume *volume);
void rblk_reserve_stop(struct rblk_volume *volume);

#endif
