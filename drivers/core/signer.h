/* SPDX-License-Identifier: GPL-2.0 */
/* The macs of a queue's messages. SipHash is cheap enough for each, and needs no FPU. */
#ifndef RBLK_SIGNER_H
#define RBLK_SIGNER_H

#include <linux/siphash.h>

#include <core/auth.h>

/**
 * struct rblk_mac_state - a queue's key and counter, in one direction
 *
 * Its user keeps the calls apart, and in the order of the messages on the wire.
 */
struct rblk_mac_state {
	/* private: */
	siphash_key_t key;
	u64 counter;
};

/**
 * struct rblk_signer - what signs and checks the messages of one queue
 * @active: false until rblk_signer_start(), and from then on true
 * @out: for the messages that this end sends
 * @in: for those that it receives
 */
struct rblk_signer {
	bool active;
	struct rblk_mac_state out;
	struct rblk_mac_state in;
};

void rblk_signer_start(struct rblk_signer *signer, const struct rblk_keying *keying);

/**
 * rblk_next_mac() - compute the mac of the next message in one direction
 * @state: of that direction
 * @tail: all that follows the message's payload, aligned to 8 bytes. It ends in room for a
 *	mac, which is overwritten with the counter
 * @length: of @tail, without that room
 *
 * Return: the mac, as it goes on the wire.
 */
static inline __le64 rblk_next_mac(struct rblk_mac_state *state, void *tail, u32 length)
{
	struct rblk_wire_mac *room = tail + length;

	room->value = cpu_to_le64(state->counter++);
	return cpu_to_le64(siphash(tail, length + sizeof(*room), &state->key));
}

#endif
