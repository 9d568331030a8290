/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Replay: whatever the target's cache loses, a read sees the last write that completed,
 * and what was once durable stays so at every moment, since the node can crash too.
 * Writes follow one another, each over any of two sectors, and a sector holds the number
 * of a write. Several paths are left to flush.pml.
 *
 *	NO_REPLAY	the volume goes on whatever the incarnation
 *	NO_BAR		other requests do not wait for the replay
 *	NO_TRIM		a write is replayed even where a later one has covered it
 *	NO_MARK		a FUA write leaves no mark in the journal
 *	NO_FLUSH_AFTER	one that finds no room for a mark ends without a flush
 *	NO_RESTART	a replay that was cut short goes on from where it was
 *	NO_FENCE	a replay's writes are not fenced
 *	NO_SNAPSHOT	a flush retires what completed while it was under way
 */
#include "common.pml"

#ifndef WRITES
#define WRITES	3
#endif
#ifndef FAULTS
#define FAULTS	2	/* lost caches and lost connections */
#endif
#define SECTORS	2

mtype = { KEPT, MARKED, UNKEPT, QUEUED, ANSWERED, FLUSHED };

/* The initiator */
byte range[WRITES + 1];		/* of each write: a set of sectors */
mtype kind[WRITES + 1];
byte journal;			/* a set of writes */
byte issued, completed;
mtype write_state, flush_state;
byte snapshot;
byte known_incarnation;
bool up = true, owed;
byte replayed;			/* the sectors that this replay has sent */
byte replaying[SECTORS];	/* and the write, until that has reached the disk */

/* The target, and its disk */
byte incarnation, faults;
byte cache[SECTORS], medium[SECTORS];
byte late[SECTORS];		/* of a replay whose connection has ended */

/* For the checks alone */
byte latest[SECTORS], promised[SECTORS], promise[SECTORS];
bool stale_read, undone;

hidden byte s;

#define SEEN(n)		(cache[n] -> cache[n] : medium[n])
#define COVERS(w, n)	(range[w] & BIT(n))
#define IN_JOURNAL(w)	(journal & BIT(w))

#ifdef NO_BAR
#define MAY_SEND	up
#else
#define MAY_SEND	(up && !owed)
#endif

#ifdef NO_FENCE
#define FENCED		true
#else
#define FENCED		(!late[0] && !late[1])
#endif

inline write_back(which)
{
	medium[which] = SEEN(which);
	cache[which] = 0;
	forbid(undone, medium[which] < promised[which])
}

inline flush_disk()
{
	for (s : 0 .. SECTORS - 1) {
		write_back(s)
	}
}

inline retire(last)
{
	journal = journal & ~(BIT(last + 1) - 1)
}

inline issue(sectors, how)
{
	issued++;
	range[issued] = sectors;
	kind[issued] = how;
	write_state = QUEUED
}

inline complete()
{
	completed = issued;
	for (s : 0 .. SECTORS - 1) {
		if
		:: COVERS(issued, s) ->
			latest[s] = issued;
			promised[s] = (kind[issued] == KEPT -> promised[s] : issued)
		:: else
		fi
	}
	write_state = 0
}

active proctype writer()
{
	byte sectors;

end:	do
	:: atomic { !write_state && issued < WRITES ->
		select (sectors : 1 .. 3);
		if
		:: issue(sectors, KEPT)
		:: issue(sectors, MARKED)
		:: issue(sectors, UNKEPT)
		fi;
		sectors = 0
	}
	:: d_step { write_state == QUEUED && MAY_SEND ->
		for (s : 0 .. SECTORS - 1) {
			if
			:: COVERS(issued, s) ->
				cache[s] = issued;
				if
				:: kind[issued] != KEPT -> write_back(s)
				:: else
				fi
			:: else
			fi
		}
		write_state = ANSWERED
	}
	:: d_step { write_state == ANSWERED && kind[issued] == UNKEPT ->
#ifndef NO_FLUSH_AFTER
		flush_disk();
#endif
		write_state = FLUSHED
	}
	:: d_step { write_state == FLUSHED ->
#ifndef NO_FLUSH_AFTER
		retire(completed);
#endif
		complete()
	}
	:: d_step { write_state == ANSWERED && kind[issued] != UNKEPT ->
		if
		:: kind[issued] == KEPT -> journal = journal | BIT(issued)
#ifndef NO_MARK
		:: kind[issued] == MARKED && journal -> journal = journal | BIT(issued)
#endif
		:: else
		fi;
		complete()
	}
	od
}

