/* SPDX-License-Identifier: GPL-2.0 */
/* All that "rblk status" shows, and its forms. */
#ifndef RBLK_TOOL_OUT_STATUS_H
#define RBLK_TOOL_OUT_STATUS_H

#include "config/drift.h"
#include "config/pending.h"
#include "config/pool-state.h"
#include "kernel/bans.h"
#include "kernel/exports.h"
#include "kernel/target.h"
#include "kernel/volumes.h"

struct host_status {
	struct exports exports;		/* with those that are suspended */
	struct volumes volumes;
	bool has_target;
	struct target_state target;
	struct pendings pendings;
	struct drifts drifts;
	struct pool_states pools;
	struct bans bans;
};

void status_print_text(const struct host_status *status);
void status_print_json(const struct host_status *status);
void status_print_metrics(const struct host_status *status);

/* Prints a line for each thing that is amiss. Returns how many there are. */
size_t status_print_faults(const struct host_status *status);

#endif
