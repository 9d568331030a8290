// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>
#include <common/validate.h>

#define RBLKT_ATTACH_FLAGS \
	(RBLK_ATTACH_READ_ONLY | RBLK_ATTACH_RESUME | RBLK_ATTACH_TAKEOVER | RBLK_ATTACH_PATIENT | \
	 RBLK_ATTACH_TRIAL | RBLK_ATTACH_REKEY)

static const u8 rblkt_op_flags[] = {
	[RBLK_OP_READ]		= RBLK_COMMAND_REGISTERED,
	[RBLK_OP_WRITE]		= RBLK_COMMAND_REGISTERED | RBLK_COMMAND_FUA |
				  RBLK_COMMAND_UNSTABLE,
	[RBLK_OP_FLUSH]		= 0,
	[RBLK_OP_DISCARD]	= RBLK_COMMAND_FUA,
	[RBLK_OP_WRITE_ZEROES]	= RBLK_COMMAND_FUA | RBLK_COMMAND_NO_UNMAP,
};

static bool rblkt_has_data(const struct rblk_wire_command *wire)
{
	return wire->op == RBLK_OP_READ || wire->op == RBLK_OP_WRITE;
}

static bool rblkt_length_legal(const struct rblkt_params *params,
			       const struct rblk_wire_command *wire)
{
	u32 length = le32_to_cpu(wire->length);

	if (!rblkt_has_data(wire))
		return true;
	return IS_ALIGNED(length, le32_to_cpu(params->geometry.logical_block_size)) &&
	       length <= (rblkt_registered(wire) ? params->limits.max_io :
			  params->limits.max_inline);
}

static bool rblkt_in_range(const struct rblkt_params *params,
			   const struct rblk_wire_command *wire, u64 size)
{
	u32 block = le32_to_cpu(params->geometry.logical_block_size);
	u64 sector = le64_to_cpu(wire->sector);
	u32 length = le32_to_cpu(wire->length);

	if (wire->op == RBLK_OP_FLUSH)
		return !sector && !length;
	return length && IS_ALIGNED(length, block) &&
	       IS_ALIGNED(sector, block >> SECTOR_SHIFT) &&
	       sector < size && length >> SECTOR_SHIFT <= size - sector;
}

enum rblk_status rblkt_check_command(const struct rblkt_params *params,
				     const struct rblk_wire_command *wire, u64 size)
{
	if (!wire->op || wire->op >= ARRAY_SIZE(rblkt_op_flags) ||
	    (wire->flags & ~rblkt_op_flags[wire->op]))
		return RBLK_STATUS_NOT_SUPPORTED;
	if (params->read_only && rblkt_writes(wire))
		return RBLK_STATUS_READ_ONLY;
	return rblkt_in_range(params, wire, size) ? RBLK_STATUS_OK : RBLK_STATUS_OUT_OF_RANGE;
}

/* All of it first, since one bad length would give other writes the wrong data. */
const char *rblkt_check_message(const struct rblkt_params *params,
				const struct rblk_wire_command *wires, unsigned int count,
				u32 payload_length)
{
	u32 needed = 0;
	unsigned int i;

	for (i = 0; i < count; i++) {
		if (le16_to_cpu(wires[i].tag) >= params->limits.depth)
			return "a tag out of range";
		if (!rblkt_length_legal(params, &wires[i]))
			return "a command of an illegal length";
		needed += rblkt_payload_length(&wires[i]);
	}
	return needed == payload_length ? NULL : "a payload that does not match its commands";
}

bool rblkt_attach_legal(const struct rblk_wire_attach *request)
{
	return !(le32_to_cpu(request->flags) & ~RBLKT_ATTACH_FLAGS) &&
	       !request->export_name[RBLK_NAME_SIZE - 1] && !request->disk_id[RBLK_ID_SIZE - 1];
}

bool rblkt_petition_legal(const struct rblk_wire_petition *request)
{
	for (size_t i = 0; i < RBLK_PETITION_SIZE; i++) {
		if (!request->text[i])
			return i;
		if (request->text[i] < ' ' || request->text[i] > '~')
			break;
	}
	return false;
}

bool rblkt_ban_legal(const struct rblk_wire_ban *request)
{
	struct rblk_reason why;

	return le32_to_cpu(request->action) <= RBLK_BAN_LIFT &&
	       !(le32_to_cpu(request->flags) & ~RBLK_BAN_MAY_BE_UNKNOWN) &&
	       !request->subject[RBLK_NAME_SIZE - 1] &&
	       !rblk_name_check((const char *)request->subject, &why);
}
