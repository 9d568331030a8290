/* SPDX-License-Identifier: GPL-2.0 */
/* Reading what a peer sends, as far as both ends do it alike. */
#ifndef RBLK_COMMON_WIRE_H
#define RBLK_COMMON_WIRE_H

#include <common/text.h>

/* struct rblk_wire_limits, in the CPU's byte order. */
struct rblk_limits {
	unsigned int queues;
	unsigned int depth;
	u32 max_io;
	u32 max_inline;
	u32 max_payload;
};

/* The messages that a queue takes. */
struct rblk_frame_shape {
	u32 entry_size;
	u32 max_entries;
	u32 max_payload;
};

/* Each of these three takes rdma_cm's private data, which may be NULL. */
enum rblk_reject_reason rblk_parse_connect(const void *data, size_t length,
					   struct rblk_wire_connect *request, u16 *version);
bool rblk_parse_accept(const void *data, size_t length);
bool rblk_parse_reject(const void *data, size_t length, struct rblk_wire_reject *reject);

/* Whether @trailer accounts for the @length bytes that came before it. */
bool rblk_trailer_valid(const struct rblk_wire_trailer *trailer, u32 length,
			const struct rblk_frame_shape *shape);

struct rblk_limits rblk_limits_from_wire(const struct rblk_wire_limits *wire);
struct rblk_wire_limits rblk_limits_to_wire(const struct rblk_limits *limits);
struct rblk_limits rblk_limits_min(const struct rblk_limits *a,
				   const struct rblk_limits *b);
bool rblk_limits_valid(const struct rblk_limits *limits);
enum rblk_status rblk_status_from_errno(int err);
int rblk_status_to_errno(u16 status);

#define RBLK_NR_HEALTHS	(RBLK_HEALTH_GONE + 1)

extern const char * const rblk_health_names[RBLK_NR_HEALTHS];

#endif
