/* SPDX-License-Identifier: GPL-2.0 */
/* The values on a page of test vectors, in the notation that the page describes. */
#ifndef RBLK_PEER_PAGE_H
#define RBLK_PEER_PAGE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

struct value {
	char name[64];
	__u8 bytes[1024];
	size_t length;
};

/* Returns false at the end of the page, and exits if a value is malformed. */
bool page_read_value(FILE *page, struct value *value);

#endif
