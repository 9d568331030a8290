// SPDX-License-Identifier: GPL-2.0
/*
 * What a volume keeps in order to come back. In an outage, dirty pages take any
 * memory that is free, and only a path can clean them. What a queue costs in the
 * adapter's driver cannot be known, or allocated ahead. So the last path to fall
 * leaves its dead I/O queues to the volume. The next to be granted an attachment
 * takes them all, and ends each just before it makes one of its own.
 *
 * If that epoch fails halfway it still has the rest, so a reserve is a chain.
 */
#include <linux/sched/mm.h>

#include "initiator.h"

static struct rblk_epoch *rblk_reserve_remove(struct rblk_volume *volume)
{
	struct rblk_epoch *reserve = NULL;

	spin_lock_bh(&volume->lock);
	swap(reserve, volume->reserve);
	spin_unlock_bh(&volume->lock);
	return reserve;
}

void rblk_reserve_take(struct rblk_epoch *epoch)
{
	epoch->reserve = rblk_reserve_remove(epoch->volume);
	if (epoch->reserve)
		swap(epoch->stash, epoch->reserve->stash);
}

/* Frees what one I/O queue needs. Returns false if @epoch has no reserve left. */
bool rblk_reserve_make_way(struct rblk_epoch *epoch)
{
	struct rblk_epoch *dead = epoch->reserve;

	if (!dead)
		return false;
	rblk_epoch_drop_queue(dead, &epoch->stash);
	if (!dead->nr_queues) {
		epoch->reserve = dead->reserve;
		dead->reserve = NULL;
		rblk_epoch_free(dead);
	}
	return true;
}

static unsigned int rblk_reserve_queues(const struct rblk_epoch *reserve)
{
	unsigned int count = 0;

	for (; reserve; reserve = reserve->reserve)
		count += reserve->nr_queues;
	return count;
}

static bool rblk_worth_keeping(const struct rblk_epoch *epoch)
{
	const struct rblk_volume *volume = epoch->volume;

	lockdep_assert_held(&volume->lock);

	return volume->admitted && !volume->err && !volume->nr_up &&
	       rblk_reserve_queues(epoch) > rblk_reserve_queues(volume->reserve);
}

static bool rblk_reserve_in_the_way(const struct rblk_epoch *reserve)
{
	for (; reserve; reserve = reserve->reserve)
		if (!reserve->closed && READ_ONCE(reserve->domain.adapter_leaving))
			return true;
	return false;
}

/* Keeps or frees a drained epoch. */
void rblk_reserve_offer(struct rblk_epoch *epoch)
{
	struct rblk_volume *volume = epoch->volume;
	bool wanted;

	spin_lock_bh(&volume->lock);
	wanted = rblk_worth_keeping(epoch);
	spin_unlock_bh(&volume->lock);
	if (wanted)
		rblk_epoch_renew_regions(epoch);

	spin_lock_bh(&volume->lock);
	if (rblk_worth_keeping(epoch))
		swap(epoch, volume->reserve);
	if (rblk_reserve_in_the_way(volume->reserve))
		queue_work(rblk_path_wq, &volume->reserve_work);
	spin_unlock_bh(&volume->lock);
	rblk_epoch_free(epoch);
}

/* Lets go of an adapter that is being removed, or of everything if the volume has failed. */
void rblk_reserve_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, reserve_work);
	struct rblk_epoch *each, *reserve = rblk_reserve_remove(volume);
	unsigned int noio = memalloc_noio_save();

	for (each = reserve; each; each = each->reserve)
		if (READ_ONCE(each->domain.adapter_leaving))
			rblk_epoch_close(each);
	if (reserve)
		rblk_reserve_offer(reserve);
	memalloc_noio_restore(noio);
}

/* Once a path is up, or none will be. */
void rblk_reserve_drop(struct rblk_volume *volume)
{
	unsigned int noio = memalloc_noio_save();

	rblk_epoch_free(rblk_reserve_remove(volume));
	memalloc_noio_restore(noio);
}
