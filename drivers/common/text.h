/* SPDX-License-Identifier: GPL-2.0 */
/* Names, ids and leases, as the modules and the tool both read them. */
#ifndef RBLK_TEXT_H
#define RBLK_TEXT_H

#include <common/endpoint.h>
#include <common/reason.h>
#include <uapi/rblk_wire.h>

#define RBLK_MIN_LEASE		2	/* seconds */
#define RBLK_MAX_LEASE		3600
#define RBLK_NO_LEASE		0	/* the default: a silent writer keeps its export */
#define RBLK_DEFAULT_LEASE	30	/* for readers, if the export has none */
#define RBLK_SHARING_LEASE	10	/* likewise, for the writers of a shared one */
/* Starts the description of each of our keys in the kernel's keyrings. */
#define RBLK_KEY_PREFIX		"rblk:"

/* Returns 0 for a legal name of an export or a volume, else -EINVAL. */
int rblk_name_check(const char *name, struct rblk_reason *why);

/* Likewise for the id of a disk. */
int rblk_id_check(const char *id, struct rblk_reason *why);

/* Copies a peer's field of @size bytes, with '?' for each byte that no name may hold. */
void rblk_text_from_wire(char *text, const __u8 *field, size_t size);

static inline void rblk_name_from_wire(char name[RBLK_NAME_SIZE], const __u8 field[RBLK_NAME_SIZE])
{
	rblk_text_from_wire(name, field, RBLK_NAME_SIZE);
}

#endif
