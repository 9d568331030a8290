/* SPDX-License-Identifier: GPL-2.0 */
/* Whether "rblk monitor" runs. Both are for root. */
#ifndef RBLK_TOOL_HOST_PRESENCE_H
#define RBLK_TOOL_HOST_PRESENCE_H

#include <stdbool.h>

/* For as long as this process lives, but not its children. Returns an exit status. */
int monitor_show_presence(void);

bool monitor_is_present(void);

#endif
