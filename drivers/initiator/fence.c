// SPDX-License-Identifier: GPL-2.0
/*
 * Fences. A write that was outstanding when its connection ended may still be in
 * the target's disk. It is sent again only once the target has said that the
 * connection's last bio has ended. No timer stands in for that answer.
 */
#include <linux/blk-mq.h>
#include <linux/jiffies.h>
#include <linux/list.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include <common/convert.h>
#include <rblk/fabric.h>

#include "conn.h"
#include "control.h"
#include "fence.h"
#include "park.h"
#include "request.h"
#include "volume.h"

#define RBLK_FENCE_POLL_MIN_MS	10U
#define RBLK_FENCE_POLL_MAX_MS	500U
#define RBLK_FENCE_POLL_FRACTION 8

/*
 * A dead connection whose writes may yet land. That connection frees it if it had
 * none. Otherwise it is under the volume's lock, and freed once it is done.
 */
struct rblk_fence {
	struct list_head entry;
	__le64 epoch;
	unsigned long since;
	bool abandoned;			/* one of those writes has been failed */
};

struct rblk_fence *rblk_fence_alloc(void)
{
	return kzalloc(sizeof(struct rblk_fence), GFP_KERNEL);
}

void rblk_fence_free(struct rblk_fence *fence)
{
	kfree(fence);
}

void rblk_fences_init(struct rblk_fences *fences)
{
	INIT_LIST_HEAD(&fences->owed);
}

/* For a volume that is being freed, and so has no requests. The target fences it as a whole. */
void rblk_fences_destroy(struct rblk_fences *fences)
{
	struct rblk_fence *fence, *next;

	list_for_each_entry_safe(fence, next, &fences->owed, entry)
		rblk_fence_free(fence);
}

/* Ties the writes among a drained connection's @requests to its fence. A replay's need it too. */
void rblk_fence_owe(struct rblk_conn *conn, struct list_head *requests)
{
	struct rblk_fence *fence = conn->fence;
	struct rblk_request *request;
	bool owed = conn->volume->replay.conn == conn;

	lockdep_assert_held(&conn->volume->lock);

	list_for_each_entry(request, requests, entry) {
		if (!op_is_write(req_op(blk_mq_rq_from_pdu(request))))
			continue;
		request->fence = fence;
		owed = true;
	}
	if (!owed)
		return;

	conn->fence = NULL;
	fence->epoch = conn->attached.epoch;
	fence->since = jiffies;
	list_add(&fence->entry, &conn->volume->fences.owed);
}

/* For a write that is being failed. It may still land, so no later one can be let past it. */
void rblk_fence_abandon(struct rblk_volume *volume, struct rblk_fence *fence)
{
	lockdep_assert_held(&volume->lock);

	fence->abandoned = true;
	WRITE_ONCE(volume->fences.writes_barred, true);
}

/* Another path may have had the same answer first. */
static void rblk_fence_done(struct rblk_volume *volume, __le64 epoch)
{
	struct rblk_fence *fence, *next;
	bool barred = false;

	spin_lock_bh(&volume->lock);
	list_for_each_entry_safe(fence, next, &volume->fences.owed, entry) {
		if (fence->epoch != epoch) {
			barred |= fence->abandoned;
			continue;
		}
		rblk_parked_unfence(volume, fence);
		list_del(&fence->entry);
		rblk_fence_free(fence);
	}
	WRITE_ONCE(volume->fences.writes_barred, barred);
	spin_unlock_bh(&volume->lock);
	rblk_parked_review(volume);
}

/* Copies the fence at @position, newest first, if there is one. */
static bool rblk_fence_peek(struct rblk_volume *volume, unsigned int position,
			    struct rblk_fence *copy)
{
	const struct rblk_fence *fence;
	bool found = false;

	spin_lock_bh(&volume->lock);
	list_for_each_entry(fence, &volume->fences.owed, entry) {
		if (position--)
			continue;
		*copy = *fence;
		found = true;
		break;
	}
	spin_unlock_bh(&volume->lock);
	return found;
}

/* Asks for every fence that is owed. Returns the jiffies until the next time, or 0. */
unsigned long rblk_fence_ask(struct rblk_conn *conn)
{
	unsigned int unfinished = 0, youngest_ms = UINT_MAX;
	struct rblk_fence fence;

	while (rblk_fence_peek(conn->volume, unfinished, &fence)) {
		if (rblk_control_fence(&conn->control, fence.epoch,
				       rblk_conn_call_deadline(conn))) {
			rblk_fence_done(conn->volume, fence.epoch);
			continue;
		}
		if (rblk_qp_group_error(&conn->group))
			return 0;
		unfinished++;
		youngest_ms = min(youngest_ms, rblk_ms_since(fence.since));
	}
	if (!unfinished)
		return 0;
	return msecs_to_jiffies(clamp(youngest_ms / RBLK_FENCE_POLL_FRACTION,
				      RBLK_FENCE_POLL_MIN_MS, RBLK_FENCE_POLL_MAX_MS));
}
