// SPDX-License-Identifier: GPL-2.0
/*
 * Requests that wait for a path, a fence or a replay. They keep their tags, and no
 * target can reach their pages, so they can be sent again or failed at any time.
 */
#include <linux/blk-mq.h>
#include <linux/list.h>
#include <linux/spinlock.h>

#include <rblk/fabric.h>

#include "fence.h"
#include "hctx.h"
#include "park.h"
#include "request.h"
#include "state.h"
#include "volume.h"
#include "watch.h"

enum rblk_verdict {
	RBLK_SEND,
	RBLK_KEEP,
	RBLK_FAIL,
};

static enum rblk_verdict rblk_judge(const struct rblk_volume *volume,
				    struct rblk_request *request)
{
	enum rblk_volume_state state = rblk_volume_state(volume);

	lockdep_assert_held(&volume->lock);

	if (state == RBLK_FAILED || state == RBLK_OFFLINE ||
	    rblk_overdue(volume, request->since))
		return RBLK_FAIL;
	if (state != RBLK_LIVE || request->fence ||
	    rblk_fences_bar(&volume->fences, blk_mq_rq_from_pdu(request)))
		return RBLK_KEEP;
	return RBLK_SEND;
}

/* Takes a request that cannot be sent now. Whatever lets it go brings a review. */
blk_status_t rblk_park(struct rblk_hctx *hctx, struct request *rq)
{
	struct rblk_request *request = blk_mq_rq_to_pdu(rq);
	struct rblk_volume *volume = hctx->volume;
	enum rblk_verdict verdict;

	request->fence = NULL;
	spin_lock(&volume->lock);
	verdict = rblk_judge(volume, request);
	if (verdict != RBLK_FAIL) {
		blk_mq_start_request(rq);
		list_add_tail(&request->entry, &volume->parked);
	}
	/* A bar has just been lifted, and that review may be over. */
	if (verdict == RBLK_SEND && hctx->open)
		rblk_watch_kick(volume);
	spin_unlock(&volume->lock);
	return verdict == RBLK_FAIL ? BLK_STS_IOERR : BLK_STS_OK;
}

/* Takes the @requests of a drained connection. The caller brings a review. */
void rblk_park_all(struct rblk_volume *volume, struct list_head *requests)
{
	lockdep_assert_held(&volume->lock);

	list_splice(requests, &volume->parked);
}

/* For a @fence that is done. The caller brings a review. */
void rblk_parked_unfence(struct rblk_volume *volume, const struct rblk_fence *fence)
{
	struct rblk_request *request;

	lockdep_assert_held(&volume->lock);

	list_for_each_entry(request, &volume->parked, entry)
		if (request->fence == fence)
			request->fence = NULL;
}

static void rblk_parked_sort(struct rblk_volume *volume, struct list_head *to_send,
			     struct list_head *to_fail)
{
	struct rblk_request *request, *next;

	spin_lock_bh(&volume->lock);
	list_for_each_entry_safe(request, next, &volume->parked, entry) {
		enum rblk_verdict verdict = rblk_judge(volume, request);

		if (verdict == RBLK_KEEP)
			continue;
		if (request->fence)
			rblk_fence_abandon(volume, request->fence);
		list_move_tail(&request->entry, verdict == RBLK_SEND ? to_send : to_fail);
	}
	spin_unlock_bh(&volume->lock);
}

void rblk_parked_review(struct rblk_volume *volume)
{
	struct rblk_request *request, *next;
	LIST_HEAD(to_send);
	LIST_HEAD(to_fail);

	rblk_parked_sort(volume, &to_send, &to_fail);
	list_for_each_entry_safe(request, next, &to_send, entry)
		blk_mq_requeue_request(blk_mq_rq_from_pdu(request), &next->entry == &to_send);
	list_for_each_entry_safe(request, next, &to_fail, entry)
		blk_mq_end_request(blk_mq_rq_from_pdu(request), BLK_STS_IOERR);
}

/* The age of the oldest, or 0. */
unsigned int rblk_parked_ms(struct rblk_volume *volume)
{
	const struct rblk_request *request;
	unsigned int ms = 0;

	spin_lock_bh(&volume->lock);
	list_for_each_entry(request, &volume->parked, entry)
		ms = max(ms, rblk_ms_since(request->since));
	spin_unlock_bh(&volume->lock);
	return ms;
}
