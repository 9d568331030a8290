// SPDX-License-Identifier: GPL-2.0
/*
 * rblk-peer vectors PAGE
 *
 * Goes through the values of Documentation/dev/vectors.rst in order. An input holds until
 * the next of its name. For any other value it prints the name, and OK or WRONG. It uses
 * the code that plays the two ends, so whatever passes here is what the modules are held to.
 */
#include <endian.h>
#include <err.h>
#include <string.h>

#include "message.h"
#include "page.h"
#include "roles.h"

#define DATA_SIZE	512

/* Both ends of a queue. */
struct link {
	struct protection initiator, target;
};

static struct {
	__u8 key[RBLK_KEY_SIZE], former_key[RBLK_KEY_SIZE];
	struct secret secret;
	struct rblk_wire_attach attach;
	__le16 index;
	__u8 plaintext[DATA_SIZE];
} given = { .secret.key = given.key };

static struct link control, io;

static const struct input {
	const char *name;
	void *place;
	size_t size;
} inputs[] = {
	{ "key", given.key, sizeof(given.key) },
	{ "former_key", given.former_key, sizeof(given.former_key) },
	{ "hello_request", &given.secret.hello_request, sizeof(given.secret.hello_request) },
	{ "hello_answer", &given.secret.hello_answer, sizeof(given.secret.hello_answer) },
	{ "uuid", given.attach.uuid, sizeof(given.attach.uuid) },
	{ "index", &given.index, sizeof(given.index) },
	{ "plaintext", given.plaintext, sizeof(given.plaintext) },
};

static bool equals(const struct value *value, const void *bytes, size_t length)
{
	return value->length == length && !memcmp(value->bytes, bytes, length);
}

static bool is_mac_key(const struct value *value, struct channel channel)
{
	__u8 key[MAC_KEY_SIZE];

	derive_mac_key(&given.secret, channel, key, NULL);
	return equals(value, key, sizeof(key));
}

static bool is_data_key(const struct value *value, struct channel channel)
{
	__u8 key[DATA_KEY_SIZE];

	derive_data_key(&given.secret, channel, key, NULL);
	return equals(value, key, sizeof(key));
}

static bool is_former(const struct value *value, struct channel channel)
{
	struct secret former = given.secret;

	former.key = given.former_key;
	prove_former_key(&former, given.secret.key, &given.attach);
	return equals(value, given.attach.former, sizeof(given.attach.former));
}

static size_t entry_size(struct channel channel)
{
	if (channel.kind == RBLK_QUEUE_CONTROL)
		return sizeof(struct rblk_wire_control);
	return channel.to_target ? sizeof(struct rblk_wire_command) :
				   sizeof(struct rblk_wire_completion);
}

/* From its entry, its grant and the plaintext. Every entry of an encrypted queue has data. */
static bool sender_builds(const struct value *value, struct protection *sender,
			  const struct incoming *message)
{
	struct rblk_wire_control entry;
	struct outgoing again = {
		.entry = message->nr_entries ? &entry : NULL,
		.entry_size = entry_size(sender->out),
		.tag = &entry.tag,
		.payload_length = message->payload_length,
		.credits = le16toh(message->trailer.credits),
		.flags = le16toh(message->trailer.flags),
	};

	if (again.entry)
		memcpy(&entry, message->entries, again.entry_size);
	memcpy(buffers.data, given.plaintext, DATA_SIZE);
	if (sender->encrypts)
		again.envelope = encrypt_data(sender, buffers.data, DATA_SIZE, NULL);
	return equals(value, buffers.message, message_build(buffers.message, sender, &again, NULL));
}

static bool is_message(const struct value *value, struct channel channel)
{
	struct link *link = channel.kind == RBLK_QUEUE_IO ? &io : &control;
	struct protection *sender = channel.to_target ? &link->initiator : &link->target;
	struct protection *receiver = channel.to_target ? &link->target : &link->initiator;
	struct incoming message = { .receive.length = value->length };

	protection_start(sender, &given.secret, channel);
	protection_start(receiver, &given.secret, sender->in);
	memcpy(message.receive.bytes, value->bytes, value->length);
	if (message_parse(&message, receiver, entry_size(channel), false) ||
	    !sender_builds(value, sender, &message))
		return false;
	/* The sender has left the ciphertext there, registered or not. */
	return !receiver->encrypts ||
	       (decrypt_data(receiver, message.envelopes[0], buffers.data, DATA_SIZE) &&
		!memcmp(buffers.data, given.plaintext, DATA_SIZE));
}

static const struct result {
	const char *name;
	bool (*is_right)(const struct value *value, struct channel channel);
	enum rblk_queue_kind kind;
	bool to_target;
} results[] = {
	{ "control_mac_key_to_target", is_mac_key, RBLK_QUEUE_CONTROL, true },
	{ "control_mac_key_to_initiator", is_mac_key, RBLK_QUEUE_CONTROL, false },
	{ "io_mac_key_to_target", is_mac_key, RBLK_QUEUE_IO, true },
	{ "io_mac_key_to_initiator", is_mac_key, RBLK_QUEUE_IO, false },
	{ "data_key_to_target", is_data_key, RBLK_QUEUE_IO, true },
	{ "data_key_to_initiator", is_data_key, RBLK_QUEUE_IO, false },
	{ "control_to_target", is_message, RBLK_QUEUE_CONTROL, true },
	{ "control_to_initiator", is_message, RBLK_QUEUE_CONTROL, false },
	{ "io_to_target", is_message, RBLK_QUEUE_IO, true },
	{ "io_to_initiator", is_message, RBLK_QUEUE_IO, false },
	{ "former", is_former },
};

/* Each returns whether it knows the name. */
static bool take_input(const struct value *value)
{
	for (const struct input *input = inputs; input < inputs + ARRAY_SIZE(inputs); input++) {
		if (strcmp(input->name, value->name))
			continue;
		if (value->length != input->size)
			errx(2, "%s does not have %zu bytes", value->name, input->size);
		memcpy(input->place, value->bytes, input->size);
		if (input->place == &given.secret.hello_answer) {
			control = (struct link) {};
			io = (struct link) {};
		}
		return true;
	}
	return false;
}

static bool check_result(const struct value *value)
{
	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		struct channel channel = { results[i].kind, 0, results[i].to_target };

		if (strcmp(results[i].name, value->name))
			continue;
		if (channel.kind == RBLK_QUEUE_IO)
			channel.index = le16toh(given.index);
		printf("%s %s\n", value->name,
		       results[i].is_right(value, channel) ? "OK" : "WRONG");
		return true;
	}
	return false;
}

void check_vectors(const char *page, char **arguments)
{
	FILE *file = fopen(page, "r");
	struct value value;

	if (!file)
		err(1, "cannot open %s", page);
	while (page_read_value(file, &value))
		if (!take_input(&value) && !check_result(&value))
			errx(2, "there is no value '%s'", value.name);
	fclose(file);
}
