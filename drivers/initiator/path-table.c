// SPDX-License-Identifier: GPL-2.0
/*
 * Adding and removing a volume's paths. That is for whoever attaches or detaches
 * the volume, or holds it by rblk_volume_lock().
 */
#include <linux/sunrpc/addr.h>

#include "initiator.h"

int rblk_path_resolve(struct rblk_path_ends *ends, const struct rblk_path_spec *spec,
		      struct rblk_reason *why)
{
	int err;

	memset(ends, 0, sizeof(*ends));
	err = rblk_address_from_endpoint(&ends->target, &spec->target, why);
	if (err || !spec->source.host[0])
		return err;

	err = rblk_address_from_endpoint(&ends->source, &spec->source, why);
	if (err)
		return err;
	if (ends->source.ss_family != ends->target.ss_family)
		return rblk_explain(why, -EINVAL, "%pISc cannot be the source of a path to %pISc",
				    &ends->source, &ends->target);
	rblk_address_set_port(&ends->source, 0);
	return 0;
}

static bool rblk_same_address(const struct sockaddr_storage *a, const struct sockaddr_storage *b)
{
	return (!a->ss_family && !b->ss_family) ||
	       rpc_cmp_addr_port((const struct sockaddr *)a, (const struct sockaddr *)b);
}

static struct rblk_path *rblk_path_find(const struct rblk_volume *volume,
					const struct rblk_path_ends *ends)
{
	struct rblk_path *path;

	rblk_for_each_path(path, volume)
		if (rblk_same_address(&path->ends.target, &ends->target) &&
		    rblk_same_address(&path->ends.source, &ends->source))
			return path;
	return NULL;
}

static int rblk_path_register(struct rblk_path *path)
{
	return kobject_add(&path->kobj, &path->volume->dev.kobj, "path%u", path->slot);
}

static struct rblk_path *rblk_path_alloc(struct rblk_volume *volume,
					 const struct rblk_path_spec *spec,
					 const struct rblk_path_ends *ends)
{
	struct rblk_path *path = kzalloc(sizeof(*path), GFP_KERNEL);

	if (!path)
		return NULL;
	kobject_init(&path->kobj, &rblk_path_type);
	INIT_DELAYED_WORK(&path->work, rblk_path_work);
	path->volume = volume;
	path->spec = *spec;
	path->ends = *ends;
	path->state = RBLK_PATH_CONNECTING;
	path->backoff.changed = jiffies;
	while (volume->paths[path->slot])
		path->slot++;
	path->earlier_commands = rblk_path_stat(volume, path->slot, RBLK_STAT_COMMANDS);

	if (device_is_registered(&volume->dev) && rblk_path_register(path)) {
		kobject_put(&path->kobj);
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
	if (volume->nr_paths == RBLK_MAX_PATHS)
		return rblk_explain(why, -EINVAL, "a volume can have at most %d paths",
				    RBLK_MAX_PATHS);
	path = rblk_path_alloc(volume, spec, &ends);
	if (!path)
		return rblk_explain(why, -ENOMEM, "out of memory");

	spin_lock_bh(&volume->lock);
	volume->paths[path->slot] = path;
	WRITE_ONCE(volume->nr_paths, volume->nr_paths + 1);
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

static void rblk_path_hang_up(struct rblk_path *path)
{
	spin_lock_bh(&path->volume->lock);
	path->removed = true;
	if (path->conn)
		rblk_qp_group_fail(&path->conn->group, -ESHUTDOWN, "it was removed");
	spin_unlock_bh(&path->volume->lock);
}

/* After rblk_path_hang_up(). Returns once its requests are parked or have ended. */
static void rblk_path_destroy(struct rblk_path *path)
{
	struct rblk_volume *volume = path->volume;

	spin_lock_bh(&volume->lock);
	volume->paths[path->slot] = NULL;
	WRITE_ONCE(volume->nr_paths, volume->nr_paths - 1);
	spin_unlock_bh(&volume->lock);

	wait_event(volume->wait, !READ_ONCE(path->conn));
	cancel_delayed_work_sync(&path->work);
	rblk_stash_empty(&path->stash);
	if (path->kobj.state_in_sysfs)
		kobject_del(&path->kobj);
	kobject_put(&path->kobj);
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
	if (volume->nr_paths == 1)
		return rblk_explain(why, -EBUSY, "that is the last path; add another first");
	rblk_path_hang_up(path);
	rblk_path_destroy(path);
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
	rblk_for_each_path(path, volume)
		rblk_path_hang_up(path);
	rblk_for_each_path(path, volume)
		rblk_path_destroy(path);
}
