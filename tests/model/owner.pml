/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One writer or many readers: once an attachment that excludes another has been
 * admitted, the other neither writes, reads nor resumes. And a writer that its
 * machine still has loses the export only because somebody asked for that: by a
 * takeover, by an eviction, or by a lease and another writer.
 *
 * Each "host" here makes one attachment, so its number stands for the uuid. They
 * run on a machine each, or all on one. There is no clock: any holder may seem
 * to have been silent for long enough.
 *
 *	NO_RECORD	ATTACH does not wait for the state file
 *	NO_REVOKE_WAIT	nor for the I/O of a writer that was revoked or detached
 *	NO_READER_WAIT	nor for a revoked reader's epochs to end
 *	NO_RESUME_CHECK	an identity that is not on record may resume
 *	NO_TOMBSTONE	a revoked identity is forgotten at once
 *	NO_LEASE_CHECK	a silent writer gives way though the export has no lease
 *	NO_WRITER_CHECK	or to a reader, once its lease is over
 *	NO_HOST_ID	the target takes every machine for the holder's
 *	NO_OWN_CHECK	a machine disowns an attachment that it still has
 *	NO_HINT		a machine that disowns one attachment disowns any; needs WRITERS=3
 */
#include "common.pml"

#ifndef WRITERS
#define WRITERS	2
#endif
#ifndef READERS
#define READERS	1
#endif
#ifndef CRASHES
#define CRASHES	1
#endif
#define HOSTS	(WRITERS + READERS)

bool lease, one_machine;	/* chosen at the start */

/* Sets of hosts. One bit stands for all of a host's epochs, or all its bios. */
byte attached;		/* it has had an OK, so from now on it sends RESUME */
byte straggling;	/* a fresh ATTACH is in flight on a connection that it gave up */
byte lost;		/* its machine no longer has it, after a crash or a forced detach */

byte holders;		/* the records, in memory */
byte revoked;		/* identities that lost theirs, in memory only */
byte live;		/* it has an epoch that the target has not ended */
byte on_disk;		/* it has a write that has not landed */
bool dirty;		/* holders has changed since the last save began */
bool saving;
byte snapshot, file;	/* what is being saved, and what is synced */
byte crashes;

byte admitted, ousted;	/* for the checks alone */
bool ousted_write, ousted_read, ousted_resume, unasked_loss;

#define ALL_WRITERS	(BIT(WRITERS) - 1)
#define ME		BIT(h)
#define IS_WRITER	(h < WRITERS)

#ifdef NO_RECORD
#define RECORDED	true
#else
#define RECORDED	(!dirty && !saving)
#endif

#if defined(NO_REVOKE_WAIT)
#define BUSY		(live & ~ALL_WRITERS)
#elif defined(NO_READER_WAIT)
#define BUSY		(live & ALL_WRITERS | on_disk)
#else
#define BUSY		(live | on_disk)
#endif

#ifdef NO_LEASE_CHECK
#define HAS_LEASE	true
#else
#define HAS_LEASE	lease
#endif

#ifdef NO_WRITER_CHECK
#define LEASE_APPLIES	HAS_LEASE
#else
#define LEASE_APPLIES	(HAS_LEASE && IS_WRITER)
#endif

#ifdef NO_HOST_ID
#define SAME_HOST_ID	true
#else
#define SAME_HOST_ID	one_machine
#endif

/* Those that this host's machine has */
#ifdef NO_OWN_CHECK
#define IN_USE		0
#else
#define IN_USE		(one_machine -> ~lost : ME)
#endif

#ifdef NO_HINT
#define DISOWNED	(abandoned -> HINT : 0)
#else
#define DISOWNED	(abandoned & HINT)
#endif

#define MAY_ASK		((~attached & ~lost | straggling) & ~holders & ~revoked & ME)
#define RIVAL_WRITER	(holders & rivals & ALL_WRITERS)
/* What HELD says of the holder's uuid, to a writer with the holder's host id */
#define HINT		(IS_WRITER && SAME_HOST_ID -> RIVAL_WRITER : 0)

