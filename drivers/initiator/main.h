/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_INITIATOR_MAIN_H
#define RBLK_INITIATOR_MAIN_H

#include <linux/workqueue.h>

extern struct workqueue_struct *rblk_path_wq;
extern struct workqueue_struct *rblk_watch_wq;

#endif
