/* SPDX-License-Identifier: GPL-2.0 */
/* All that gathering asks of the kernel, other than files. None of it loads a module. */
#ifndef RBLK_DOCTOR_KERNEL_H
#define RBLK_DOCTOR_KERNEL_H

#include <libmnl/libmnl.h>

/* Calls @parse for each rtnetlink message of the reply. Returns 0 or a negative errno. */
int kernel_ask_netlink(struct nlmsghdr *request, mnl_cb_t parse, void *context);

/* @command is one of linux/ethtool.h. Returns 0 or a negative errno. */
int kernel_ask_ethtool(const char *interface, void *command);

/* Returns bytes, or UNKNOWN. */
int kernel_active_mtu(const char *adapter, int port);

/* Returns the pile's copy, or NULL with errno set. */
const char *kernel_read_log(void);

/* Would a file at @path be lost at a reboot? */
bool kernel_is_volatile(const char *path);

void kernel_let_counters_run(void);

#endif
