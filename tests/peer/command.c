// SPDX-License-Identifier: GPL-2.0
/*
 * The initiator's commands. Written data is what "yes peer" prints, and a read
 * of anything else has the outcome OTHER_DATA.
 */
#include <endian.h>
#include <err.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "epoch.h"

#define BLOCK	4096

static const __u8 *pattern(void)
{
	static __u8 bytes[sizeof(buffers.data)];

	if (!bytes[0])
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = "peer\n"[i % strlen("peer\n")];
	return bytes;
}

static struct ibv_mw *expose(struct queue *queue, struct rblk_wire_command *command, size_t length,
			     struct step *step)
{
	int access = command->op == RBLK_OP_READ ? IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_REMOTE_READ;
	struct ibv_mw *window;

	if (edit(step, "wrong_access", false))
		access ^= IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
	window = queue_expose(queue, length, access);
	command->flags = RBLK_COMMAND_REGISTERED;
	command->rkey = htole32(window->rkey);
	command->address = htole64((uintptr_t)buffers.data);
	return window;
}

static const char *judge(const struct rblk_wire_command *command, const struct incoming *answer,
			 bool checksum)
{
	static const char *const statuses[] = {
		"OK", "IO_ERROR", "NOT_SUPPORTED", "OUT_OF_RANGE", "READ_ONLY",
		[RBLK_STATUS_AGAIN] = "AGAIN", [RBLK_STATUS_DAMAGED] = "DAMAGED",
	};
	bool keyed = command->flags & RBLK_COMMAND_REGISTERED, has_data;
	const __u8 *data = keyed ? buffers.data : answer->receive.bytes;
	size_t status, length = le32toh(command->length);
	struct rblk_wire_completion completion;

	memcpy(&completion, answer->entries, sizeof(completion));
	status = le16toh(completion.status);
	has_data = command->op == RBLK_OP_READ && !status;
	if (completion.tag != command->tag ||
	    answer->receive.invalidated_rkey != (keyed ? le32toh(command->rkey) : 0) ||
	    answer->payload_length != (has_data && !keyed ? length : 0) ||
	    completion.checksum != (has_data && checksum ? crc32c(data, length) : 0))
		errx(1, "the completion has the wrong tag, key, payload or checksum");
	if (has_data && memcmp(data, pattern(), length))
		return "OTHER_DATA";
	return (status < ARRAY_SIZE(statuses) ? statuses[status] : NULL) ?: "OTHER_STATUS";
}

/* Every completion in the message is of a READ like this one. */
static void decrypt_reads(struct queue *queue, const struct rblk_wire_command *command,
			  struct incoming *answer)
{
	bool keyed = command->flags & RBLK_COMMAND_REGISTERED;
	size_t length = le32toh(command->length), used = 0;
	struct rblk_wire_completion completion;

	for (size_t i = 0; i < answer->nr_entries; i++) {
		__u8 *data = keyed ? buffers.data : answer->receive.bytes + used;

		memcpy(&completion, answer->entries + i * sizeof(completion), sizeof(completion));
		if (completion.status)
			continue;
		used += keyed ? 0 : length;
		if (used > answer->payload_length)
			errx(1, "a READ lacks its data");
		check_number_is_new(&queue->protection, answer->envelopes[i]);
		if (!decrypt_data(&queue->protection, answer->envelopes[i], data, length))
			errx(1, "the data of a READ does not match its icv");
	}
}

static const char *exchange(struct epoch *epoch, const struct outgoing *message, struct step *step)
{
	int sent = message_send(epoch->io, message, step), answered = 0;
	const struct rblk_wire_command *command = message->entry;
	struct incoming answer;
	const char *outcome;

	do {
		outcome = epoch_await(epoch, epoch->io, &answer);
		if (outcome)
			return outcome;
		if (epoch->io->protection.encrypts && command->op == RBLK_OP_READ)
			decrypt_reads(epoch->io, command, &answer);
		answered += answer.nr_entries;
	} while (answered < sent);
	return sent == 1 ? judge(command, &answer, message->checksum) : "ANSWERED";
}

/* A newcomer's writes to a shared export wait until another writer has been heard. */
static const char *insist(struct epoch *epoch, const struct outgoing *message, struct step *step)
{
	long deadline_ms = now_ms() + PATIENCE_MS;

	for (;;) {
		const char *outcome = exchange(epoch, message, step);

		if (strcmp(outcome, "AGAIN") || now_ms() > deadline_ms)
			return outcome;
		usleep(50000);
	}
}

const char *epoch_command(struct epoch *epoch, struct step *step, int op)
{
	struct rblk_wire_command command = {
		.op = op & ~KEYED,
		.length = htole32(edit(step, "length", op == RBLK_OP_FLUSH ? 0 : BLOCK)),
	};
	size_t length = MIN(le32toh(command.length), sizeof(buffers.data));
	struct outgoing message = {
		.entry = &command,
		.entry_size = sizeof(command),
		.tag = &command.tag,
		.payload_length = op == RBLK_OP_WRITE ? length : 0,
		.checksum = epoch_has_checksums(epoch),
	};
	struct ibv_mw *window = op & KEYED ? expose(epoch->io, &command, length, step) : NULL;
	struct protection *protection = &epoch->io->protection;
	const char *outcome;

	memset(buffers.data, 0, length);
	if (command.op == RBLK_OP_WRITE) {
		if (!edit(step, "zeroes", false))
			memcpy(buffers.data, pattern(), length);
		command.checksum = message.checksum ? crc32c(buffers.data, length) : 0;
		edit_field(step, "data", &buffers.data[length ? length - 1 : 0], 1);
		if (protection->encrypts)
			message.envelope = encrypt_data(protection, buffers.data, length, step);
	}
	EDIT(step, command.op);
	EDIT(step, command.flags);
	EDIT(step, command.tag);
	EDIT(step, command.priority);
	EDIT(step, command.sector);
	EDIT(step, command.rkey);
	EDIT(step, command.address);
	EDIT(step, command.checksum);
	outcome = edit(step, "insist", false) ? insist(epoch, &message, step) :
						exchange(epoch, &message, step);
	if (window)
		ibv_dealloc_mw(window);
	return outcome;
}

/* A message that only grants one. The script itself must keep the rules of credits. */
const char *epoch_send_credit(struct epoch *epoch, struct step *step, int op)
{
	const struct outgoing message = { .credits = 1, .checksum = epoch_has_checksums(epoch) };

	message_send(epoch->io, &message, step);
	return "SENT";
}

const char *epoch_await_credit(struct epoch *epoch, struct step *step, int op)
{
	struct incoming message;
	const char *outcome = epoch_await(epoch, epoch->io, &message);

	if (outcome)
		return outcome;
	return !message.nr_entries && message.trailer.credits ? "OK" : "UNASKED_ANSWER";
}
