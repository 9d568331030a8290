/* SPDX-License-Identifier: GPL-2.0 */
/* The target's control device. */
#ifndef RBLKT_ADMIN_H
#define RBLKT_ADMIN_H

int rblkt_admin_init(void);
void rblkt_admin_exit(void);

#endif
