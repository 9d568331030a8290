// SPDX-License-Identifier: GPL-2.0
/*
 * An epoch's queues, from connection to teardown. There is one way down:
 * whoever wants the epoch ended, or finds it broken, fails its domain.
 */
#include "initiator.h"

static void rblk_epoch_failed(struct rblk_domain *domain)
{
	rblk_path_kick(container_of(domain, struct rblk_epoch, domain)->path);
}

/* In case it is the volume's reserve. */
static void rblk_epoch_losing_adapter(struct rblk_domain *domain)
{
	struct rblk_epoch *epoch = container_of(domain, struct rblk_epoch, domain);

	queue_work(rblk_path_wq, &epoch->volume->reserve_work);
}

struct rblk_epoch *rblk_epoch_alloc(struct rblk_path *path)
{
	struct rblk_epoch *epoch = kzalloc(sizeof(*epoch), GFP_KERNEL);

	if (!epoch)
		return NULL;
	epoch->fence = kzalloc(sizeof(*epoch->fence), GFP_KERNEL);
	if (!epoch->fence) {
		kfree(epoch);
		return NULL;
	}
	epoch->path = path;
	epoch->volume = path->volume;
	rblk_domain_init(&epoch->domain, rblk_epoch_failed);
	epoch->domain.on_removal = rblk_epoch_losing_adapter;
	epoch->domain.tos = path->volume->spec.tos;
	rblk_control_setup(&epoch->control, &epoch->domain, &path->ends, path->volume->key);
	epoch->control.fabric.config.stash = &path->stash;
	rblk_heartbeat_init(epoch);
	return epoch;
}

static struct rblk_io_queue *rblk_io_queue_alloc(struct rblk_epoch *epoch,
						 unsigned int index)
{
	/* Spread over all volumes' queues. */
	static atomic_t next_vector;
	const struct rblk_limits *limits = &epoch->limits;
	bool polled = index >= rblk_interrupt_queues(epoch->volume, limits->queues);
	const struct rblk_queue_config config = {
		.ops		= &rblk_io_ops,
		.poll_context	= polled ? IB_POLL_DIRECT : IB_POLL_SOFTIRQ,
		.vector		= polled ? 0 : atomic_fetch_inc(&next_vector),
		.depth		= limits->depth,
		.send_size	= sizeof(struct rblk_wire_command),
		.shape		= { sizeof(struct rblk_wire_completion), RBLK_MAX_ENTRIES,
				    limits->max_payload },
		.checksum	= epoch->volume->spec.checksum,
		.ack_timeout	= RBLK_IO_ACK_TIMEOUT,
		.span_room	= limits->depth * RBLK_SPAN_ROOM_PER_TAG,
		.nr_regions	= limits->depth,
		.stash		= &epoch->stash,
	};
	struct rblk_io_queue *queue;

	queue = kvzalloc_node(struct_size(queue, tags, limits->depth),
			      GFP_KERNEL, rblk_domain_node(&epoch->domain));
	if (!queue)
		return NULL;
	INIT_LIST_HEAD(&queue->finished);
	queue->lane = &epoch->volume->lanes[index];
	queue->stats = queue->lane->stats[epoch->path->slot];
	queue->has_cache = rblk_disk_flag(&epoch->grant.disk, RBLK_DISK_WRITE_CACHE);
	queue->marks_unstable = config.checksum && rblk_epoch_has(epoch, RBLK_FEATURE_UNSTABLE);
	rblk_queue_init(&queue->fabric, &epoch->domain, &config);
	return queue;
}

static int rblk_io_queue_connect(struct rblk_epoch *epoch, unsigned int index,
				 unsigned long deadline)
{
	struct sockaddr_storage source =
		epoch->control.fabric.cm_id->route.addr.src_addr;
	struct rblk_io_queue *queue = rblk_io_queue_alloc(epoch, index);
	struct rblk_wire_connect request = {
		.kind	= cpu_to_le16(RBLK_QUEUE_IO),
		.index	= cpu_to_le16(index),
		.epoch	= epoch->grant.epoch,
	};
	unsigned int i;

	if (!queue)
		return rblk_domain_fail(&epoch->domain, -ENOMEM, "out of memory");
	epoch->queues[epoch->nr_queues++] = queue;

	for (i = 0; i < epoch->limits.depth; i++) {
		struct rblk_region *region = &queue->tags[i].region;
		int err;

		region->hold.release = rblk_io_key_work_done;
		err = rblk_region_create(&queue->fabric, region, epoch->limits.max_io);
		if (err)
			return rblk_domain_fail(&epoch->domain, err,
						"%s has too few memory regions; lower queues= or depth=",
						dev_name(&epoch->domain.device->dev));
	}

	/* From the control queue's address, so as to stay on its adapter. */
	rblk_address_set_port(&source, 0);
	rblk_queue_proof(epoch->volume->key, &epoch->control.greeting, request.index,
			 epoch->grant.proof, request.proof);
	return rblk_queue_connect(&queue->fabric, &source, &epoch->path->ends.target,
				  &request, deadline);
}

