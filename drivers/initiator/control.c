// SPDX-License-Identifier: GPL-2.0
/* The control queue: one call at a time, and one heartbeat beside it. */
#include "initiator.h"

static struct rblk_control *to_control(struct rblk_queue *fabric)
{
	return container_of(fabric, struct rblk_control, fabric);
}

static void rblk_control_received(struct rblk_queue *fabric,
				  const struct rblk_frame *frame)
{
	const struct rblk_wire_control *entry = frame->entries;
	struct rblk_control *control = to_control(fabric);
	u16 tag = le16_to_cpu(entry->tag);

	rblk_recv_put(fabric, frame->recv);

	spin_lock(&control->lock);
	if (tag >= RBLK_NR_CONTROL_TAGS || !control->awaited[tag] ||
	    control->awaited[tag] != le16_to_cpu(entry->op)) {
		rblk_qp_group_fail(fabric->group, -EPROTO,
				   "the target answered what was not asked");
	} else {
		control->awaited[tag] = 0;
		if (control->on_answer)
			control->on_answer(control, entry);
		if (tag == RBLK_TAG_CALL) {
			control->answer = *entry;
			rblk_qp_group_signal(fabric->group, &control->answered);
		}
	}
	spin_unlock(&control->lock);
}

static void rblk_control_sent(struct rblk_queue *fabric, struct rblk_send_ctx *ctx)
{
	struct rblk_control *control = to_control(fabric);

	spin_lock(&control->lock);
	rblk_send_retire(fabric, ctx);
	spin_unlock(&control->lock);
}

static const struct rblk_queue_ops rblk_control_ops = {
	.received	= rblk_control_received,
	.sent		= rblk_control_sent,
};

static int rblk_control_ask(struct rblk_control *control,
			    enum rblk_control_tag tag,
			    struct rblk_wire_control *entry, u32 padding)
{
	lockdep_assert_held(&control->lock);

	entry->tag = cpu_to_le16(tag);
	control->awaited[tag] = le16_to_cpu(entry->op);
	return rblk_qp_group_error(control->fabric.group) ?:
	       rblk_control_send(&control->fabric, entry, padding);
}

/*
 * Sends @entry and replaces it with the answer. Returns as rblk_qp_group_wait()
 * does; after -ETIME the caller must fail the QP group.
 */
int rblk_control_call(struct rblk_control *control, struct rblk_wire_control *entry,
		      u32 padding, unsigned long deadline)
{
	int err;

	spin_lock_bh(&control->lock);
	control->answered = false;
	err = rblk_control_ask(control, RBLK_TAG_CALL, entry, padding);
	spin_unlock_bh(&control->lock);

	if (!err)
		err = rblk_qp_group_wait(control->fabric.group, &control->answered, deadline);
	if (!err)
		*entry = control->answer;
	return err;
}

/* Returns false, and sends none, if the last one is still unanswered. */
bool rblk_control_ping(struct rblk_control *control)
{
	struct rblk_wire_control ping = { .op = cpu_to_le16(RBLK_CONTROL_PING) };
	bool answered;

	spin_lock_bh(&control->lock);
	answered = !control->awaited[RBLK_TAG_HEARTBEAT];
	if (answered)
		rblk_control_ask(control, RBLK_TAG_HEARTBEAT, &ping, 0);
	spin_unlock_bh(&control->lock);
	return answered;
}

void rblk_control_setup(struct rblk_control *control, struct rblk_qp_group *group,
			const struct rblk_path_ends *ends, const struct rblk_key *key)
{
	control->ends = ends;
	control->key = key;
	spin_lock_init(&control->lock);
	rblk_control_init(&control->fabric, group, &rblk_control_ops, IB_POLL_SOFTIRQ);
}
