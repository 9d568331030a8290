// SPDX-License-Identifier: GPL-2.0
/*
 * What an adapter can do, and how large a queue must be on it.
 *
 * The send queue cannot overflow, because it is sized for every message, MR and
 * rw that can be on the wire at once, and none of those is used again until a
 * completion has been polled that covers its work requests.
 */
#include "limits.h"
#include "stock.h"

#define RBLK_DRAIN_WRS		1
/* Where rdma_rw registers its side, it adds a LOCAL_INV and a REG_MR. */
#define RBLK_RW_MR_WRS		2
#define RBLK_RECV_SGES		2
/* Generous guesses at our bookkeeping and the adapter's rings and MRs. */
#define RBLK_MESSAGE_OVERHEAD	SZ_1K
#define RBLK_TAG_OVERHEAD	SZ_512
#define RBLK_RWS_OVERHEAD	SZ_128K
#define RBLK_QUEUE_OVERHEAD	SZ_32K

/* The largest request that can be mapped, and that one MR can cover. */
static u32 rblk_adapter_max_io(struct ib_device *device)
{
	u32 pages = clamp(device->attrs.max_fast_reg_page_list_len, 1U,
			  rblk_mr_pages(RBLK_MAX_IO));
	size_t length = (pages - 1) * RBLK_MR_PAGE;

	if (!ib_uses_virt_dma(device))
		length = min(length, dma_max_mapping_size(device->dma_device));
	return round_down(length, RBLK_CHUNK_SIZE);
}

bool rblk_adapter_usable(struct ib_device *device)
{
	const struct ib_device_attr *attrs = &device->attrs;

	return (attrs->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS) &&
	       rblk_adapter_max_io(device) >= RBLK_MIN_MAX_IO &&
	       attrs->max_send_sge >= RBLK_MIN_SEND_SGES &&
	       attrs->max_recv_sge >= RBLK_RECV_SGES;
}

static unsigned int rblk_max_send_sges(const struct ib_device *device)
{
	return min(device->attrs.max_send_sge, RBLK_MAX_SEND_SGES);
}

/* Each slot of the send queue has room for them all, so ask for no more. */
unsigned int rblk_send_sges(const struct rblk_queue *queue)
{
	unsigned int most = rblk_max_send_sges(queue->group->device);

	return queue->config.ops->moved ? most : min(most, queue->config.shape.max_entries + 1);
}

/* The most chunks that rdma_rw READs into without registering them. */
static unsigned int rblk_unregistered_chunks(const struct rblk_queue *queue)
{
	const struct ib_device *device = queue->group->device;

	if (rdma_protocol_iwarp(device, queue->cm_id->port_num))
		return 0;
	return device->attrs.max_sgl_rd ?: UINT_MAX;
}

/* The slots that the core adds to the send queue for each rw. */
static unsigned int rblk_rw_core_wrs(const struct rblk_queue *queue)
{
	return rblk_unregistered_chunks(queue) == UINT_MAX ? 1 : 1 + RBLK_RW_MR_WRS;
}

/* The work requests of the largest rw, whichever way it goes, beyond the core's. */
static unsigned int rblk_rw_extra_wrs(const struct rblk_queue *queue)
{
	const struct ib_device *device = queue->group->device;
	unsigned int chunks = DIV_ROUND_UP(queue->config.max_rw_length, RBLK_CHUNK_SIZE);
	unsigned int write_sges = rblk_max_send_sges(device);
	unsigned int read_sges = min_not_zero(write_sges, (unsigned int)device->attrs.max_sge_rd);
	unsigned int read_chunks = min(chunks, rblk_unregistered_chunks(queue));
	unsigned int writes = DIV_ROUND_UP(chunks, write_sges);
	unsigned int reads = DIV_ROUND_UP(read_chunks, read_sges);
	unsigned int core = rblk_rw_core_wrs(queue);

	return max3(writes, reads, core) - core;
}

/* What a queue's work requests and completions must fit in, beside its messages. */
static int rblk_adapter_room(const struct ib_device *device)
{
	return min(device->attrs.max_qp_wr, device->attrs.max_cqe / 2) -
	       (int)RBLK_MAX_MESSAGES - RBLK_DRAIN_WRS;
}

/* A tag may need an MR's work request, and on the other queue a receive. */
static unsigned int rblk_adapter_max_depth(const struct ib_device *device)
{
	return clamp(rblk_adapter_room(device), 1, RBLK_MAX_DEPTH);
}

unsigned int rblk_rws_on_wire(const struct rblk_queue *queue)
{
	/* With force_mr, the core registers where it otherwise would not. */
	unsigned int wrs = rblk_rw_extra_wrs(queue) + 1 + RBLK_RW_MR_WRS;
	int fit = rblk_adapter_room(queue->group->device) / (int)wrs;

	if (!queue->config.ops->moved)
		return 0;
	return clamp_t(int, fit, 1, min(queue->config.depth, RBLK_MAX_RWS_ON_WIRE));
}

/**
 * rblk_qp_group_limits() - the most that I/O queues can do on an adapter
 * @group: has an adapter
 *
 * Return: limits that the owner must keep its queues' configuration within.
 */
struct rblk_limits rblk_qp_group_limits(const struct rblk_qp_group *group)
{
	return (struct rblk_limits) {
		.queues		= RBLK_MAX_QUEUES,
		.depth		= rblk_adapter_max_depth(group->device),
		.max_io		= rblk_adapter_max_io(group->device),
		.max_inline	= RBLK_MAX_PAYLOAD,
		.max_payload	= RBLK_MAX_PAYLOAD,
	};
}
EXPORT_SYMBOL_GPL(rblk_qp_group_limits);

/**
 * rblk_queue_footprint() - estimate a queue's memory, before it is built
 * @config: as for rblk_queue_init()
 *
 * Return: bytes, without what it may borrow, and with a guess at the adapter's rings.
 */
size_t rblk_queue_footprint(const struct rblk_queue_config *config)
{
	size_t tail = roundup_pow_of_two(rblk_tail_size(config, config->send_size));

	return rblk_stocks_footprint(config) + RBLK_QUEUE_OVERHEAD +
	       rblk_send_ring_size(config->depth) * (tail + RBLK_MESSAGE_OVERHEAD) +
	       config->depth * RBLK_TAG_OVERHEAD + (config->ops->moved ? RBLK_RWS_OVERHEAD : 0);
}
EXPORT_SYMBOL_GPL(rblk_queue_footprint);

void rblk_queue_size(const struct rblk_queue *queue, struct ib_qp_cap *cap,
		     unsigned int *nr_cqes)
{
	const struct rblk_queue_config *config = &queue->config;
	unsigned int nr_rws = rblk_rws_on_wire(queue);

	cap->max_rdma_ctxs = nr_rws;
	cap->max_send_wr = rblk_send_ring_size(config->depth) + RBLK_DRAIN_WRS +
			   queue->stocks[RBLK_STOCK_MRS].size.nr_most +
			   nr_rws * rblk_rw_extra_wrs(queue);
	cap->max_recv_wr = queue->credits.max_window + 1 + RBLK_DRAIN_WRS;
	cap->max_send_sge = rblk_send_sges(queue);
	cap->max_recv_sge = RBLK_RECV_SGES;

	/* An error completes every work request, signalled or not. */
	*nr_cqes = cap->max_send_wr + cap->max_recv_wr + nr_rws * (1 + RBLK_RW_MR_WRS);
}
