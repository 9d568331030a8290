/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_CLASS_H
#define RBLK_CLASS_H

#include <linux/device.h>

extern struct class rblk_class;
/* The folder of links to the volumes, by their names */
extern struct kobject *rblk_by_name;

int rblk_class_init(void);
void rblk_class_exit(void);

/* Its files refuse every write until this. */
void rblk_class_open(void);

#endif
