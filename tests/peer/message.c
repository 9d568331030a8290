// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <err.h>
#include <isa-l/crc.h>
#include <string.h>

#include "message.h"

__le32 crc32c(const void *data, size_t length)
{
	return htole32(~crc32_iscsi((unsigned char *)data, length, ~0U));
}

/*
 * Besides the trailer's fields, a step can edit:
 *
 *	payload		bytes of it, which the trailer then admits to
 *	copies		of the entry, likewise
 *	stride		from the tag of each copy to the next; 0 by default
 *	size		of the SEND, whatever is in it
 *	sends		how often that is posted, without waiting
 *	invalidate	the key, or 0
 */
unsigned int message_send(struct queue *queue, const struct outgoing *message, struct step *step)
{
	size_t payload = edit(step, "payload", message->payload_length);
	size_t copies = edit(step, "copies", 1), sends = edit(step, "sends", 1);
	struct rblk_wire_trailer trailer = {
		.payload_length = htole32(payload),
		.nr_entries = htole16(copies),
	};
	size_t entries_size = copies * message->entry_size;
	size_t size = edit(step, "size", payload + entries_size + sizeof(trailer));
	__u8 *entries, *end;

	if (payload > sizeof(buffers.data) || entries_size > MAX_IO ||
	    size > sizeof(buffers.message) || sends > MAX_SENDS)
		errx(2, "that is too much to send");
	entries = mempcpy(buffers.message, buffers.data, payload);
	for (end = entries; end < entries + entries_size;) {
		end = mempcpy(end, message->entry, message->entry_size);
		*message->tag = htole16(le16toh(*message->tag) + edit(step, "stride", 0));
	}

	EDIT(step, trailer.payload_length);
	EDIT(step, trailer.nr_entries);
	EDIT(step, trailer.credits);
	edit_field(step, "trailer_flags", &trailer.flags, sizeof(trailer.flags));
	end = mempcpy(end, &trailer, offsetof(struct rblk_wire_trailer, checksum));
	if (message->checksum)
		trailer.checksum = crc32c(entries, end - entries);
	edit_field(step, "trailer_checksum", &trailer.checksum, sizeof(trailer.checksum));
	memcpy(end, &trailer.checksum, sizeof(trailer.checksum));

	queue_send(queue, size, edit(step, "invalidate", message->invalidate), sends);
	return copies * sends;
}

/* These edits come after the signing, as those of someone on the path would. */
unsigned int message_send_control(struct queue *queue, struct rblk_wire_control entry,
				  size_t payload_length, struct step *step)
{
	const struct outgoing message = {
		.entry = &entry,
		.entry_size = sizeof(entry),
		.tag = &entry.tag,
		.payload_length = payload_length,
	};

	EDIT(step, entry.op);
	EDIT(step, entry.tag);
	EDIT(step, entry.status);
	EDIT(step, entry.signature);
	edit_field(step, "signed", &entry.flags, sizeof(entry.flags));
	edit_field(step, "last_byte", &entry.body[sizeof(entry.body) - 1], 1);
	return message_send(queue, &message, step);
}

bool message_take(struct queue *queue, struct incoming *message, size_t entry_size, bool checksum)
{
	struct receive *receive = &message->receive;
	struct rblk_wire_trailer trailer;
	size_t covered;

	if (!queue_take(queue, receive))
		return false;
	if (receive->length < sizeof(trailer))
		errx(1, "received a message without a trailer");
	memcpy(&trailer, receive->bytes + receive->length - sizeof(trailer), sizeof(trailer));
	message->payload_length = le32toh(trailer.payload_length);
	message->nr_entries = le16toh(trailer.nr_entries);
	covered = message->nr_entries * entry_size + offsetof(struct rblk_wire_trailer, checksum);

	if (!message->nr_entries || message->nr_entries > RBLK_MAX_ENTRIES ||
	    message->payload_length > MAX_PAYLOAD ||
	    receive->length != message->payload_length + covered + sizeof(trailer.checksum))
		errx(1, "received a malformed message");
	message->entries = receive->bytes + message->payload_length;
	if (trailer.checksum != (checksum ? crc32c(message->entries, covered) : 0))
		errx(1, "received a trailer with the wrong checksum");
	return true;
}
