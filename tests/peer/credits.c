// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <err.h>

#include "credits.h"

static void grant(struct queue *queue, struct outgoing *message)
{
	message->credits = queue->credits.owed;
	queue->credits.owed = 0;
}

void credits_count(struct queue *queue, const struct incoming *message)
{
	struct outgoing note = { .flags = RBLK_TRAILER_NOTE };

	queue->credits.held += le16toh(message->trailer.credits);
	if (!(le16toh(message->trailer.flags) & RBLK_TRAILER_NOTE))
		queue->credits.owed++;
	if (queue->credits.owed == RBLK_FIRST_CREDITS) {
		grant(queue, &note);
		message_send(queue, &note, NULL);
	}
}

bool credits_spend(struct queue *queue, struct outgoing *message)
{
	long deadline_ms = now_ms() + PATIENCE_MS;
	struct incoming note;

	while (!queue->credits.held) {
		if (queue->error || queue->state != QUEUE_CONNECTED)
			return false;
		if (message_take(queue, &note, sizeof(struct rblk_wire_command), false)) {
			if (note.nr_entries)
				errx(1, "a command came while the only tag was busy");
			credits_count(queue, &note);
		} else if (!queues_wait(deadline_ms)) {
			errx(1, "the initiator grants no credit");
		}
	}
	queue->credits.held--;
	grant(queue, message);
	return true;
}
