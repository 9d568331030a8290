/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_DISCOVER_H
#define RBLK_DISCOVER_H

struct rblk_reason;

int rblk_discover(char *text, struct rblk_reason *why);
int rblk_discovered_show(char *buf);

#endif
