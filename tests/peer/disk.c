// SPDX-License-Identifier: GPL-2.0
/*
 * The target's I/O queues. A fault strikes only a command that starts in the
 * middle of the disk, where no scan for partitions looks. It can also edit:
 *
 *	data		the last byte of a read, once its checksum is taken
 *	transfer	bytes moved by RDMA
 *	scribble=1	RDMA WRITE to the buffer of a write
 *	late=1		RDMA WRITE to the buffer of a read, after its completion
 */
#include <endian.h>
#include <err.h>
#include <string.h>

#include "target.h"

struct job {
	struct queue *queue;
	struct rblk_wire_command command;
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

/* Only a command that is to be answered OK takes effect, so that a resend shows. */
static void execute(const struct job *job, struct rblk_wire_completion *completion)
{
	if (completion->status || job->command.op == RBLK_OP_FLUSH)
		return;
	if (job->command.op == RBLK_OP_READ) {
		memcpy(buffers.data, job->place, job->length);
		completion->checksum = job->checksum ? crc32c(buffers.data, job->length) : 0;
		edit_field(job->step, "data", &buffers.data[job->length - 1], 1);
		if (job->keyed)
			transfer(job, IBV_WR_RDMA_WRITE);
		return;
	}
	if (edit(job->step, "scribble", false))
		scribble(job);
	if (job->keyed && !transfer(job, IBV_WR_RDMA_READ))
		return;
	if (job->command.checksum != (job->checksum ? crc32c(buffers.data, job->length) : 0))
		errx(1, "a WRITE has the wrong checksum");
	memcpy(job->place, buffers.data, job->length);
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
	execute(job, &completion);
	EDIT(job->step, completion.tag);
	if (job->command.op == RBLK_OP_READ && !job->keyed && !completion.status)
		message.payload_length = job->length;
	message_send(job->queue, &message, job->step);
	if (edit(job->step, "late", false))
		scribble(job);
	step_check_used(job->step);
}

/* The initiator is one of our modules, so a command that is not legal is a bug. */
static void prepare(struct job *job, struct client *client)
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
		errx(1, "port %d: op %d has the wrong tag or range", client->service->port, op);
	job->place = client->service->disk + sector * 512;
	if (sector * 512 == DISK_SIZE / 2)
		job->step = fault_at(client->service, names[op][job->keyed]);
}

bool serve_commands(struct client *client, struct queue *queue)
{
	bool checksum = le64toh(client->secret.hello_answer.hello.features) & RBLK_FEATURE_CHECKSUM;
	size_t size = sizeof(struct rblk_wire_command), used = 0;
	struct incoming message;

	if (!message_take(queue, &message, size, checksum))
		return false;
	for (size_t i = 0; i < message.nr_entries; i++) {
		struct job job = { .queue = queue, .checksum = checksum };

		memcpy(&job.command, message.entries + i * size, size);
		prepare(&job, client);
		if (job.command.op == RBLK_OP_WRITE && !job.keyed) {
			if (job.length > message.payload_length - used)
				errx(1, "a WRITE lacks its data");
			memcpy(buffers.data, message.receive.bytes + used, job.length);
			used += job.length;
		}
		complete(&job);
	}
	if (used != message.payload_length)
		errx(1, "a message has more data than its WRITEs");
	return true;
}
