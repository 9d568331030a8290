/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_CLASS_H
#define RBLK_CLASS_H

#include <linux/device.h>

extern struct class rblk_class;

/* Its files refuse every write until this. */
void rblk_class_open(void);

#endif
