/* SPDX-License-Identifier: GPL-2.0 */
/* Taking stacks down, from the top. */
#ifndef RBLK_TOOL_UNSTACK_H
#define RBLK_TOOL_UNSTACK_H

#include <sys/types.h>

/* In seconds */
struct patience {
	unsigned int processes;	/* since a layer last came down */
	unsigned int hosts;	/* for those that write to an export in the stack */
};

/* Ends with the volumes themselves, and secures what stays. Returns an exit status. */
int unstack_volumes(const struct patience *patience);

/* Stops the md, device-mapper and bcache devices on @disk, if nothing at all uses them. */
void unstack_if_idle(dev_t disk);

#endif
