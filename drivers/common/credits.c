// SPDX-License-Identifier: GPL-2.0
/*
 * The window doubles whenever the peer runs out, and decays by the clock. A posted
 * receive cannot be taken back, so the peer is asked to use up those beyond it.
 */
#include <common/credits.h>

void rblk_credits_init_counted(struct rblk_credits *credits, unsigned int depth)
{
	*credits = (struct rblk_credits) {
		.counted	= true,
		.held		= RBLK_FIRST_CREDITS,
		.promised	= RBLK_FIRST_CREDITS,
		.window		= RBLK_FIRST_CREDITS,
		.max_window	= clamp(depth + 1, RBLK_FIRST_CREDITS, RBLK_MAX_WINDOW),
	};
}

/* For a queue with a receive for every tag. Its one credit is never spent. */
void rblk_credits_init_fixed(struct rblk_credits *credits, unsigned int nr_receives)
{
	*credits = (struct rblk_credits) {
		.held		= 1,
		.window		= nr_receives - 1,
		.max_window	= nr_receives - 1,
	};
}

/* For a message that may be sent or is due. @trailer has its nr_entries, and zeroes. */
void rblk_credits_spend(struct rblk_credits *credits, struct rblk_wire_trailer *trailer)
{
	bool note = !trailer->nr_entries && rblk_credits_note_due(credits);

	if (!credits->counted)
		return;
	trailer->credits = cpu_to_le16(credits->posted - 1 - credits->promised);
	credits->promised = credits->posted - 1;
	if (note) {
		trailer->flags = cpu_to_le16(RBLK_TRAILER_NOTE);
		return;
	}

	if (!--credits->held && trailer->nr_entries)
		trailer->flags = cpu_to_le16(RBLK_TRAILER_RAN_OUT);
	if (credits->recalled)
		credits->recalled--;
	if (credits->recalling && credits->promised > credits->window)
		trailer->recall = cpu_to_le16(credits->promised - credits->window);
	credits->recalling = false;
}

/* For each message that has taken a receive. Returns false if it breaks a rule. */
bool rblk_credits_receive(struct rblk_credits *credits, const struct rblk_wire_trailer *trailer)
{
	unsigned int granted = le16_to_cpu(trailer->credits);

	credits->posted--;
	if (!credits->counted)
		return trailer->nr_entries;
	if (credits->held + granted > RBLK_MAX_CREDITS)
		return false;
	if (rblk_credits_is_note(credits, trailer)) {
		if (credits->held || !granted || trailer->nr_entries)
			return false;
		credits->held = granted;
		return true;
	}
	if (!credits->promised)
		return false;

	credits->promised--;
	credits->held += granted;
	if (trailer->recall)
		credits->recalled = min_t(unsigned int, le16_to_cpu(trailer->recall),
					  credits->held);
	if (!trailer->nr_entries)
		return true;
	credits->peer_busy = true;
	if (le16_to_cpu(trailer->flags) & RBLK_TRAILER_RAN_OUT) {
		credits->peer_ran_out = true;
		credits->window = min(2 * credits->window, credits->max_window);
	}
	return true;
}

/* At intervals, until it is at rest. */
void rblk_credits_decay(struct rblk_credits *credits)
{
	if (!credits->counted)
		return;
	if (!credits->peer_busy)
		credits->window = RBLK_FIRST_CREDITS;
	else if (!credits->peer_ran_out)
		credits->window = max(credits->window / 2, RBLK_FIRST_CREDITS);
	credits->peer_busy = false;
	credits->peer_ran_out = false;
	credits->recalling |= credits->posted > credits->window + 1;
}
