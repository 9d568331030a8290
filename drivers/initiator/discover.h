/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_DISCOVER_H
#define RBLK_DISCOVER_H

struct rblk_reason;

int rblk_discover(char *text, char *found, struct rblk_reason *why);

#endif
