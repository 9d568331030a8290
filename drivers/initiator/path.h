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

/* A path starts in the first, and then goes between the second and the rest. */
enum rblk_path_state {
	RBLK_PATH_CONNECTING,
	RBLK_PATH_UP,
	RBLK_PATH_DOWN,
	RBLK_PATH_DAMPED,
};

/* Freed with @kobj. Only @work changes the last two groups. */
struct rblk_path {
	struct kobject kobj;
	struct rblk_volume *volume;
	unsigned int slot;
	struct rblk_path_spec spec;
	struct rblk_path_ends ends;
	u64 earlier_commands;		/* of other paths in this slot */
	struct delayed_work work;

	struct rblk_backoff backoff;
	struct rblk_stash stash;	/* for its control queue */

	/* Under the volume's lock. */
	bool removed;
	bool gave_up;			/* on the attach */
	struct rblk_conn *conn;
	enum rblk_path_state state;
	bool been_up;
	unsigned int connects;		/* a statistic */
	bool answered;			/* so @error is the target's word */
	int err;
	struct rblk_reason error;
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
