/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_FABRIC_SUPPLY_H
#define RBLK_FABRIC_SUPPLY_H

#include <rblk/fabric.h>

int rblk_supply_init(void);
void rblk_supply_exit(void);
void rblk_supplier_init(struct rblk_queue *queue);
void rblk_supplier_stop(struct rblk_queue *queue);

/* Under the queue's lock. */
void rblk_supplier_schedule(struct rblk_queue *queue);
void rblk_stock_want(struct rblk_queue *queue, struct rblk_stock *stock, unsigned int count);
void rblk_stock_want_more(struct rblk_queue *queue, struct rblk_stock *stock);
bool rblk_stock_refused(const struct rblk_stock *stock);

#endif
