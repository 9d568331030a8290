/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_TAG_H
#define RBLK_TAG_H

#include <linux/types.h>

#include <common/wire.h>
#include <rblk/fabric.h>

#include "copy.h"

struct rblk_copy;
struct request;

/* Where a request's data goes. */
enum rblk_route {
	RBLK_NO_DATA,
	RBLK_IN_COMMAND,
	RBLK_IN_REPLY,
	RBLK_REGISTERED,
};

/* What a request awaits from its own send queue. */
enum rblk_rkey_work {
	RBLK_RKEY_IDLE,
	RBLK_RKEY_REGISTERING,
	RBLK_RKEY_INVALIDATING,
};

/*
 * A blk-mq tag on one queue. The submitter fills it in and then sets @rq; from
 * there it belongs to the completion handler, or after that to the teardown.
 */
struct rblk_tag {
	struct request *rq;
	unsigned long since;
	u64 sent_ns;
	enum rblk_route route;
	enum rblk_rkey_work rkey_work;
	bool cached;			/* a write that will need a flush */
	bool copied;			/* it has the volume's copy */
	bool answered;
	enum rblk_status status;
	__le32 checksum;		/* of a write's data, or what a read's should be */
	struct list_head entry;
	struct rblk_mr mr;
};

/* If it has the volume's @copy, and once its MR is unmapped. */
static inline void rblk_tag_drop_copy(struct rblk_tag *tag, struct rblk_copy *copy)
{
	if (likely(!tag->copied))
		return;
	tag->copied = false;
	rblk_copy_give_back(copy);
}

#endif
