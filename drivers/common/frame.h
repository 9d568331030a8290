/* SPDX-License-Identifier: GPL-2.0 */
/* Framing: what opens a connection and delimits a message, whatever its entries mean. */
#ifndef RBLK_COMMON_FRAME_H
#define RBLK_COMMON_FRAME_H

#include <common/shim.h>
#include <uapi/rblk_wire.h>

/* The size of a connection's queues: struct rblk_wire_limits, in the CPU's byte order. */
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
	u32 envelope_size;	/* for each entry, or 0 if the queue does not encrypt */
};

/* Each of these three takes rdma_cm's private data, which may be NULL. */
enum rblk_reject_reason rblk_parse_connect(const void *data, size_t length,
					   struct rblk_wire_connect *request, u16 *version);
bool rblk_parse_accept(const void *data, size_t length);
bool rblk_parse_reject(const void *data, size_t length, struct rblk_wire_reject *reject);

/* Whether @trailer accounts for the @length bytes that came before it. */
bool rblk_trailer_valid(const struct rblk_wire_trailer *trailer, u32 length,
			const struct rblk_frame_shape *shape);

#endif
