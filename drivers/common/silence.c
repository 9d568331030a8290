// SPDX-License-Identifier: GPL-2.0
/*
 * The heartbeat's verdict. Silence is counted in beats, so a pause of this host is
 * not taken for the target's. A path is given up quickly only while the target is
 * heard on another, so a busy or paused target is not taken for a dead path either.
 * A path whose answers have lately been slow, as behind a full queue, gets longer.
 */
#include <common/silence.h>

#define RBLK_BEATS_PER_SILENCE	10
#define RBLK_MULTIPATH_BEAT_MS	100U
#define RBLK_MIN_OUTVOTED	4U
#define RBLK_MAX_OUTVOTED	10U
#define RBLK_LAG_MEMORY		16	/* beats */

void rblk_silence_init(struct rblk_silence *silence, unsigned int limit_ms)
{
	*silence = (struct rblk_silence) { .limit_ms = limit_ms };
}

unsigned int rblk_silence_begin_beat(struct rblk_silence *silence, unsigned int nr_paths)
{
	silence->beat_ms = silence->limit_ms / RBLK_BEATS_PER_SILENCE;
	if (nr_paths > 1)
		silence->beat_ms = min(silence->beat_ms, RBLK_MULTIPATH_BEAT_MS);
	return silence->beat_ms;
}

/* How many beats a path may miss while another is heard. */
static unsigned int rblk_votes_needed(const struct rblk_silence *silence)
{
	/* After beats in which none was heard, paths return one by one, as each sends again. */
	if (silence->silent_ms >= (silence->outvoted + RBLK_MIN_OUTVOTED) * silence->beat_ms)
		return RBLK_MAX_OUTVOTED;
	return min(RBLK_MIN_OUTVOTED + 2 * silence->lag_ms / silence->beat_ms, RBLK_MAX_OUTVOTED);
}

enum rblk_silence_verdict rblk_silence_end_beat(struct rblk_silence *silence,
						enum rblk_heard heard)
{
	if (heard == RBLK_HEARD_HERE) {
		silence->silent_ms = 0;
		silence->outvoted = 0;
		silence->lag_ms -= DIV_ROUND_UP(silence->lag_ms, RBLK_LAG_MEMORY);
	} else {
		silence->silent_ms += silence->beat_ms;
		silence->outvoted += heard == RBLK_HEARD_ELSEWHERE;
	}

	if (silence->outvoted >= rblk_votes_needed(silence))
		return RBLK_SILENCE_OUTVOTED;
	if (silence->silent_ms >= silence->limit_ms)
		return RBLK_SILENCE_TOO_LONG;
	return RBLK_SILENCE_BEARABLE;
}

void rblk_silence_note_ping(struct rblk_silence *silence, bool answered)
{
	/* A wait on a path that may be dead is no lag, or it would excuse itself. */
	if (answered || !silence->silent_ms)
		silence->lag_ms = max(silence->lag_ms, silence->unanswered_ms);
	silence->unanswered_ms = answered ? 0 : silence->unanswered_ms + silence->beat_ms;
}

bool rblk_stall_end_beat(struct rblk_stall *stall, unsigned int beat_ms, unsigned int nr_sent,
			 unsigned int nr_ended, bool disk_idle)
{
	if (disk_idle && nr_sent != nr_ended && nr_ended == stall->nr_ended)
		stall->ms += beat_ms;
	else
		stall->ms = 0;
	stall->nr_ended = nr_ended;
	return stall->ms >= RBLK_STALL_SECONDS * MSEC_PER_SEC;
}
