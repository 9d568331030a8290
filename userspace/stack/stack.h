/* SPDX-License-Identifier: GPL-2.0 */
/* Which layers rest on certain devices, and in what order they can come down. */
#ifndef RBLK_TOOL_STACK_H
#define RBLK_TOOL_STACK_H

#include "stack/layer.h"

/* For stack_survey(), in place of one device's number */
#define EVERY_VOLUME	0

struct stack {
	struct layers host;
	struct layer **order;	/* those that are stacked or suspect, from the top down */
	size_t count;
};

/* The stack includes the @base itself. */
void stack_survey(struct stack *stack, dev_t base);
void stack_free(struct stack *stack);

/* Makes it vital, with all that it rests on. */
void stack_spare(struct stack *stack, struct layer *layer);

/* Has something the @device for itself alone? */
bool stack_is_claimed(const char *device);

#endif
