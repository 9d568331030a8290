// SPDX-License-Identifier: GPL-2.0
/*
 * A host's connection, from its first request to its teardown. There is one
 * way down: whoever wants the epoch ended, or finds it broken, fails its
 * domain.
 */
#include <crypto/algapi.h>
#include <linux/pagemap.h>
#include <linux/random.h>
#include <linux/sched/mm.h>

#include "target.h"

/* Time enough for a revoked host's next heartbeat to be told so. */
#define RBLKT_DISMISSAL_MS	1500U
#define RBLKT_TICKS_PER_SILENCE	10
#define RBLKT_HOST_HANDSHAKES	64

/* Counted apart, so that strangers cannot crowd out hosts that are allowed. */
static const unsigned int rblkt_max_handshakes[] = {
	[RBLKT_STRANGER]	= 16,
	[RBLKT_EXPECTED]	= 256,
};

/* Those that can still take a queue, under rblkt_lock. */
static LIST_HEAD(rblkt_epochs);

static void rblkt_epoch_free(struct rblkt_epoch *epoch)
{
	rblkt_memory_uncharge(epoch->control_charge);
	rblk_key_put(epoch->key);
	kfree_sensitive(epoch);
}

void rblkt_count_damage(struct rblkt_epoch *epoch)
{
	atomic64_inc(&epoch->attachment->checksum_errors);
	pr_warn_ratelimited("%s: a checksum from %pISc did not match\n",
			    rblkt_export_name(epoch->attachment->export), &epoch->peer);
}

static void rblkt_epoch_drain_work(struct work_struct *work)
{
	struct rblkt_epoch *epoch = container_of(work, struct rblkt_epoch, drain_work);
	unsigned int i;

	for (i = 0; i < RBLK_MAX_QUEUES; i++)
		if (epoch->queues[i])
			rblkt_queue_destroy(epoch->queues[i]);
	/* A read on this host may have raced with one of its writes. */
	if (READ_ONCE(epoch->attachment->leaving) && !epoch->attachment->read_only)
		invalidate_inode_pages2(rblk_bdev_mapping(epoch->attachment->export->disk.bdev));
	rblkt_take_lock();
	rblkt_attachment_remove_epoch(epoch);
	rblkt_drop_lock();
	rblkt_epoch_free(epoch);
}

static void rblkt_epoch_end_work(struct work_struct *work)
{
	struct rblkt_epoch *epoch = container_of(work, struct rblkt_epoch, end_work);
	unsigned int noio = memalloc_noio_save();
	unsigned int i;

	/* After this, neither a queue nor an attachment can be added. */
	rblkt_take_lock();
	list_del(&epoch->entry);
	if (epoch->attachment && epoch->domain.error == -EBADMSG)
		rblkt_count_damage(epoch);
	if (epoch->attachment)
		rblkt_attachment_lose_epoch(epoch);
	else if (epoch->domain.error != -ECONNRESET)
		pr_notice_ratelimited("dropped %pISc: %s\n", &epoch->peer,
				      epoch->domain.reason.text);
	rblkt_drop_lock();

	rblk_queue_stop(&epoch->control);
	cancel_delayed_work_sync(&epoch->watchdog);
	for (i = 0; i < RBLK_MAX_QUEUES; i++)
		if (epoch->queues[i])
			rblkt_queue_close(epoch->queues[i]);
	rblk_queue_close(&epoch->control);
	rblk_queue_free(&epoch->control);
	rblk_domain_release(&epoch->domain);

	/* Without an attachment it has no I/O queue. */
	if (epoch->attachment)
		queue_work(epoch->attachment->export->drain_wq, &epoch->drain_work);
	else
		rblkt_epoch_free(epoch);
	memalloc_noio_restore(noio);
}

static void rblkt_epoch_failed(struct rblk_domain *domain)
{
	struct rblkt_epoch *epoch = container_of(domain, struct rblkt_epoch, domain);

	queue_work(rblkt_end_wq, &epoch->end_work);
}

static void rblkt_schedule_tick(struct rblkt_epoch *epoch)
{
	mod_delayed_work(rblkt_io_wq, &epoch->watchdog,
			 msecs_to_jiffies(READ_ONCE(epoch->silence_ms) /
					  RBLKT_TICKS_PER_SILENCE));
}

/* Counts ticks, not time, so a pause of this host is not taken for silence. */
static void rblkt_watchdog(struct work_struct *work)
{
	struct rblkt_epoch *epoch =
		container_of(work, struct rblkt_epoch, watchdog.work);

	if (atomic_inc_return(&epoch->silent_ticks) <= RBLKT_TICKS_PER_SILENCE)
		rblkt_schedule_tick(epoch);
	else
		rblk_domain_fail(&epoch->domain, -ETIMEDOUT, "%s for %u ms",
				 READ_ONCE(epoch->admitted) ? "silent" :
				 "stuck in the handshake",
				 READ_ONCE(epoch->silence_ms));
}

/* Ends the epoch after @silence_ms without a reset of silent_ticks. */
void rblkt_epoch_watch(struct rblkt_epoch *epoch, unsigned int silence_ms)
{
	WRITE_ONCE(epoch->silence_ms, silence_ms);
	atomic_set(&epoch->silent_ticks, 0);
	rblkt_schedule_tick(epoch);
}

/* Ends the epoch of a revoked attachment, if its host does not do so first. */
void rblkt_epoch_dismiss(struct rblkt_epoch *epoch)
{
	lockdep_assert_held(&rblkt_lock);

	/* Or end_work may have cancelled the watchdog for good. */
	if (!rblk_domain_error(&epoch->domain))
		rblkt_epoch_watch(epoch, min(epoch->silence_ms, RBLKT_DISMISSAL_MS));
}

