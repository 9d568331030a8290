// SPDX-License-Identifier: GPL-2.0
/*
 * What a volume keeps in order to come back. In an outage, dirty pages take any
 * memory that is free, and only a path can clean them. What a queue costs in the
 * adapter's driver cannot be known, or allocated ahead. So the last path to fall
 * leaves its dead I/O queues to the volume. The next connection that the target
 * accepts takes them all, and ends each just before it makes one of its own.
 *
 * If that connection fails halfway it still has the rest, so a reserve is a chain.
 */
#include <linux/sched/mm.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "conn.h"
#include "main.h"
#include "reserve.h"
#include "volume.h"

static struct rblk_conn *rblk_reserve_remove(struct rblk_volume *volume)
{
	struct rblk_conn *reserve = NULL;

	spin_lock_bh(&volume->lock);
	swap(reserve, volume->reserve.conn);
	spin_unlock_bh(&volume->lock);
	return reserve;
}

void rblk_reserve_take(struct rblk_conn *conn)
{
	conn->reserve = rblk_reserve_remove(conn->volume);
	if (conn->reserve)
		swap(conn->stash, conn->reserve->stash);
}

/* Frees what one I/O queue needs. Returns false if @conn has no reserve left. */
bool rblk_reserve_make_way(struct rblk_conn *conn)
{
	struct rblk_conn *dead = conn->reserve;

	if (!dead)
		return false;
	rblk_conn_drop_queue(dead, &conn->stash);
	if (!dead->nr_queues) {
		conn->reserve = dead->reserve;
		dead->reserve = NULL;
		rblk_conn_free(dead);
	}
	return true;
}

static unsigned int rblk_reserve_queues(const struct rblk_conn *reserve)
{
	unsigned int count = 0;

	for (; reserve; reserve = reserve->reserve)
		count += reserve->nr_queues;
	return count;
}

static bool rblk_worth_keeping(const struct rblk_conn *conn)
{
	const struct rblk_volume *volume = conn->volume;

	lockdep_assert_held(&volume->lock);

	return volume->admitted && !volume->err && !volume->nr_up &&
	       rblk_reserve_queues(conn) > rblk_reserve_queues(volume->reserve.conn);
}

static bool rblk_reserve_in_the_way(const struct rblk_conn *reserve)
{
	for (; reserve; reserve = reserve->reserve)
		if (!reserve->closed && READ_ONCE(reserve->group.adapter_leaving))
			return true;
	return false;
}

/* Keeps or frees a drained connection. */
void rblk_reserve_offer(struct rblk_conn *conn)
{
	struct rblk_volume *volume = conn->volume;
	bool wanted;

	spin_lock_bh(&volume->lock);
	wanted = rblk_worth_keeping(conn);
	spin_unlock_bh(&volume->lock);
	if (wanted)
		rblk_conn_renew_mrs(conn);

	spin_lock_bh(&volume->lock);
	if (rblk_worth_keeping(conn))
		swap(conn, volume->reserve.conn);
	if (rblk_reserve_in_the_way(volume->reserve.conn))
		rblk_reserve_kick(volume);
	spin_unlock_bh(&volume->lock);
	rblk_conn_free(conn);
}

/* Lets go of an adapter that is being removed, or of everything if the volume has failed. */
static void rblk_reserve_work(struct work_struct *work)
{
	struct rblk_volume *volume = container_of(work, struct rblk_volume, reserve.work);
	struct rblk_conn *each, *reserve = rblk_reserve_remove(volume);
	unsigned int noio = memalloc_noio_save();

	for (each = reserve; each; each = each->reserve)
		if (READ_ONCE(each->group.adapter_leaving))
			rblk_conn_close(each);
	if (reserve)
		rblk_reserve_offer(reserve);
	memalloc_noio_restore(noio);
}

void rblk_reserve_init(struct rblk_reserve *reserve)
{
	INIT_WORK(&reserve->work, rblk_reserve_work);
}

void rblk_reserve_kick(struct rblk_volume *volume)
{
	queue_work(rblk_path_wq, &volume->reserve.work);
}

/* For a volume that has just failed. */
void rblk_reserve_drop_soon(struct rblk_volume *volume)
{
	lockdep_assert_held(&volume->lock);

	if (volume->reserve.conn)
		rblk_reserve_kick(volume);
}

/* Once a path is up, or none will be. */
void rblk_reserve_drop(struct rblk_volume *volume)
{
	unsigned int noio = memalloc_noio_save();

	rblk_conn_free(rblk_reserve_remove(volume));
	memalloc_noio_restore(noio);
}

/* Once the volume's paths have gone. */
void rblk_reserve_stop(struct rblk_volume *volume)
{
	rblk_reserve_drop(volume);
	cancel_work_sync(&volume->reserve.work);
}
