/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names, endpoints and reasons, as the modules and the tool both read and
 * write them.
 */
#ifndef RBLK_TEXT_H
#define RBLK_TEXT_H

#include <common/shim.h>
#include <uapi/rblk_admin.h>
#include <uapi/rblk_wire.h>

#define RBLK_HOST_SIZE		256
#define RBLK_MIN_LEASE		2	/* seconds */
#define RBLK_MAX_LEASE		3600
#define RBLK_NO_LEASE		0	/* the default: a silent writer keeps its export */
#define RBLK_DEFAULT_LEASE	30	/* for readers, if the export has none */
#define RBLK_MAX_TOS		255
#define RBLK_DEFAULT_TOS	256	/* whatever the port's is */
/* Starts the description of each of our keys in the kernel's keyrings. */
#define RBLK_KEY_PREFIX		"rblk:"

/* Why something failed. */
struct rblk_reason {
	enum rblk_reason_code code;	/* for a program, beside the errno */
	char text[RBLK_REASON_SIZE];	/* for a person: one line, without a final period */
};

/* ADDR[:PORT], split but not resolved. */
struct rblk_endpoint {
	char host[RBLK_HOST_SIZE];	/* without brackets; may end in %scope */
	__u16 port;			/* RBLK_DEFAULT_PORT if not given */
};

/* Fills in @why, with unprintable bytes replaced by '?', and returns @err. */
__printf(4, 5)
int rblk_explain_as(struct rblk_reason *why, enum rblk_reason_code code, int err,
		    const char *fmt, ...);
#define rblk_explain(why, ...) rblk_explain_as(why, RBLK_REASON_OTHER, __VA_ARGS__)

/* Returns 0 for a legal name of an export or a volume, else -EINVAL. */
int rblk_name_check(const char *name, struct rblk_reason *why);

/* Likewise for the id of a disk. */
int rblk_id_check(const char *id, struct rblk_reason *why);

/* Copies a peer's name field, with '?' for each byte that no name may hold. */
void rblk_name_from_wire(char name[RBLK_NAME_SIZE],
			 const __u8 field[RBLK_NAME_SIZE]);

/* Returns 0 or -EINVAL. */
int rblk_endpoint_parse(const char *text, struct rblk_endpoint *endpoint,
			struct rblk_reason *why);

#endif