int rblk_epoch_connect_io(struct rblk_epoch *epoch, unsigned long deadline)
{
	unsigned long before = current->flags & PF_MEMALLOC;
	unsigned int i;
	int err = 0;

	rblk_reserve_take(epoch);
	for (i = 0; i < epoch->limits.queues && !err; i++) {
		/* A whole queue is too much to take from the kernel's reserve. */
		if (!rblk_reserve_make_way(epoch))
			current_restore_flags(0, PF_MEMALLOC);
		err = rblk_io_queue_connect(epoch, i, deadline);
		/* When all hosts return at once, to start again would only add work. */
		if (rblk_volume_admitted(epoch->volume))
			deadline = rblk_volume_deadline(epoch->volume);
	}
	current_restore_flags(before, PF_MEMALLOC);
	return err;
}

/* Gives the export back, for all paths, and fails the epoch. */
void rblk_epoch_take_leave(struct rblk_epoch *epoch)
{
	struct rblk_wire_control detach = { .op = cpu_to_le16(RBLK_CONTROL_DETACH) };

	/* The target answers by disconnecting. */
	rblk_control_call(&epoch->control, &detach, 0, jiffies + RBLK_DETACH_PATIENCE);
	rblk_domain_fail(&epoch->domain, -ESHUTDOWN, "detached");
}

/* Lists a failed epoch's requests, once the target cannot reach their pages. */
void rblk_epoch_drain(struct rblk_epoch *epoch, struct list_head *requests)
{
	unsigned int i;

	rblk_lanes_leave(epoch);
	cancel_delayed_work_sync(&epoch->heartbeat.work);
	rblk_queue_stop(&epoch->control.fabric);
	for (i = 0; i < epoch->nr_queues; i++)
		rblk_queue_stop(&epoch->queues[i]->fabric);
	for (i = 0; i < epoch->nr_queues; i++)
		rblk_io_take_back(epoch->queues[i], requests);
}

/* After rblk_epoch_drain(). From here on it needs nothing of its path. */
void rblk_epoch_end_control(struct rblk_epoch *epoch)
{
	/* It may be bound to another adapter, whose removal we would not hear of. */
	if (epoch->nr_queues && !epoch->queues[epoch->nr_queues - 1]->fabric.qp)
		rblk_queue_close(&epoch->queues[epoch->nr_queues - 1]->fabric);
	rblk_queue_close(&epoch->control.fabric);
	rblk_queue_free(&epoch->control.fabric);
}

/* For a drained epoch that is to be kept: in place of those that had to be destroyed. */
void rblk_epoch_renew_regions(struct rblk_epoch *epoch)
{
	unsigned int i, tag;

	for (i = 0; i < epoch->nr_queues && !epoch->closed; i++) {
		struct rblk_io_queue *queue = epoch->queues[i];

		for (tag = 0; tag < epoch->limits.depth; tag++)
			if (!queue->tags[tag].region.wr.mr &&
			    rblk_region_create(&queue->fabric, &queue->tags[tag].region,
					       epoch->limits.max_io))
				return;
	}
}

static void rblk_io_queue_close(struct rblk_io_queue *queue)
{
	unsigned int i;

	for (i = 0; i < queue->fabric.config.depth; i++)
		rblk_region_destroy(&queue->fabric, &queue->tags[i].region);
	rblk_queue_close(&queue->fabric);
}

/* Ends one of a drained epoch's I/O queues, if it has any. @stash, if any, gets its buffers. */
void rblk_epoch_drop_queue(struct rblk_epoch *epoch, struct rblk_stash *stash)
{
	struct rblk_io_queue *queue;

	if (!epoch->nr_queues)
		return;
	queue = epoch->queues[--epoch->nr_queues];
	if (!epoch->closed)
		rblk_io_queue_close(queue);
	queue->fabric.config.stash = stash;
	rblk_queue_free(&queue->fabric);
	kvfree(queue);
}

/* Lets go of the adapter, once it is drained and its control queue has gone. */
void rblk_epoch_close(struct rblk_epoch *epoch)
{
	unsigned int i;

	if (epoch->closed)
		return;
	epoch->closed = true;
	for (i = 0; i < epoch->nr_queues; i++)
		rblk_io_queue_close(epoch->queues[i]);
	rblk_domain_release(&epoch->domain);
}

/* With its reserve. It may be NULL, or never have connected. */
void rblk_epoch_free(struct rblk_epoch *epoch)
{
	while (epoch) {
		struct rblk_epoch *next = epoch->reserve;

		rblk_epoch_close(epoch);
		while (epoch->nr_queues)
			rblk_epoch_drop_queue(epoch, NULL);
		rblk_stash_empty(&epoch->stash);
		kfree(epoch->fence);
		kfree_sensitive(epoch);
		epoch = next;
	}
}
