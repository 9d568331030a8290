/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counted credits, on one queue: a SEND always finds a receive, and the queue goes on
 * even if neither end can ever borrow. A message has one entry at most, and takes its
 * receive as it is sent; both are the worst case. Any command may keep its receive
 * while it is on the disk.
 *
 *	NO_NOTE		credits travel only in messages that spend one
 *	NO_SPARE	no receive is kept for a note
 *	NO_NOTE_REPOST	a note's receive is treated like any other
 *	NO_NOTE_RULE	a note may be sent while the peer still has credit
 */
#include "common.pml"

#ifndef DEPTH
#define DEPTH	2
#endif
#ifndef FIRST
#define FIRST	1	/* the protocol has 2, which takes ten times as long */
#endif
#ifndef WINDOW
#define WINDOW	(FIRST + 1)	/* at most */
#endif

#define INITIATOR	0
#define TARGET		1

#ifdef NO_SPARE
#define SPARE	0
#else
#define SPARE	1
#endif

typedef End {
	byte waiting;			/* entries that it has to send */
	byte held = FIRST, recalled;
	byte promised = FIRST;
	byte posted = FIRST + SPARE;	/* as it counts them */
	byte untaken = FIRST + SPARE;	/* as the adapter does */
	byte window = FIRST;
	byte free;			/* in its stock */
	bool recalling
}

End end[2];
/* To each end: has an entry, credits, recall, is a note, ran out */
chan wire[2] = [WINDOW + 2] of { bool, byte, byte, bool, bool };
byte keeping, not_keeping;		/* commands on the disk */
bool no_receive, stuck, breach;

hidden byte entry, credits, recall, note, ran_out;

#define ME		end[e]
#define PEER		end[1 - e]
#define UNGRANTED(x)	(end[x].posted - SPARE - end[x].promised)
#define LACKS(x)	(end[x].posted < end[x].window + SPARE)

#if defined(NO_NOTE)
#define NOTE_DUE(x)	false
#elif defined(NO_NOTE_RULE)
#define NOTE_DUE(x)	(UNGRANTED(x) > 0)
#else
#define NOTE_DUE(x)	(UNGRANTED(x) > 0 && end[x].promised == 0)
#endif

/* What is sure to happen. Borrowing and the clock are not. */
#define CAN_MOVE(x)	(len(wire[x]) || (end[x].waiting && end[x].held) || NOTE_DUE(x) || \
			 (end[x].free && LACKS(x)))

inline post()
{
	ME.posted++;
	ME.untaken++
}

inline send(has_entry, is_note)
{
	forbid(no_receive, PEER.untaken == 0);
	witness("a SEND takes the last receive", PEER.untaken == 1);
	PEER.untaken--;
	credits = UNGRANTED(e);
	ME.promised = ME.promised + credits;
	recall = 0;
	if
	:: !is_note ->
		ME.held--;
		ME.recalled = (ME.recalled -> ME.recalled - 1 : 0);
		recall = (ME.recalling && ME.promised > ME.window -> ME.promised - ME.window : 0);
		ME.recalling = false
	:: else
	fi;
	wire[1 - e]!has_entry, credits, recall, is_note, (has_entry && ME.held == 0)
}

inline take_note()
{
	witness("a note arrives", true);
#ifndef NO_NOTE_RULE
	forbid(breach, ME.held > 0);
#endif
#ifdef NO_NOTE_REPOST
	ME.free++
#else
	post()
#endif
}

inline take_counted(keep)
{
	forbid(breach, ME.promised == 0);
	ME.promised--;
	if
	:: ran_out -> ME.window = (2 * ME.window < WINDOW -> 2 * ME.window : WINDOW)
	:: else
	fi;
	witness("a recall is obeyed", !entry && ME.posted >= ME.window + SPARE);
	if
	:: entry && e == TARGET && keep -> keeping++
	:: entry && e == TARGET && !keep -> not_keeping++; ME.free++
	:: entry && e == INITIATOR -> ME.waiting++; ME.free++
	:: else -> ME.free++
	fi;
	witness("the disk has all the credits", keeping >= FIRST && ME.posted == SPARE)
}

inline receive(keep)
{
	wire[e]?entry, credits, recall, note, ran_out;
	ME.posted--;
	if
	:: note -> take_note()
	:: else -> take_counted(keep)
	fi;
	ME.held = ME.held + credits;
	if
	:: recall -> ME.recalled = (recall < ME.held -> recall : ME.held)
	:: else
	fi
}

#define OWNED	(ME.posted + ME.free + (e == TARGET -> keeping : 0))

proctype one_end(byte e)
{
	do
	:: d_step { ME.waiting && ME.held -> ME.waiting--; send(true, false) }
	:: d_step { NOTE_DUE(e) -> send(false, true) }
	:: d_step { (ME.recalled || ME.recalling) && ME.held && !NOTE_DUE(e) -> send(false, false) }
	:: d_step { len(wire[e]) -> receive(false) }
	:: d_step { len(wire[e]) && e == TARGET -> receive(true) }
	:: d_step { ME.free && LACKS(e) -> ME.free--; post() }
	:: d_step { !ME.free && LACKS(e) -> ME.free++ }			/* borrows */
	:: d_step { ME.free && OWNED > FIRST + SPARE -> ME.free-- }	/* repays */
	:: d_step { ME.window > FIRST || ME.posted > FIRST + SPARE ->	/* decays */
		ME.window = FIRST;
		ME.recalling = ME.posted > FIRST + SPARE
	}
	od
}

init
{
	atomic {
		end[INITIATOR].waiting = DEPTH;
		run one_end(INITIATOR);
		run one_end(TARGET)
	}
	do
	:: d_step { keeping -> keeping--; end[TARGET].free++; end[TARGET].waiting++ }
	:: d_step { not_keeping -> not_keeping--; end[TARGET].waiting++ }
	:: d_step { !keeping && !not_keeping && !CAN_MOVE(INITIATOR) && !CAN_MOVE(TARGET) ->
		forbid(stuck, true)
	}
	od
}
