/* SPDX-License-Identifier: GPL-2.0 */
/* What a command needs of this host. Each int is an exit status, and says what is amiss. */
#ifndef RBLK_TOOL_SYSTEM_H
#define RBLK_TOOL_SYSTEM_H

#include <stdbool.h>

int require_root(const char *command_name);
int require_rdma_device(void);

/* Returns a uuid that is new at every boot, for the caller to free. */
char *boot_id(void);

/* Would what is stored at @path, which need not exist yet, be lost at a reboot? */
bool is_volatile(const char *path);

#endif
