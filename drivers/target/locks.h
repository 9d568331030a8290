/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The target's locks, in the order in which they are taken:
 *
 *   export->config_lock    its settings, start and stop; or a pool's, its grants
 *   rblkt_ports_lock       the listeners; see listen.c
 *   rdma_cm's handler mutex
 *   rblkt_lock             all exports, pools, petitions, bans, attachments and connections
 *   queue->lock            its commands, their memory and its sends
 *   sched->lock            the accounts of a disk group, and its throttled commands
 *   queue->ended_lock      what bios and the scheduler hand back to the queue
 *
 * attachment->lock and flushes->lock are innermost. Nobody waits for a disk or a
 * peer under rblkt_lock, or under any lock after it. Nor is a queue built under it, or
 * under rdma_cm's mutex.
 */
#ifndef RBLKT_LOCKS_H
#define RBLKT_LOCKS_H

#include <linux/mutex.h>

/* For assertions only: it is taken with the functions below, which open a NOIO scope. */
extern struct mutex rblkt_lock;

void rblkt_take_lock(void);
void rblkt_drop_lock(void);

#endif
