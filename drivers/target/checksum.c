// SPDX-License-Identifier: GPL-2.0
/*
 * The checksums of commands' data, which workers take without the queue's lock.
 *
 * No damaged byte may reach the disk. So a write that goes in pieces is first rehearsed:
 * fetched and checked whole, with a note of the checksum after each piece. Then it is
 * fetched again, and each piece is held to its note.
 */
#include <rblk/fabric.h>

#include "conn.h"
#include "io.h"

/* Of its data up to the end of the piece that it has now. */
static __le32 rblkt_checksum_so_far(struct rblkt_command *command)
{
	const struct rblk_rw *rw = command->rw;

	if (!command->offset)
		rblk_checksum_begin(&command->running);
	if (rw)
		return rblk_checksum_add(&command->running, rw->vecs, rw->nr_vecs);
	return rblk_checksum_add(&command->running, command->vecs, command->nr_vecs);
}

static bool rblkt_write_sound(struct rblkt_command *command)
{
	__le32 checksum = rblkt_checksum_so_far(command);
	__le32 *note = &command->queue->rehearsed[command->offset / RBLK_CHUNK_SIZE];

	if (!command->rw || rblkt_at_last_piece(command))
		return checksum == command->wire.checksum;
	if (command->rehearsing)
		*note = checksum;
	return checksum == *note;
}

/* Returns whether the write's data, or its present piece, is to go to the disk. */
bool rblkt_verify_write(struct rblkt_command *command)
{
	if (likely(rblkt_write_sound(command)))
		return !command->rehearsing;
	command->status = RBLK_STATUS_DAMAGED;
	if (!(command->wire.flags & RBLK_COMMAND_UNSTABLE))
		rblkt_count_damage(rblkt_queue_conn(command->queue));
	return false;
}

/* For a command that the disk has ended, before its data is handed to the adapter. */
void rblkt_checksum_read(struct rblkt_command *command)
{
	if (rblkt_delivers(command))
		command->read_checksum = rblkt_checksum_so_far(command);
}
