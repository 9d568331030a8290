/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tags as the credits, on one queue: a SEND always finds a receive, and the queue never
 * deadlocks. A message is the set of its entries' tags. It takes its receive as
 * it is sent, which is the worst case.
 *
 *	NO_TARGET_REPOST	the target answers first, and reposts later
 *	NO_INITIATOR_REPOST	the initiator reuses tags first, and reposts later
 *	NO_SHORT_BATCH		both ends wait to fill a message; fatal if DEPTH < ENTRIES
 */
#include "common.pml"

#ifndef DEPTH
#define DEPTH	4
#endif
#ifndef ENTRIES
#define ENTRIES	3	/* in one message, at most */
#endif
#ifndef SPARE
#define SPARE	1	/* receives beyond DEPTH, and so reposts that can be put off */
#endif

chan commands = [DEPTH] of { byte };
chan completions = [DEPTH] of { byte };

typedef End {
	byte posted = DEPTH + SPARE;
	byte put_off;		/* receives that it is done with, but has not reposted */
	byte batch, entries	/* the message that it is building */
}

End initiator, target;
byte free_tags = BIT(DEPTH) - 1;
byte sharing[DEPTH];		/* for a tag on the disk, all that hold its receive */
bool no_receive;

hidden byte message;

inline add(self, tag)
{
	self.batch = self.batch | BIT(tag);
	self.entries++
}

inline send(self, peer, channel)
{
	forbid(no_receive, peer.posted == 0);
	witness("a SEND takes the last receive", peer.posted == 1);
	witness("entries share a message", self.entries > 1);
	peer.posted--;
	channel!self.batch;
	self.batch = 0;
	self.entries = 0
}

inline repost(self)
{
	self.posted = self.posted + self.put_off;
	self.put_off = 0
}

inline done_with_receive(self, may_put_off)
{
	self.put_off++;
	if
	:: self.put_off > may_put_off -> repost(self)
	:: else
	fi
}

#ifdef NO_TARGET_REPOST
#define TARGET_SLACK	(SPARE + 1)
#else
#define TARGET_SLACK	SPARE
#endif

#ifdef NO_INITIATOR_REPOST
#define INITIATOR_SLACK	(SPARE + 1)
#else
#define INITIATOR_SLACK	SPARE
#endif

#ifdef NO_SHORT_BATCH
#define LEAST	ENTRIES
#else
#define LEAST	1
#endif

/* No loop has an end label, so a state in which none can move is an error. */
proctype command(byte t)
{
	do
	:: d_step { free_tags & BIT(t) && initiator.entries < ENTRIES ->
		free_tags = free_tags & ~BIT(t);
		add(initiator, t)
	}
	:: d_step { sharing[t] && target.entries < ENTRIES ->	/* the disk completes it */
		if
		:: sharing[t] == BIT(t) -> done_with_receive(target, TARGET_SLACK)
		:: else
		fi;
		sharing[t] = 0;
		for (i : 0 .. DEPTH - 1) {
			sharing[i] = sharing[i] & ~BIT(t)
		}
		add(target, t)
	}
	od
}

init
{
	byte t;

	atomic {
		for (t : 0 .. DEPTH - 1) {
			run command(t)
		}
	}
	do
	:: d_step { initiator.entries >= LEAST -> send(initiator, target, commands) }
	:: d_step { commands?message ->
		for (i : 0 .. DEPTH - 1) {
			sharing[i] = (message & BIT(i) -> message : sharing[i])
		}
		skip
	}
	:: d_step { target.entries >= LEAST -> send(target, initiator, completions) }
	:: d_step { completions?message ->
		done_with_receive(initiator, INITIATOR_SLACK);
		free_tags = free_tags | message
	}
	od
}
