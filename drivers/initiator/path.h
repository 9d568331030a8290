/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_PATH_H
#define RBLK_PATH_H

#include <linux/kobject.h>
#include <linux/workqueue.h>

#include <common/backoff.h>
#include <common/reason.h>
#include <common/spec.h>
#include <rblk/fabric.h>

#include "path-ends.h"

struct rblk_conn;
struct rblk_volume;

/* Only rblk_path_set_state() changes it, and rblk_path_moves[] says how it may. */
enum rblk_path_state {
	RBLK_PATH_CONNECTING,		/* its first attempt has yet to end */
	RBLK_PATH_UP,			/* until its connection has been drained */
	RBLK_PATH_DOWN,			/* and trying again */
	RBLK_PATH_DAMPED,		/* it flaps, so it stays out while another is up */
	RBLK_PATH_GAVE_UP,		/* on the attach, unless another path gets through */
	RBLK_NR_PATH_STATES,
};

/* Why a path's latest connection ended. */
struct rblk_path_error {
	int err;
	bool greeted;			/* so it may be the target's word */
	struct rblk_reason why;
};

/*
 * Freed with @kobj, after rblk_path_destroy(). In any state, it makes no new connection
 * once it has left the volume's table or the volume has failed.
 */
struct rblk_path {
	struct kobject kobj;
	struct rblk_volume *volume;
	unsigned int slot;
	struct rblk_path_spec spec;
	struct rblk_path_ends ends;
	u64 earlier_commands;		/* of other paths in this slot */
	/* Its own, since @work waits on the network, for seconds if the path is dead. */
	struct workqueue_struct *wq;
	struct delayed_work work;

	/* For @work alone. */
	struct rblk_backoff backoff;
	struct rblk_stash stash;	/* for its control queue */
	bool tried;			/* to join the admitted volume; the attach waits for it */

	/* Under the volume's lock. Only @work changes @conn, so it reads that without. */
	struct rblk_conn *conn;
	enum rblk_path_state state;
	bool been_up;
	unsigned int connects;		/* a statistic */
	struct rblk_path_error error;
	char adapter[IB_DEVICE_NAME_MAX];
};

struct rblk_path *rblk_path_alloc(struct rblk_volume *volume, unsigned int slot,
				  const struct rblk_path_spec *spec,
				  const struct rblk_path_ends *ends);
const char *rblk_path_state_name(const struct rblk_path *path);
void rblk_path_kick(struct rblk_path *path);
void rblk_path_attach(struct rblk_path *path, unsigned long deadline);
void rblk_path_wind_down(struct rblk_path *path);
void rblk_path_hang_up(struct rblk_path *path);
void rblk_path_destroy(struct rblk_path *path);

#endif
