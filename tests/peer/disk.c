// SPDX-License-Identifier: GPL-2.0
/*
 * The target's I/O queues. A fault strikes only a command that starts in the
 * middle of the disk, where no scan for partitions looks. It can also edit:
 *
 *	data		the last byte of a read, once its checksum is taken
 *	transfer	bytes moved by RDMA
 *	scribble=1	RDMA WRITE to the buffer of a write
 *	late=1		RDMA WRITE to the buffer of a read, after its completion
 *	pretend=1	complete a write without doing it
 *
 * The step "credit" sends a message with no entry ahead of such a command's
 * completion, or with "alone=1" in place of it.
 */
#include <endian.h>
#include <err.h>
#include <string.h>

#include "credits.h"
#include "target.h"

struct job {
	struct service *service;
	struct queue *queue;
	struct rblk_wire_command command;
	struct rblk_wire_envelope envelope;
	struct step *step;
	bool checksum;
	bool keyed;
	__u8 *place;	/* on the disk */
	size_t length;
};

static bool transfer(const struct job *job, enum ibv_wr_opcode opcode)
{
	return queue_transfer(job->queue, opcode, le32toh(job->command.rkey),
			      le64toh(job->command.address),
			      edit(job->step, "transfer", job->length));
}

static void scribble(const struct job *job)
{
	memset(buffers.data, '!', job->length);
	transfer(job, IBV_WR_RDMA_WRITE);
}

static void execute_read(const struct job *job, struct rblk_wire_completion *completion,
			 struct rblk_wire_envelope *envelope)
{
	struct protection *protection = &job->queue->protection;

	memcpy(buffers.data, job->place, job->length);
	completion->checksum = job->checksum ? crc32c(buffers.data, job->length) : 0;
	edit_field(job->step, "data", &buffers.data[job->length - 1], 1);
	if (protection->encrypts)
		*envelope = encrypt_data(protection, buffers.data, job->length, job->step);
	if (job->keyed)
		transfer(job, IBV_WR_RDMA_WRITE);
}

static void execute_write(const struct job *job)
{
	const struct protection *protection = &job->queue->protection;
	struct service *service = job->service;

	if (edit(job->step, "scribble", false))
		scribble(job);
	if (edit(job->step, "pretend", false) || (job->keyed && !transfer(job, IBV_WR_RDMA_READ)))
		return;
	if (job->command.checksum != (job->checksum ? crc32c(buffers.data, job->length) : 0))
		errx(1, "a WRITE has the wrong checksum");
	if (protection->encrypts &&
	    !decrypt_data(protection, job->envelope, buffers.data, job->length))
		errx(1, "the data of a WRITE does not match its icv");
	memcpy(job->place, buffers.data, job->length);
	if (job->command.flags & RBLK_COMMAND_FUA)
		memcpy(service->durable + (job->place - service->disk), job->place, job->length);
}

/* Only a command that is to be answered OK takes effect, so that a resend shows. */
static void execute(const struct job *job, struct rblk_wire_completion *completion,
		    struct rblk_wire_envelope *envelope)
{
	if (completion->status)
		return;
	if (job->command.op == RBLK_OP_READ)
		execute_read(job, completion, envelope);
	else if (job->command.op == RBLK_OP_WRITE)
		execute_write(job);
	else
		memcpy(job->service->durable, job->service->disk, DISK_SIZE);
}

/* Returns whether the queue lasted until the message could go. */
static bool send_answer(struct queue *queue, struct outgoing *message, struct step *step)
{
	if (queue->credits.are_counted && !credits_spend(queue, message))
		return false;
	message_send(queue, message, step);
	return true;
}

static void complete(const struct job *job)
{
	struct rblk_wire_completion completion = { .tag = job->command.tag };
	struct outgoing message = {
		.entry = &completion,
		.entry_size = sizeof(completion),
		.tag = &completion.tag,
		.invalidate = job->keyed ? le32toh(job->command.rkey) : 0,
		.checksum = job->checksum,
	};

	EDIT(job->step, completion.status);
	execute(job, &completion, &message.envelope);
	EDIT(job->step, completion.tag);
	if (job->command.op == RBLK_OP_READ && !job->keyed && !completion.status)
		message.payload_length = job->length;
	if (!send_answer(job->queue, &message, job->step))
		return;
	if (edit(job->step, "late", false))
		scribble(job);
	step_check_used(job->step);
}

static bool is_in_middle(const struct job *job)
{
	return job->place == job->service->disk + DISK_SIZE / 2;
}

/* Returns whether the completion is to follow. */
static bool send_credit(const struct job *job)
{
	struct step *step = is_in_middle(job) ? fault_at(job->service, "credit") : NULL;
	bool alone = edit(step, "alone", false);
	struct outgoing message = {};

	if (step && send_answer(job->queue, &message, step))
		step_check_used(step);
	return !alone;
}

/* The initiator is one of our modules, so a command that is not legal is a bug. */
static void prepare(struct job *job)
{
	static const char *const names[][2] = {
		[RBLK_OP_READ] = { "read", "keyed-read" },
		[RBLK_OP_WRITE] = { "write", "keyed-write" },
		[RBLK_OP_FLUSH] = { "flush", "flush" },
	};
	__u64 sector = le64toh(job->command.sector);
	int op = job->command.op;

	job->keyed = job->command.flags & RBLK_COMMAND_REGISTERED;
	job->length = le32toh(job->command.length);
	if (op < RBLK_OP_READ || op > RBLK_OP_FLUSH || le16toh(job->command.tag) >= QUEUE_DEPTH ||
	    (op != RBLK_OP_FLUSH && !job->length) || job->length % 512 ||
	    job->length > (job->keyed ? MAX_IO : MAX_PAYLOAD) ||
	    sector > (DISK_SIZE - job->length) / 512)
		errx(1, "port %d: op %d has the wrong tag or range", job->service->port, op);
	job->place = job->service->disk + sector * 512;
	if (op == RBLK_OP_WRITE && job->queue->protection.encrypts)
		check_number_is_new(&job->queue->protection, job->envelope);
	if (is_in_middle(job))
		job->step = fault_at(job->service, names[op][job->keyed]);
}

bool serve_commands(struct client *client, struct queue *queue)
{
	bool checksum = is_agreed(&client->secret, RBLK_FEATURE_CHECKSUM);
	size_t size = sizeof(struct rblk_wire_command), used = 0;
	struct incoming message;

	if (!message_take(queue, &message, size, checksum))
		return false;
	if (queue->credits.are_counted)
		credits_count(queue, &message);
	for (size_t i = 0; i < message.nr_entries; i++) {
		struct job job = { client->service, queue, .checksum = checksum };

		memcpy(&job.command, message.entries + i * size, size);
		job.envelope = message.envelopes[i];
		prepare(&job);
		if (job.command.op == RBLK_OP_WRITE && !job.keyed) {
			if (job.length > message.payload_length - used)
				errx(1, "a WRITE lacks its data");
			memcpy(buffers.data, message.receive.bytes + used, job.length);
			used += job.length;
		}
		if (send_credit(&job))
			complete(&job);
	}
	if (used != message.payload_length)
		errx(1, "a message has more data than its WRITEs");
	return true;
}
