/* SPDX-License-Identifier: GPL-2.0 */
/* The last resort for layers that cannot come down before the network goes. */
#ifndef RBLK_TOOL_LAST_RESORT_H
#define RBLK_TOOL_LAST_RESORT_H

#include "stack/stack.h"

/*
 * From the top down, makes their data durable and stops further writes, or at
 * least makes each of those wait until it is durable. It says what it did.
 */
void last_resort(struct stack *stack);

#endif
