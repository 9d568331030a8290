/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies between a request's pages and a message's payload. Whole pages go by
 * copy_page(), since memcpy() uses fast strings only on CPUs that are good at short ones.
 */
#ifndef RBLK_PAYLOAD_H
#define RBLK_PAYLOAD_H

#include <linux/blk-mq.h>
#include <linux/highmem.h>

static inline void rblk_copy_segment(void *to, void *from, unsigned int length)
{
	if (length == PAGE_SIZE && PAGE_ALIGNED(to) && PAGE_ALIGNED(from))
		copy_page(to, from);
	else
		memcpy(to, from, length);
}

/* To the payload for a write, and from it for a read. */
static inline void rblk_copy_payload(struct request *rq, void *payload)
{
	bool write = req_op(rq) == REQ_OP_WRITE;
	struct req_iterator iter;
	struct bio_vec vec;

	rq_for_each_segment(vec, rq, iter) {
		void *data = bvec_kmap_local(&vec);

		if (write) {
			rblk_copy_segment(payload, data, vec.bv_len);
		} else {
			rblk_copy_segment(data, payload, vec.bv_len);
			flush_dcache_page(vec.bv_page);
		}
		kunmap_local(data);
		payload += vec.bv_len;
	}
}

#endif
