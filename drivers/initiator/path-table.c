// SPDX-License-Identifier: GPL-2.0
/*
 * Adding and removing a volume's paths. That is for whoever attaches or detaches
 * the volume, or has it from rblk_volume_lock().
 */
#include <linux/device.h>
#include <linux/kobject.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include <common/reason.h>
#include <common/spec.h>

#include "conn.h"
#include "path.h"
#include "path-ends.h"
#include "path-table.h"
#include "volume.h"

static struct rblk_path *rblk_path_find(const struct rblk_volume *volume,
					const struct rblk_path_ends *ends)
{
	struct rblk_path *path;

	rblk_for_each_path(path, volume)
		if (rblk_path_ends_equal(&path->ends, ends))
			return path;
	return NULL;
}

static int rblk_path_register(struct rblk_path *path)
{
	return kobject_add(&path->kobj, &path->volume->dev.kobj, "path%u", path->slot);
}

static struct rblk_path *rblk_path_create(struct rblk_volume *volume,
					  const struct rblk_path_spec *spec,
					  const struct rblk_path_ends *ends)
{
	struct rblk_path *path;
	unsigned int slot = 0;

	while (volume->paths.slots[slot])
		slot++;
	path = rblk_path_alloc(volume, slot, spec, ends);
	if (path && device_is_registered(&volume->dev) && rblk_path_register(path)) {
		rblk_path_destroy(path);
		return NULL;
	}
	return path;
}

/* Before the volume is admitted, the path waits for rblk_paths_start(). */
int rblk_path_add(struct rblk_volume *volume, const struct rblk_path_spec *spec,
		  struct rblk_reason *why)
{
	struct rblk_path_ends ends;
	struct rblk_path *path;
	int err;

	err = rblk_path_resolve(&ends, spec, why);
	if (err)
		return err;
	if (rblk_path_find(volume, &ends))
		return rblk_explain(why, -EINVAL, "there is already a path to %pISpc",
				    &ends.target);
	if (volume->paths.count == RBLK_MAX_PATHS)
		return rblk_explain(why, -EINVAL, "a volume can have at most %d paths",
				    RBLK_MAX_PATHS);
	path = rblk_path_create(volume, spec, &ends);
	if (!path)
		return rblk_explain(why, -ENOMEM, "out of memory");

	spin_lock_bh(&volume->lock);
	volume->paths.slots[path->slot] = path;
	WRITE_ONCE(volume->paths.count, volume->paths.count + 1);
	if (volume->admitted)
		rblk_path_kick(path);
	spin_unlock_bh(&volume->lock);
	return 0;
}

void rblk_paths_start(struct rblk_volume *volume)
{
	struct rblk_path *path;

	spin_lock_bh(&volume->lock);
	rblk_for_each_path(path, volume)
		rblk_path_kick(path);
	spin_unlock_bh(&volume->lock);
}

int rblk_paths_register(struct rblk_volume *volume)
{
	struct rblk_path *path;

	rblk_for_each_path(path, volume) {
		int err = rblk_path_register(path);

		if (err)
			return err;
	}
	return 0;
}

static void rblk_path_delete(struct rblk_path *path)
{
	struct rblk_volume *volume = path->volume;

	spin_lock_bh(&volume->lock);
	volume->paths.slots[path->slot] = NULL;
	WRITE_ONCE(volume->paths.count, volume->paths.count - 1);
	rblk_path_hang_up(path);
	spin_unlock_bh(&volume->lock);
	rblk_path_destroy(path);
}

int rblk_path_remove(struct rblk_volume *volume, const struct rblk_path_spec *spec,
		     struct rblk_reason *why)
{
	struct rblk_path_ends ends;
	struct rblk_path *path;
	int err;

	err = rblk_path_resolve(&ends, spec, why);
	if (err)
		return err;
	path = rblk_path_find(volume, &ends);
	if (!path)
		return rblk_explain(why, -ENOENT,
				    "there is no such path to %pISpc; give its source too, if it has one",
				    &ends.target);
	if (volume->paths.count == 1)
		return rblk_explain(why, -EBUSY, "that is the last path; add another first");
	rblk_path_delete(path);
	return 0;
}

static bool rblk_paths_idle(const struct rblk_volume *volume)
{
	struct rblk_path *path;

	rblk_for_each_path(path, volume)
		if (READ_ONCE(path->conn))
			return false;
	return true;
}

/* The volume must have failed, so that its paths are taking their leave. */
void rblk_paths_destroy(struct rblk_volume *volume)
{
	struct rblk_path *path;

	wait_event_timeout(volume->wait, rblk_paths_idle(volume), RBLK_DETACH_PATIENCE);
	/* All first, since one may be waiting for another's turn to attach. */
	spin_lock_bh(&volume->lock);
	rblk_for_each_path(path, volume)
		rblk_path_hang_up(path);
	spin_unlock_bh(&volume->lock);
	rblk_for_each_path(path, volume)
		rblk_path_delete(path);
}

/*
 * For a disk that has failed to do @what. The other paths would find out only at their next
 * heartbeat, and until then each would meet that failure anew. So would one that is not up
 * yet, if the target has already answered its ATTACH.
 */
void rblk_paths_outdate(struct rblk_volume *volume, const char *what)
{
	struct rblk_path *path;

	spin_lock_bh(&volume->lock);
	rblk_for_each_path(path, volume)
		if (path->conn)
			rblk_qp_group_fail(&path->conn->group, -ESTALE,
					   "the target's disk failed to %s", what);
	spin_unlock_bh(&volume->lock);
}
