/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counted credits, at their simplest, for a target whose queues have one tag.
 * It grants again each credit that it sees spent, and ignores recalls.
 */
#ifndef RBLK_PEER_CREDITS_H
#define RBLK_PEER_CREDITS_H

#include "message.h"

/* Of a message that has arrived. */
void credits_count(struct queue *queue, const struct incoming *message);

/* Waits for a credit to send the message, and fills in its grant. False if the queue ends. */
bool credits_spend(struct queue *queue, struct outgoing *message);

#endif
