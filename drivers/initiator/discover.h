/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_DISCOVER_H
#define RBLK_DISCOVER_H

struct rblk_reason;

enum rblk_listing_form {
	RBLK_LIST_BRIEFLY,
	RBLK_LIST_HOLDERS,
};

int rblk_discover(char *text, enum rblk_listing_form form, char *found, struct rblk_reason *why);

#endif
