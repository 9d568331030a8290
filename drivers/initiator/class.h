/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_CLASS_H
#define RBLK_CLASS_H

#include <linux/device.h>

extern struct class rblk_class;

void rblk_admin_start(void);

#endif