/* Until this is true, the answer to ATTACH is TRY_AGAIN. */
#define ADMISSIBLE	(holders & ME && RECORDED && !(BUSY & rivals))

inline strike(hosts)
{
#ifndef NO_TOMBSTONE
	revoked = revoked | holders & hosts;
#endif
	holders = holders & ~hosts;
	dirty = true
}

inline enrol()
{
	strike(rivals);
	holders = holders | ME;
	straggling = straggling & ~ME
}

inline admit()
{
	live = live | ME;
	admitted = admitted | ME;
	ousted = ousted | admitted & rivals
}

proctype host(byte h)
{
	byte rivals = (IS_WRITER -> BIT(HOSTS) - 1 : ALL_WRITERS) & ~ME;
	byte abandoned;		/* the hint that its fresh ATTACH sends back */

end:	do
	:: d_step { MAY_ASK ->					/* a takeover */
		witness("a live writer is taken over", live & RIVAL_WRITER);
		enrol()
	}
	/* Any other fresh ATTACH. Silent readers always give way. */
	:: d_step { MAY_ASK && (!RIVAL_WRITER || LEASE_APPLIES || DISOWNED) ->
		forbid(unasked_loss, RIVAL_WRITER & ~lost && !(lease && IS_WRITER));
		witness("a writer's lease runs out", RIVAL_WRITER & ~lost);
		witness("a machine replaces what it has lost", RIVAL_WRITER && !lease);
		enrol()
	}
	:: d_step { MAY_ASK && HINT & ~IN_USE -> abandoned = HINT }	/* HELD */
	:: d_step { IS_WRITER && one_machine && attached & ~lost & ME -> lost = lost | ME }
	:: atomic { !(attached & ME) && ADMISSIBLE ->
		witness("a writer follows a reader", IS_WRITER && attached & ~ALL_WRITERS);
		admit();
		ousted = ousted & ~ME;		/* it has not used the disk yet */
		if
		:: attached = attached | ME
		:: attached = attached | ME;
			straggling = straggling | ME
		:: skip				/* the answer is lost */
		fi
	}
	:: d_step { attached & ~lost & ME && ADMISSIBLE ->	/* RESUME */
		forbid(ousted_resume, (ousted & ME) != 0);
		witness("a host resumes after a crash", crashes && !(live & ME));
		admit()
	}
#ifdef NO_RESUME_CHECK
	:: d_step { attached & ~holders & ~revoked & ME && !(holders & rivals) ->
		holders = holders | ME;
		dirty = true
	}
#endif
	:: d_step { attached & live & ME ->
		witness("a revoked holder goes on for a moment", !(holders & ME));
		if
		:: IS_WRITER -> on_disk = on_disk | ME
		:: else -> forbid(ousted_read, (ousted & ME) != 0)
		fi
	}
	:: d_step { on_disk & ME ->
		forbid(ousted_write, (ousted & ME) != 0);
		witness("the new owner writes", ousted & attached & ALL_WRITERS);
		on_disk = on_disk & ~ME
	}
	:: d_step { live & ME -> live = live & ~ME }
	:: d_step { holders & ME -> strike(ME) }		/* DETACH, or an eviction */
	/* The handshake's deadline has closed every connection older than the revocation. */
	:: d_step { revoked & ~straggling & ME -> revoked = revoked & ~ME }
	od
}

init
{
	byte h;

	atomic {
		select(lease : 0 .. 1);
		select(one_machine : 0 .. 1);
		for (h : 0 .. HOSTS - 1) {
			run host(h)
		}
	}
end:	do
	:: d_step { dirty && !saving ->
		snapshot = holders;
		dirty = false;
		saving = true
	}
	:: d_step { saving ->
		file = snapshot;
		snapshot = 0;
		saving = false
	}
	:: d_step { crashes < CRASHES ->
		crashes++;
		holders = file;
		revoked = 0;
		straggling = 0;
		live = 0;
		on_disk = 0;
		snapshot = 0;
		dirty = false;
		saving = false
	}
	od
}
