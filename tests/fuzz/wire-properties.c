// SPDX-License-Identifier: GPL-2.0
/* The properties of the message parsers, in arithmetic too wide to overflow. */
#include <ctype.h>

#include "properties.h"

static const struct rblk_limits limits = {
	.queues = 4, .depth = 56, .max_io = 1 << 20, .max_inline = 16384, .max_payload = 32768,
};

/* What is missing reads as zeroes. */
static void take(void *to, size_t wanted, const u8 *data, size_t size)
{
	memset(to, 0, wanted);
	memcpy(to, data, min(wanted, size));
}

bool check_private_data(const u8 *data, size_t size)
{
	bool magic = size >= 4 && !memcmp(data, "rblk", 4);
	struct rblk_wire_connect request;
	struct rblk_wire_reject reject;
	u16 version;

	if (rblk_parse_accept(data, size))
		REQUIRE(magic && size >= sizeof(struct rblk_wire_accept));
	REQUIRE(rblk_parse_reject(data, size, &reject) == (magic && size >= sizeof(reject)));
	if (rblk_parse_connect(data, size, &request, &version))
		return false;

	REQUIRE(magic && size >= sizeof(request));
	REQUIRE(version >= RBLK_VERSION_MIN && version <= RBLK_VERSION_MAX);
	REQUIRE(version >= le16toh(request.version_min) && version <= le16toh(request.version_max));
	REQUIRE(le16toh(request.kind) == RBLK_QUEUE_CONTROL ||
		le16toh(request.kind) == RBLK_QUEUE_IO);
	return true;
}

bool check_trailer(const u8 *data, size_t size)
{
	struct rblk_frame_shape shape = {
		sizeof(struct rblk_wire_command), RBLK_MAX_ENTRIES, limits.max_payload
	};
	struct trailer_input input;
	u64 payload, entries;
	bool valid;

	take(&input, sizeof(input), data, size);
	payload = le32toh(input.trailer.payload_length);
	entries = le16toh(input.trailer.nr_entries);
	valid = rblk_trailer_valid(&input.trailer, input.length, &shape);
	REQUIRE(valid == ((entries || !payload) && entries <= 16 &&
			  payload <= limits.max_payload && payload + entries * 40 == input.length));
	shape.envelope_size = sizeof(struct rblk_wire_envelope);
	REQUIRE(rblk_trailer_valid(&input.trailer, input.length + entries * 24, &shape) == valid);
	return valid;
}

bool check_attach(const u8 *data, size_t size)
{
	struct rblk_wire_attach request;
	char host[RBLK_NAME_SIZE];
	const char *c;

	take(&request, sizeof(request), data, size);
	rblk_name_from_wire(host, request.host_name);
	REQUIRE(!host[RBLK_NAME_SIZE - 1]);
	for (c = host; *c; c++)
		REQUIRE(isalnum((unsigned char)*c) || strchr("._-?", *c));
	if (!rblkt_attach_legal(&request))
		return false;

	REQUIRE(le32toh(request.flags) < 64);
	REQUIRE(memchr(request.export_name, 0, RBLK_NAME_SIZE));
	REQUIRE(memchr(request.disk_id, 0, RBLK_ID_SIZE));
	return true;
}

bool check_attached(const u8 *data, size_t size)
{
	struct rblk_wire_attached attached;
	struct rblk_limits agreed;

	take(&attached, sizeof(attached), data, size);
	if (rblk_attached_fault(&attached, &limits))
		return false;

	agreed = rblk_limits_from_wire(&attached.limits);
	REQUIRE(agreed.queues >= 1 && agreed.queues <= limits.queues);
	REQUIRE(agreed.depth >= 1 && agreed.depth <= limits.depth);
	REQUIRE(agreed.max_io >= 65536 && agreed.max_io <= limits.max_io);
	REQUIRE(agreed.max_inline <= min(agreed.max_payload, limits.max_inline));
	REQUIRE(agreed.max_payload <= limits.max_payload);
	REQUIRE(le32toh(attached.silence_ms) >= 100 && le32toh(attached.silence_ms) <= 600000);
	REQUIRE(__builtin_popcount(le32toh(attached.disk.logical_block_size)) == 1);
	REQUIRE((__int128)le64toh(attached.disk.sectors) * 512 <= LLONG_MAX);
	REQUIRE(attached.disk_id[0] && memchr(attached.disk_id, 0, RBLK_ID_SIZE));
	REQUIRE(!strchr((const char *)attached.disk_id, '/'));
	return true;
}

static void require_safe(const struct rblkt_params *params, const struct rblk_wire_command *wire,
			 u64 size)
{
	__int128 start = (__int128)le64toh(wire->sector) * 512;
	u32 block = le32toh(params->geometry.logical_block_size);
	u32 length = le32toh(wire->length);

	REQUIRE(wire->op >= RBLK_OP_READ && wire->op <= RBLK_OP_WRITE_ZEROES);
	if (wire->op == RBLK_OP_FLUSH) {
		REQUIRE(!start && !length && !wire->flags);
		return;
	}
	REQUIRE(wire->op == RBLK_OP_READ || !params->read_only);
	REQUIRE(length && length % block == 0 && start % block == 0);
	REQUIRE(start + length <= (__int128)size * 512);
	if (wire->op == RBLK_OP_READ || wire->op == RBLK_OP_WRITE)
		REQUIRE(length <= (rblkt_registered(wire) ? limits.max_io : limits.max_inline));
	else
		REQUIRE(!rblkt_registered(wire));
}

bool check_commands(const u8 *data, size_t size)
{
	const size_t head = offsetof(struct commands_input, wires);
	struct rblkt_params params = { .limits = limits };
	struct commands_input input;
	unsigned int i, count;
	bool all_good = true;
	u64 payload = 0;

	take(&input, sizeof(input), data, size);
	count = size < head ? 0 : min((size - head) / sizeof(*input.wires), RBLK_MAX_ENTRIES);
	params.read_only = input.read_only & 1;
	params.geometry.logical_block_size = htole32(512 << input.block_shift % 4);
	if (rblkt_check_message(&params, input.wires, count, input.payload_length))
		return false;

	for (i = 0; i < count; i++) {
		const struct rblk_wire_command *wire = &input.wires[i];

		REQUIRE(le16toh(wire->tag) < limits.depth);
		if (wire->op == RBLK_OP_WRITE && !(wire->flags & RBLK_COMMAND_REGISTERED))
			payload += le32toh(wire->length);
		if (rblkt_check_command(&params, wire, input.size) == RBLK_STATUS_OK)
			require_safe(&params, wire, input.size);
		else
			all_good = false;
	}
	REQUIRE(payload == input.payload_length);
	return all_good;
}
