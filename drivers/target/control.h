/* SPDX-License-Identifier: GPL-2.0 */
/* A connection's control queue. */
#ifndef RBLKT_CONTROL_H
#define RBLKT_CONTROL_H

#include <rblk/fabric.h>

extern const struct rblk_queue_ops rblkt_control_ops;

#endif
