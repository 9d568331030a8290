/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_MR_H
#define RBLK_FABRIC_MR_H

#include <rblk/fabric.h>

void rblk_mrs_begin_close(struct rblk_queue *queue);

#endif
