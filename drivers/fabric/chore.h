/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_CHORE_H
#define RBLK_FABRIC_CHORE_H

#include <rblk/fabric.h>

/* Apart, so that one connection's failover does not queue behind another's tidying. */
enum rblk_urgency {
	RBLK_CHORE_URGENT,
	RBLK_CHORE_TIDYING,
	RBLK_NR_URGENCIES,
};

void rblk_chore_start(struct rblk_chore *chore, void (*run)(struct rblk_chore *chore),
		      enum rblk_urgency urgency);
void rblk_chore_finish(struct rblk_chore *chore);

int rblk_chores_init(void);
void rblk_chores_exit(void);

#endif
