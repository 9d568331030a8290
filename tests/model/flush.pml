/* SPDX-License-Identifier: GPL-2.0 */
/*
 * No silent loss: when a flush succeeds, every write that was acknowledged
 * before its issue is durable. Writes go to different sectors. Late copies are
 * left to fence.pml. This is cache_loss=fail; replay.pml has the default.
 *
 *	NO_INCARNATION	the volume goes on whatever the incarnation
 *	NO_DRAIN	another incarnation goes live while old epochs are ending
 *	NO_SNAPSHOT	a flush covers what was acknowledged before it completed
 *	NO_STALE_FLUSH	a flush can succeed on an epoch of an older incarnation
 *	NO_FLUSH_ORDER	a flush's success can overtake another's failure
 *	NO_DIRTY_MARK	the record of an orderly stop outlives the next start
 */
#include "common.pml"

#ifndef PATHS
#define PATHS	2
#endif
#ifndef WRITES
#define WRITES	2
#endif
#ifndef FLUSHES
#define FLUSHES	1	/* at a time */
#endif
#ifndef FAULTS
#define FAULTS	2	/* stops, crashes and failed flushes */
#endif

mtype = { GRANTED, LIVE, ENDING, QUEUED, SENT, FLUSHED, OK, ERROR, DONE };

typedef Path {
	mtype state;		/* at the initiator: 0, GRANTED, LIVE or ENDING */
	bool up;		/* at the target */
	byte instance, incarnation
}

typedef Request {
	mtype state;
	byte via;		/* its path, from when it is sent */
	byte snapshot;		/* of a flush: count, when it was sent */
	byte promises		/* of a flush: acknowledged, when it was issued */
}

/* The initiator */
Path path[PATHS];
Request request[WRITES + FLUSHES];
byte count, covered;
byte known_instance, known_incarnation;
bool volume_failed;

/* The target, and its disk */
byte instance, incarnation, faults;
bool marked_clean;		/* in the state file */
bool unseen_failure;		/* the disk has failed a flush, whose bio has yet to end */
byte cached, durable;		/* sets of writes */

byte acknowledged;		/* a set of writes, for the checks alone */
bool flush_over_hole;

hidden byte others;

#define P		path[p]
#define R		request[r]
#define IS_FLUSH	(r >= WRITES)
#define AT(step)	(R.state == step && R.via == p)

/* A flush is answered only when those that the disk finished before it have ended. */
#ifdef NO_FLUSH_ORDER
#define IN_ORDER	true
#else
#define IN_ORDER	(!unseen_failure)
#endif

inline reset(n, to)
{
	request[n].state = to;
	request[n].via = 0;
	request[n].snapshot = 0
}

inline write_back()
{
	durable = durable | cached;
	cached = 0
}

/* What can happen to request r on path p */
proctype io(byte r, p)
{
end:	do
	:: d_step { !R.state ->		/* a flush is issued */
		R.state = QUEUED;
		R.promises = acknowledged
	}
	:: d_step { R.state == QUEUED && P.state == LIVE ->
		R.state = SENT;
		R.via = p;
		R.snapshot = (IS_FLUSH -> count : 0)
	}
	:: d_step { !IS_FLUSH && AT(SENT) && P.up ->
		cached = cached | BIT(r) & ~durable;
		R.state = OK
	}
	:: d_step { !IS_FLUSH && AT(OK) ->
		count++;
		acknowledged = acknowledged | BIT(r);
		reset(r, DONE)
	}
	:: d_step { IS_FLUSH && AT(SENT) && P.up ->
		write_back();
		R.state = FLUSHED
	}
	:: d_step { AT(FLUSHED) && P.up && IN_ORDER ->
#ifdef NO_STALE_FLUSH
		R.state = OK
#else
		R.state = (P.incarnation == incarnation -> OK : ERROR)
#endif
	}
	:: d_step { IS_FLUSH && (AT(OK) || AT(ERROR)) ->
		if
		:: R.state == OK ->
			forbid(flush_over_hole, (R.promises & ~durable) != 0);
			witness("a flush succeeds after a stop",
				R.promises && P.instance && !P.incarnation);
			witness("a flush succeeds in a new incarnation", R.promises && P.incarnation);
#ifdef NO_SNAPSHOT
			R.snapshot = count;
#endif
			covered = (R.snapshot > covered -> R.snapshot : covered)
		:: else
		fi;
		R.promises = 0;
		reset(r, 0)
	}
	od
}

proctype connection(byte p)
{
end:	do
	:: d_step { !P.state && !volume_failed ->
		P.state = GRANTED;
		P.up = true;
		P.instance = instance;
		P.incarnation = incarnation
	}
	:: d_step { P.state == GRANTED && !volume_failed ->
		others = 0;
		for (i : 0 .. PATHS - 1) {
#ifndef NO_DRAIN
			others = others + (path[i].state == ENDING);
#endif
			others = others + (path[i].state == LIVE)
		}
		/* If any epoch is live, it has the known instance and incarnation. */
		if
		:: P.instance == known_instance && P.incarnation == known_incarnation ->
			witness("two paths are live", others);
			P.state = LIVE
		:: else ->
			if
			:: others			/* it must wait */
#ifndef NO_INCARNATION
			:: !others && P.incarnation != known_incarnation && count > covered ->
				witness("the volume fails", true);
				volume_failed = true
#endif
			:: else ->
				witness("uncovered writes outlast a stop", count > covered);
				known_instance = P.instance;
				known_incarnation = P.incarnation;
				P.state = LIVE
			fi
		fi
	}
	:: d_step { P.state == LIVE -> P.state = ENDING }	/* answers still come in */
	:: d_step { P.state == GRANTED || P.state == ENDING ->
		for (i : 0 .. WRITES + FLUSHES - 1) {
			if
			:: request[i].via == p && request[i].state && request[i].state != DONE ->
				reset(i, QUEUED)
			:: else
			fi
		}
		P.state = 0;
		P.up = false;
		P.instance = 0;
		P.incarnation = 0
	}
	od
}

inline restart()
{
	faults++;
	for (i : 0 .. PATHS - 1) {
		path[i].up = false
	}
	cached = 0;
	unseen_failure = false;
	instance++;
	incarnation = incarnation + !marked_clean;
#ifndef NO_DIRTY_MARK
	marked_clean = false;	/* synced before any epoch is granted */
#endif
}

init
{
	byte r, p;

	atomic {
		for (r : 0 .. WRITES + FLUSHES - 1) {
			request[r].state = (IS_FLUSH -> 0 : QUEUED);
			for (p : 0 .. PATHS - 1) {
				run io(r, p)
			}
		}
		for (p : 0 .. PATHS - 1) {
			run connection(p)
		}
	}
end:	do
	:: d_step { faults < FAULTS -> restart() }		/* a crash */
	:: d_step { faults < FAULTS && !unseen_failure ->	/* an orderly stop */
		write_back();
		marked_clean = true;
		restart()
	}
	/* The flush may be anyone's: another host's, or that of an epoch that has ended. */
	:: d_step { faults < FAULTS && !unseen_failure ->
		faults++;
		cached = 0;
		unseen_failure = true
	}
	:: d_step { unseen_failure ->
		unseen_failure = false;
		incarnation++
	}
	od
}
