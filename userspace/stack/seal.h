/* SPDX-License-Identifier: GPL-2.0 */
/* The last resort for layers that cannot come down before the network goes. */
#ifndef RBLK_TOOL_SEAL_H
#define RBLK_TOOL_SEAL_H

#include "stack/stack.h"

/*
 * From the top down, makes their data durable and stops further writes, or at
 * least makes each of those wait until it is durable. It says what it did.
 */
void seal_stack(struct stack *stack);

#endif
