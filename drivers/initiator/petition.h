/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_PETITION_H
#define RBLK_PETITION_H

struct rblk_reason;

int rblk_petition(char *text, char *ruling, struct rblk_reason *why);

#endif
