// SPDX-License-Identifier: GPL-2.0
/* Checks of a peer's private data and trailers. */
#include <common/frame.h>

static_assert(sizeof(struct rblk_wire_connect) == 56, "fixed by the protocol");
static_assert(sizeof(struct rblk_wire_accept) == 8, "fixed by the protocol");
static_assert(sizeof(struct rblk_wire_reject) == 12, "fixed by the protocol");
static_assert(sizeof(struct rblk_wire_trailer) == 16, "fixed by the protocol");
static_assert(sizeof(struct rblk_wire_envelope) == 24, "fixed by the protocol");

/* Private data is padded, and starts with the magic. */
static bool rblk_take_private(void *to, size_t size, const void *data, size_t length)
{
	__le32 magic;

	if (!data || length < size)
		return false;
	memcpy(to, data, size);
	memcpy(&magic, data, sizeof(magic));
	return le32_to_cpu(magic) == RBLK_MAGIC;
}

enum rblk_reject_reason rblk_parse_connect(const void *data, size_t length,
					   struct rblk_wire_connect *request, u16 *version)
{
	u16 kind;

	if (!rblk_take_private(request, sizeof(*request), data, length))
		return RBLK_REJECT_MALFORMED;

	*version = min_t(u16, le16_to_cpu(request->version_max), RBLK_VERSION_MAX);
	if (*version < RBLK_VERSION_MIN || *version < le16_to_cpu(request->version_min))
		return RBLK_REJECT_VERSION;

	kind = le16_to_cpu(request->kind);
	return kind == RBLK_QUEUE_CONTROL || kind == RBLK_QUEUE_IO ? 0 : RBLK_REJECT_MALFORMED;
}

bool rblk_parse_accept(const void *data, size_t length)
{
	struct rblk_wire_accept accept;

	return rblk_take_private(&accept, sizeof(accept), data, length) &&
	       le16_to_cpu(accept.version) >= RBLK_VERSION_MIN &&
	       le16_to_cpu(accept.version) <= RBLK_VERSION_MAX;
}

bool rblk_parse_reject(const void *data, size_t length, struct rblk_wire_reject *reject)
{
	return rblk_take_private(reject, sizeof(*reject), data, length);
}

bool rblk_trailer_valid(const struct rblk_wire_trailer *trailer, u32 length,
			const struct rblk_frame_shape *shape)
{
	u32 payload_length = le32_to_cpu(trailer->payload_length);
	u32 nr_entries = le16_to_cpu(trailer->nr_entries);

	return (nr_entries || !payload_length) && nr_entries <= shape->max_entries &&
	       payload_length <= shape->max_payload &&
	       payload_length + nr_entries * (shape->entry_size + shape->envelope_size) == length;
}
