/* SPDX-License-Identifier: GPL-2.0 */
/* Making, growing and destroying a pool's volumes, for this host or for a node. */
#ifndef RBLK_TOOL_POOL_CHANGE_H
#define RBLK_TOOL_POOL_CHANGE_H

#include "pool/petition.h"
#include "pool/rules.h"

/*
 * Takes the pools' lock. Returns an exit status. Its notes may go to the petitioner. If it
 * is killed at any step, to call it again mends what it has left.
 */
int change_carry_out(const struct petition *petition, const struct petitioner *who);

#endif