active proctype flusher()
{
end:	do
	:: d_step { !flush_state && MAY_SEND ->
		snapshot = completed;
		for (s : 0 .. SECTORS - 1) {
			promise[s] = latest[s]
		}
		flush_disk();
		flush_state = ANSWERED
	}
	:: d_step { flush_state == ANSWERED ->
#ifdef NO_SNAPSHOT
		snapshot = completed;
#endif
		retire(snapshot);
		for (s : 0 .. SECTORS - 1) {
			promised[s] = (promise[s] > promised[s] -> promise[s] : promised[s]);
			forbid(undone, medium[s] < promised[s]);
			promise[s] = 0
		}
		snapshot = 0;
		flush_state = 0
	}
	od
}

/* Reads, the replay, and the disk's own doings, for one sector */
proctype sector(byte n)
{
end:	do
	:: d_step { MAY_SEND ->
		s = SEEN(n);
		forbid(stale_read, s < latest[n]);
		witness("a read follows two lost caches", latest[n] && incarnation == 2)
	}
	:: d_step { cache[n] -> write_back(n) }
	:: d_step { late[n] ->
		cache[n] = late[n];
		late[n] = 0
	}
	:: d_step { up && owed && FENCED && !(replayed & BIT(n)) ->
		for (i : 1 .. WRITES) {
			if
			:: IN_JOURNAL(i) && COVERS(i, n) ->
				witness("a mark hides a kept write",
					replaying[n] && kind[i] == MARKED);
#ifdef NO_TRIM
				cache[n] = (kind[i] == KEPT -> i : cache[n]);
				write_back(n);
#endif
				replaying[n] = (kind[i] == KEPT -> i : 0)
			:: else
			fi
		}
		replayed = replayed | BIT(n)
	}
	:: d_step { replaying[n] ->
		cache[n] = replaying[n];
		replaying[n] = 0
	}
	od
}

inline end_connection()
{
	faults++;
	write_state = (write_state -> QUEUED : 0);
	flush_state = 0;
	snapshot = 0;
	for (s : 0 .. SECTORS - 1) {
		promise[s] = 0;
		late[s] = (replaying[s] -> replaying[s] : late[s]);
		replaying[s] = 0
	}
#ifndef NO_RESTART
	replayed = 0;
#endif
	up = false
}

inline lose_cache()
{
	witness("the cache is lost in a replay", replayed);
	end_connection();
	for (s : 0 .. SECTORS - 1) {
		cache[s] = 0
	}
	incarnation++
}

init
{
	atomic {
		run sector(0);
		run sector(1)
	}
end:	do
	:: d_step { faults < FAULTS -> end_connection() }
	:: d_step { faults < FAULTS -> lose_cache() }		/* by a failed flush */
	:: d_step { faults < FAULTS ->				/* by a crash */
		lose_cache();
		late[0] = 0;
		late[1] = 0
	}
	:: d_step { !up ->
#ifndef NO_REPLAY
		owed = owed || (journal && known_incarnation != incarnation);
#endif
		known_incarnation = incarnation;
		up = true
	}
	/* A replay ends with a flush. */
	:: d_step { up && replayed == BIT(SECTORS) - 1 && !replaying[0] && !replaying[1] ->
		flush_disk();
		retire(completed);
		replayed = 0;
		owed = false
	}
	od
}
