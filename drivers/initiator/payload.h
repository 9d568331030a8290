/* SPDX-License-Identifier: GPL-2.0 */
/* Copies between a request's pages and a message's payload. */
#ifndef RBLK_PAYLOAD_H
#define RBLK_PAYLOAD_H

#include <linux/blk-mq.h>

#include <compat/bvec.h>

/* To the payload for a write, and from it for a read. @vec lies within one page. */
static inline void rblk_copy_segment(const struct request *rq, struct bio_vec *vec, char *payload)
{
	if (req_op(rq) == REQ_OP_WRITE)
		memcpy_from_bvec(payload, vec);
	else
		memcpy_to_bvec(vec, payload);
}

static inline void rblk_copy_payload(struct request *rq, char *payload)
{
	struct bio_vec vec = bio_iovec(rq->bio);
	struct req_iterator iter;

	/* The commonest request, for which the walk would cost a quarter as much as the copy. */
	if (vec.bv_len == blk_rq_bytes(rq)) {
		rblk_copy_segment(rq, &vec, payload);
		return;
	}
	rq_for_each_segment(vec, rq, iter) {
		rblk_copy_segment(rq, &vec, payload);
		payload += vec.bv_len;
	}
}

#endif
