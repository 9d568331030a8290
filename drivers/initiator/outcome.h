/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_OUTCOME_H
#define RBLK_OUTCOME_H

/* What the end of a connection means for its path and its volume. */
enum rblk_outcome {
	RBLK_OUTCOME_OTHER,
	RBLK_OUTCOME_UNREACHABLE,	/* there is no adapter, route or listener, or no answer */
	RBLK_OUTCOME_SHORTAGE,		/* of memory, at either end */
	RBLK_OUTCOME_DAMAGED,		/* a message failed its checksum */
	RBLK_OUTCOME_FORGED,		/* a message or its data failed authentication */
	RBLK_OUTCOME_NOT_YET,		/* a holder may yet go, or earlier I/O has yet to end */
	RBLK_OUTCOME_RECORDING,		/* the target is still writing its state file */
	RBLK_OUTCOME_HELD,		/* by another attachment, and waiting will not help */
	RBLK_OUTCOME_REVOKED,		/* this attachment is over, for good */
};

/*
 * A QP group keeps the errno of its first failure, which users see. The fabric, conn.c
 * and the handshake choose it, and only this gives it a meaning.
 */
static inline enum rblk_outcome rblk_outcome(int err)
{
	switch (err) {
	case -ENODEV:
	case -ENETUNREACH:
	case -EHOSTUNREACH:
	case -ETIMEDOUT:
	case -ECONNREFUSED:
		return RBLK_OUTCOME_UNREACHABLE;
	case -ENOMEM:
	case -ENOBUFS:
		return RBLK_OUTCOME_SHORTAGE;
	case -EBADMSG:
		return RBLK_OUTCOME_DAMAGED;
	case -EILSEQ:
		return RBLK_OUTCOME_FORGED;
	case -EAGAIN:
		return RBLK_OUTCOME_NOT_YET;
	case -EINPROGRESS:
		return RBLK_OUTCOME_RECORDING;
	case -EBUSY:
		return RBLK_OUTCOME_HELD;
	case -EKEYREVOKED:
		return RBLK_OUTCOME_REVOKED;
	default:
		return RBLK_OUTCOME_OTHER;
	}
}

#endif