static bool rblkt_room_for_handshake(enum rblkt_welcome welcome,
				     const struct sockaddr_storage *peer)
{
	unsigned int alike = 0, same_host = 0;
	const struct rblkt_epoch *epoch;

	list_for_each_entry(epoch, &rblkt_epochs, entry) {
		if (epoch->admitted)
			continue;
		alike += epoch->welcome == welcome;
		same_host += rblkt_same_host(&epoch->peer, peer);
	}
	return alike < rblkt_max_handshakes[welcome] && same_host < RBLKT_HOST_HANDSHAKES;
}

static enum rblk_reject_reason rblkt_no_room(const struct sockaddr_storage *peer, const char *why)
{
	pr_notice_ratelimited("rejected %pISc: %s\n", peer, why);
	return RBLK_REJECT_NO_RESOURCES;
}

static enum rblk_reject_reason
rblkt_accept_control(const struct rblk_connect_request *request)
{
	const struct rdma_addr *addresses = &request->cm_id->route.addr;
	enum rblkt_welcome welcome;
	struct rblkt_epoch *epoch;

	welcome = rblkt_exports_welcome(&addresses->src_addr, &addresses->dst_addr);
	if (welcome == RBLKT_NOT_LISTENING)
		return RBLK_REJECT_NOT_LISTENING;
	if (!rblkt_room_for_handshake(welcome, &addresses->dst_addr))
		return rblkt_no_room(&addresses->dst_addr, "too many handshakes are under way");
	epoch = kzalloc(sizeof(*epoch), GFP_KERNEL);
	if (!epoch)
		return rblkt_no_room(&addresses->dst_addr, "out of memory");

	epoch->welcome = welcome;
	epoch->local = addresses->src_addr;
	epoch->peer = addresses->dst_addr;
	get_random_bytes(&epoch->id, sizeof(epoch->id));
	get_random_bytes(epoch->proof, sizeof(epoch->proof));
	INIT_WORK(&epoch->end_work, rblkt_epoch_end_work);
	INIT_WORK(&epoch->drain_work, rblkt_epoch_drain_work);
	INIT_DELAYED_WORK(&epoch->watchdog, rblkt_watchdog);
	rblk_domain_init(&epoch->domain, rblkt_epoch_failed);
	/* Unbound, so that a CPU full of I/O does not hold up a heartbeat. */
	rblk_control_init(&epoch->control, &epoch->domain, &rblkt_control_ops,
			  IB_POLL_UNBOUND_WORKQUEUE);

	epoch->control_charge = sizeof(*epoch) + rblk_queue_footprint(&epoch->control.config);
	if (!rblkt_memory_charge(epoch->control_charge, welcome == RBLKT_EXPECTED ?
				 RBLKT_FOR_RESUMING : RBLKT_FOR_NEWCOMER)) {
		kfree(epoch);
		return rblkt_no_room(&addresses->dst_addr, "the target is at memory_mib");
	}

	list_add_tail(&epoch->entry, &rblkt_epochs);
	rblkt_epoch_watch(epoch, RBLKT_HANDSHAKE_MS);
	rblk_queue_accept(&epoch->control, request);
	return 0;
}

static struct rblkt_epoch *rblkt_epoch_find(const struct rblk_wire_connect *wire)
{
	u8 proof[RBLK_PROOF_SIZE];
	struct rblkt_epoch *epoch;

	list_for_each_entry(epoch, &rblkt_epochs, entry) {
		if (epoch->id != wire->epoch || !epoch->admitted ||
		    rblk_domain_error(&epoch->domain))
			continue;
		rblk_queue_proof(epoch->key, &epoch->greeting, wire->index, epoch->proof, proof);
		return crypto_memneq(proof, wire->proof, sizeof(proof)) ? NULL : epoch;
	}
	return NULL;
}

static enum rblk_reject_reason
rblkt_accept_io(const struct rblk_connect_request *request)
{
	struct rblkt_epoch *epoch = rblkt_epoch_find(&request->wire);
	u16 index = le16_to_cpu(request->wire.index);
	struct rblkt_queue *queue;

	if (!epoch)
		return RBLK_REJECT_NO_EPOCH;
	if (index >= epoch->terms.limits.queues || epoch->queues[index])
		return RBLK_REJECT_MALFORMED;

	queue = rblkt_queue_create(epoch);
	if (!queue)
		return rblkt_no_room(&epoch->peer, "out of memory");
	/* Pairs with rblkt_idle_queues(). */
	smp_store_release(&epoch->queues[index], queue);
	rblk_queue_accept(&queue->fabric, request);
	if (++epoch->nr_queues == epoch->terms.limits.queues &&
	    !rblk_domain_error(&epoch->domain))
		rblkt_attachment_establish(epoch);
	return 0;
}

enum rblk_reject_reason rblkt_connect_request(struct rblk_connect_request *request)
{
	enum rblk_reject_reason reason;

	rblkt_take_lock();
	if (le16_to_cpu(request->wire.kind) == RBLK_QUEUE_CONTROL)
		reason = rblkt_accept_control(request);
	else
		reason = rblkt_accept_io(request);
	rblkt_drop_lock();
	return reason;
}

void rblkt_epoch_end_all(void)
{
	struct rblkt_epoch *epoch;

	rblkt_take_lock();
	list_for_each_entry(epoch, &rblkt_epochs, entry)
		rblk_domain_fail(&epoch->domain, -ESHUTDOWN,
				 "the module is unloading");
	rblkt_forget_revoked(0);
	rblkt_drop_lock();
}
