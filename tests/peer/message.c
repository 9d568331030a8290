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

static size_t count_entries(const struct outgoing *message, struct step *step)
{
	return message->entry ? edit(step, "copies", 1) : 0;
}

/* Each of these returns the end of what it has put. */
static __u8 *put_entries(__u8 *end, const struct protection *protection,
			 const struct outgoing *message, struct step *step)
{
	size_t copies = count_entries(message, step);

	for (size_t i = 0; i < copies; i++) {
		end = mempcpy(end, message->entry, message->entry_size);
		*message->tag = htole16(le16toh(*message->tag) + edit(step, "stride", 0));
	}
	for (size_t i = 0; protection->encrypts && i < copies; i++)
		end = mempcpy(end, &message->envelope, sizeof(message->envelope));
	return end;
}

static __u8 *put_trailer(__u8 *end, const __u8 *entries, size_t payload,
			 const struct outgoing *message, struct step *step)
{
	struct rblk_wire_trailer trailer = {
		.payload_length = htole32(payload),
		.nr_entries = htole16(count_entries(message, step)),
		.credits = htole16(message->credits),
		.flags = htole16(message->flags),
	};

	EDIT(step, trailer.payload_length);
	EDIT(step, trailer.nr_entries);
	EDIT(step, trailer.credits);
	edit_field(step, "trailer_flags", &trailer.flags, sizeof(trailer.flags));
	end = mempcpy(end, &trailer, offsetof(struct rblk_wire_trailer, checksum));
	if (message->checksum)
		trailer.checksum = crc32c(entries, end - entries);
	edit_field(step, "trailer_checksum", &trailer.checksum, sizeof(trailer.checksum));
	return mempcpy(end, &trailer.checksum, sizeof(trailer.checksum));
}

/*
 * Besides the trailer's fields and what protection.h lists, a step can edit:
 *
 *	payload		bytes of it, which the trailer then admits to
 *	copies		of the entry, likewise
 *	stride		from the tag of each copy to the next; 0 by default
 *	no_mac=1	leave the mac off
 *	flip=N		once it is signed, change the Nth byte from the first entry's start
 */
size_t message_build(__u8 *bytes, struct protection *protection, const struct outgoing *message,
		     struct step *step)
{
	size_t payload = edit(step, "payload", message->payload_length);
	size_t flip = edit(step, "flip", SIZE_MAX), length;
	__u8 *entries, *end;

	if (payload > sizeof(buffers.data) ||
	    count_entries(message, step) * message->entry_size > MAX_IO)
		errx(2, "that is too much to send");
	entries = mempcpy(bytes, buffers.data, payload);
	end = put_entries(entries, protection, message, step);
	length = put_trailer(end, entries, payload, message, step) - entries;
	if (protection->signs && !edit(step, "no_mac", false)) {
		sign_message(protection, entries, length, step);
		length += sizeof(struct rblk_wire_mac);
	}
	if (flip < length)
		entries[flip] ^= 1;
	else if (flip != SIZE_MAX)
		errx(2, "the message has no byte %zu", flip);
	return payload + length;
}

/*
 * A step can also edit:
 *
 *	size		of the SEND, whatever is in it
 *	sends		how often that is posted, without waiting
 *	invalidate	the key, or 0
 *	swap=1		build the message twice, and let the second overtake the first
 */
unsigned int message_send(struct queue *queue, const struct outgoing *message, struct step *step)
{
	size_t size = message_build(buffers.message, &queue->protection, message, step);
	size_t sends = edit(step, "sends", 1);

	size = edit(step, "size", size);
	if (size > sizeof(buffers.message) || sends > MAX_SENDS)
		errx(2, "that is too much to send");
	if (edit(step, "swap", false)) {
		if (size > sizeof(buffers.message) / 2)
			errx(2, "that is too much to send twice");
		message_build(buffers.message + size, &queue->protection, message, step);
		queue_send_swapped(queue, size);
		return 2 * count_entries(message, step);
	}
	queue_send(queue, size, edit(step, "invalidate", message->invalidate), sends);
	return sends * count_entries(message, step);
}

/* These edits come after the signature, but before a mac. */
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

const char *message_parse(struct incoming *message, struct protection *protection,
			  size_t entry_size, bool checksum)
{
	size_t envelope_size = protection->encrypts ? sizeof(struct rblk_wire_envelope) : 0;
	size_t mac_size = protection->signs ? sizeof(struct rblk_wire_mac) : 0;
	struct rblk_wire_trailer *trailer = &message->trailer;
	const struct receive *receive = &message->receive;
	size_t covered;

	if (receive->length < sizeof(*trailer) + mac_size)
		return "a message without a trailer";
	memcpy(trailer, receive->bytes + receive->length - mac_size - sizeof(*trailer),
	       sizeof(*trailer));
	message->payload_length = le32toh(trailer->payload_length);
	message->nr_entries = le16toh(trailer->nr_entries);
	covered = message->nr_entries * (entry_size + envelope_size) + sizeof(*trailer);

	if (message->nr_entries > RBLK_MAX_ENTRIES || message->payload_length > MAX_PAYLOAD ||
	    receive->length != message->payload_length + covered + mac_size)
		return "a malformed message";
	message->entries = receive->bytes + message->payload_length;
	if (protection->signs && !verify_message(protection, message->entries, covered))
		return "a message with the wrong mac";
	covered -= sizeof(trailer->checksum);
	if (trailer->checksum != (checksum ? crc32c(message->entries, covered) : 0))
		return "a trailer with the wrong checksum";
	memset(message->envelopes, 0, sizeof(message->envelopes));
	memcpy(message->envelopes, message->entries + message->nr_entries * entry_size,
	       message->nr_entries * envelope_size);
	return NULL;
}

bool message_take(struct queue *queue, struct incoming *message, size_t entry_size, bool checksum)
{
	const char *fault;

	if (!queue_take(queue, &message->receive))
		return false;
	fault = message_parse(message, &queue->protection, entry_size, checksum);
	if (fault)
		errx(1, "received %s", fault);
	if (!message->nr_entries && !queue->credits.are_counted)
		errx(1, "received a message without an entry");
	return true;
}
