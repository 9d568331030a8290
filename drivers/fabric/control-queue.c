// SPDX-License-Identifier: GPL-2.0
/* The control queue, whose shape is fixed and the same at both ends. */
#include <rblk/fabric.h>

/**
 * rblk_control_init() - rblk_queue_init() for a control queue
 * @queue: zeroed
 * @group: must outlive the queue
 * @ops: likewise; each message has one &struct rblk_wire_control
 * @poll_context: where @ops run
 */
void rblk_control_init(struct rblk_queue *queue, struct rblk_qp_group *group,
		       const struct rblk_queue_ops *ops,
		       enum ib_poll_context poll_context)
{
	const struct rblk_queue_config config = {
		.ops		= ops,
		.poll_context	= poll_context,
		.depth		= RBLK_CONTROL_DEPTH,
		.send_size	= sizeof(struct rblk_wire_control),
		.shape		= { sizeof(struct rblk_wire_control), 1, RBLK_CONTROL_PAYLOAD },
		.ack_timeout	= RBLK_CONTROL_ACK_TIMEOUT,
	};

	rblk_queue_init(queue, group, &config);
}
EXPORT_SYMBOL_GPL(rblk_control_init);

/**
 * rblk_control_send() - send one control entry at once
 * @queue: a connected control queue
 * @entry: copied
 * @padding: bytes of zeroes to send as payload, at most RBLK_CONTROL_PAYLOAD
 *
 * So little is ever outstanding that finding no room means that the peer is not
 * acknowledging. That fails the QP group.
 *
 * Context: Under the queue's lock, or wherever else the owner keeps its sends apart.
 * Return: 0, or the error that has failed the QP group.
 */
int rblk_control_send(struct rblk_queue *queue,
		      const struct rblk_wire_control *entry, u32 padding)
{
	struct rblk_send_buf *send_buf = padding ? rblk_send_buf_get(queue, padding) : NULL;

	if ((padding && !send_buf) || !rblk_send_prepare(queue, padding))
		return rblk_qp_group_fail(queue->group, -ENOBUFS,
					  "the peer does not acknowledge control messages");
	if (send_buf) {
		memset(send_buf->data, 0, padding);
		rblk_send_add_buf(queue, send_buf);
	}
	memcpy(rblk_send_entry(queue), entry, sizeof(*entry));
	rblk_send_flush(queue);
	return rblk_qp_group_error(queue->group);
}
EXPORT_SYMBOL_GPL(rblk_control_send);
