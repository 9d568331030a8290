/* SPDX-License-Identifier: GPL-2.0 */
/* Newer kernels want a bound workqueue to say so. */
#ifndef RBLK_COMPAT_WORKQUEUE_H
#define RBLK_COMPAT_WORKQUEUE_H

#include <linux/workqueue.h>

#include <compat/probes.h>

#ifndef RBLK_HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#endif
