/* SPDX-License-Identifier: GPL-2.0 */
/* Framing and checksums. */
#ifndef RBLK_PEER_MESSAGE_H
#define RBLK_PEER_MESSAGE_H

#include "queue.h"
#include "script.h"

/* A message of one entry at most, whose payload is the start of buffers.data. */
struct outgoing {
	void *entry;		/* or NULL */
	size_t entry_size;
	__le16 *tag;		/* within the entry */
	struct rblk_wire_envelope envelope;
	size_t payload_length;
	__u16 credits, flags;
	__u32 invalidate;
	bool checksum;
};

struct incoming {
	struct receive receive;	/* which starts with the payload */
	struct rblk_wire_trailer trailer;
	size_t payload_length;
	size_t nr_entries;
	const __u8 *entries;
	struct rblk_wire_envelope envelopes[RBLK_MAX_ENTRIES];
};

__le32 crc32c(const void *data, size_t length);

/* Returns its size. */
size_t message_build(__u8 *bytes, struct protection *protection, const struct outgoing *message,
		     struct step *step);

/* Returns the number of entries that it sent. */
unsigned int message_send(struct queue *queue, const struct outgoing *message, struct step *step);
unsigned int message_send_control(struct queue *queue, struct rblk_wire_control entry,
				  size_t payload_length, struct step *step);

/* Fills in the message from its receive. Returns what is wrong with it, or NULL. */
const char *message_parse(struct incoming *message, struct protection *protection,
			  size_t entry_size, bool checksum);

/* Returns false if none has arrived, and exits if it is malformed or forged. */
bool message_take(struct queue *queue, struct incoming *message, size_t entry_size, bool checksum);

#endif
