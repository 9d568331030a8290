/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_SILENCE_H
#define RBLK_SILENCE_H

#include <common/shim.h>

#define RBLK_STALL_SECONDS	20

/* Where the target was heard during one beat. */
enum rblk_heard {
	RBLK_HEARD_NOWHERE,
	RBLK_HEARD_ELSEWHERE,		/* on another path, but not on this one */
	RBLK_HEARD_HERE,
};

enum rblk_silence_verdict {
	RBLK_SILENCE_BEARABLE,
	RBLK_SILENCE_OUTVOTED,		/* the target is there, so the path is at fault */
	RBLK_SILENCE_TOO_LONG,
};

/*
 * One connection's silence. For each beat its owner calls rblk_silence_begin_beat(),
 * waits for that long, and calls rblk_silence_end_beat() and rblk_silence_note_ping().
 */
struct rblk_silence {
	unsigned int limit_ms;		/* as agreed with the target */
	unsigned int beat_ms;
	unsigned int silent_ms;
	unsigned int outvoted;		/* silent beats in which another path spoke */
	unsigned int unanswered_ms;	/* of the latest ping */
	unsigned int lag_ms;		/* the most that has been on a live path, fading */
};

/* How long one I/O queue has waited in vain. It starts as all zeroes. */
struct rblk_stall {
	unsigned int nr_ended;		/* as of the last beat */
	unsigned int ms;
};

void rblk_silence_init(struct rblk_silence *silence, unsigned int limit_ms);

/* Returns the length of the beat, in ms. */
unsigned int rblk_silence_begin_beat(struct rblk_silence *silence, unsigned int nr_paths);
enum rblk_silence_verdict rblk_silence_end_beat(struct rblk_silence *silence,
						enum rblk_heard heard);

/* If the latest ping has been @answered, another has just taken its place. */
void rblk_silence_note_ping(struct rblk_silence *silence, bool answered);

/*
 * For each beat. @disk_idle says that the target's disk has none of the queue's
 * requests. Returns whether the queue is to be taken for dead.
 */
bool rblk_stall_end_beat(struct rblk_stall *stall, unsigned int beat_ms, unsigned int nr_sent,
			 unsigned int nr_ended, bool disk_idle);

#endif
