/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing pools and their exports in line with their files. Each int is an exit status. */
#ifndef RBLK_TOOL_POOL_UPKEEP_H
#define RBLK_TOOL_POOL_UPKEEP_H

#include <stdbool.h>

struct upkeep {
	const char *only;	/* or NULL for all */
	bool dry_run;
	bool tells_why;		/* it must wait, which is news only the first time */
	bool is_quiet;		/* about each change */
	bool worth_repeating;	/* a result */
};

/* Takes the pools' lock. The second is for one who has it. */
int pools_apply(struct upkeep *upkeep);
int pools_apply_locked(struct upkeep *upkeep);

/* For a reload, before and after. They run no LVM. */
int pools_require_good_files(void);
int pools_reopen(void);

#endif
