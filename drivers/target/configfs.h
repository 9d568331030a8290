/* SPDX-License-Identifier: GPL-2.0 */
/* The exports' directories. */
#ifndef RBLKT_CONFIGFS_H
#define RBLKT_CONFIGFS_H

int rblkt_configfs_init(void);
void rblkt_configfs_exit(void);

#endif
