// SPDX-License-Identifier: GPL-2.0
/*
 * Changing a volume's key while it is in use. The new key is first tried on connections of
 * its own, so that a wrong one changes nothing. Then the paths reconnect with it, one by one.
 *
 * All of this is under the volume's admin_lock, which keeps its paths and its keys.
 */
#include <common/text.h>

#include "conn.h"
#include "key-file.h"
#include "log.h"
#include "path.h"
#include "query.h"
#include "refusal.h"
#include "rekey.h"
#include "volume.h"

/* What a trial asks: whether the volume's attachment may move from one key to another. */
struct rblk_trial {
	struct rblk_volume *volume;
	struct rblk_key *from;		/* or NULL */
	struct rblk_key *to;
};

static int rblk_trial_refused(struct rblk_query *query, u16 status)
{
	const struct sockaddr_storage *target = &query->ends.target;
	const char *export = query->spec.export;

	switch (status) {
	case RBLK_CONTROL_WRONG_KEY:
		return rblk_qp_group_fail(&query->group, -EKEYREJECTED,
					  "export '%s' does not take the new key; give it to %pISc first",
					  export, target);
	case RBLK_CONTROL_MAY_ONLY_READ:
		return rblk_qp_group_fail(&query->group, -EACCES,
					  "with the new key, export '%s' would let this host only read",
					  export);
	default:
		return rblk_fail_shut_out(&query->control, export, status);
	}
}

static int rblk_ask_trial(struct rblk_query *query, void *context)
{
	const struct rblk_trial *trial = context;
	const struct rblk_volume *volume = trial->volume;
	struct rblk_wire_control entry = {};
	u32 flags = RBLK_ATTACH_TRIAL | RBLK_ATTACH_REKEY;
	int err;

	if (!rblk_control_has(&query->control, RBLK_FEATURE_SIGNING))
		return rblk_qp_group_fail(&query->group, -EOPNOTSUPP,
					  "the rblk of %pISpc is too old to change a volume's key; upgrade it",
					  &query->ends.target);
	if (rblk_volume_read_only(volume))
		flags |= RBLK_ATTACH_READ_ONLY;
	strscpy((char *)entry.attach.export_name, volume->spec.export, RBLK_NAME_SIZE);
	export_uuid(entry.attach.host_id, &volume->identity.host_id);
	entry.attach.flags = cpu_to_le32(flags);
	export_uuid(entry.attach.uuid, &volume->identity.uuid);
	rblk_former_proof(trial->from, query->control.key, &query->control.greeting,
			  entry.attach.uuid, entry.attach.former);

	err = rblk_control_attach(&query->control, &entry, query->deadline);
	if (!err && le16_to_cpu(entry.status) != RBLK_CONTROL_OK)
		err = rblk_trial_refused(query, le16_to_cpu(entry.status));
	return err;
}

/* Every path that is up must pass, since grants go by address. If none is up, any one will do. */
static int rblk_run_trial(struct rblk_trial *trial, struct rblk_reason *why)
{
	const struct rblk_volume *volume = trial->volume;
	struct rblk_path *path;
	bool any_is_up = false;
	int err = 0;

	rblk_for_each_path(path, volume) {
		if (READ_ONCE(path->state) != RBLK_PATH_UP)
			continue;
		any_is_up = true;
		err = err ?: rblk_query_on_path(path, trial->to, rblk_ask_trial, trial, why);
	}
	if (any_is_up)
		return err;

	rblk_for_each_path(path, volume) {
		err = rblk_query_on_path(path, trial->to, rblk_ask_trial, trial, why);
		if (!err || err == -EINTR)
			break;
	}
	return err;
}

/* Returns whether the path had a connection under another key than the volume's. */
static bool rblk_end_outdated_conn(struct rblk_path *path)
{
	lockdep_assert_held(&path->volume->lock);

	if (!path->conn || rblk_key_same(path->conn->keys.present, path->volume->keys.present))
		return false;
	rblk_qp_group_fail(&path->conn->group, -EKEYEXPIRED, "the volume's key was changed");
	return true;
}

/* Takes over @keys. */
static void rblk_take_keys(struct rblk_volume *volume, struct rblk_keys keys, const char *name)
{
	struct rblk_path *path;

	spin_lock_bh(&volume->lock);
	swap(volume->keys, keys);
	strscpy_pad(volume->spec.key, name, sizeof(volume->spec.key));
	rblk_for_each_path(path, volume)
		if (path->state != RBLK_PATH_UP)
			rblk_end_outdated_conn(path);
	spin_unlock_bh(&volume->lock);
	rblk_keys_put(&keys);
}

static bool rblk_path_has_moved(const struct rblk_path *path)
{
	struct rblk_volume *volume = path->volume;
	bool moved;

	spin_lock_bh(&volume->lock);
	moved = path->state == RBLK_PATH_UP &&
		rblk_key_same(path->conn->keys.present, volume->keys.present);
	spin_unlock_bh(&volume->lock);
	return moved;
}

/*
 * Waits for it, so that the others carry the I/O meanwhile. A signal ends only the waiting.
 * Returns whether it is up under the volume's key.
 */
static bool rblk_move_path(struct rblk_path *path)
{
	struct rblk_volume *volume = path->volume;
	bool waits;

	spin_lock_bh(&volume->lock);
	waits = (rblk_end_outdated_conn(path) && path->state == RBLK_PATH_UP) || !volume->nr_up;
	spin_unlock_bh(&volume->lock);
	if (waits)
		wait_event_killable_timeout(volume->wait,
					    rblk_path_has_moved(path) || READ_ONCE(volume->err),
					    (long)volume->spec.connect_timeout * HZ);
	return rblk_path_has_moved(path);
}

/* Fills in the rest of @keys, whose present key is the new one. It takes no reference. */
static int rblk_try_key(struct rblk_volume *volume, struct rblk_keys *keys, struct rblk_reason *why)
{
	struct rblk_trial trial = { volume, volume->keys.present, keys->present };
	int err = rblk_run_trial(&trial, why);

	/* Only the target knows whether an earlier change ever reached it. */
	if (err == -EKEYREJECTED && volume->keys.changing) {
		trial.from = volume->keys.former;
		err = rblk_run_trial(&trial, why);
	}
	keys->changing = true;
	keys->former = trial.from;
	return err;
}

int rblk_rekey(struct rblk_volume *volume, const char *name, struct rblk_reason *why)
{
	struct rblk_keys keys = volume->keys;
	struct rblk_path *path;
	bool moved = false;
	int err = 0;

	lockdep_assert_held(&volume->admin_lock);

	if (READ_ONCE(volume->err))
		return rblk_explain(why, -ESHUTDOWN, "it has failed; unmount and detach it");
	keys.present = rblk_key_find(name, why);
	if (IS_ERR(keys.present))
		return PTR_ERR(keys.present);
	if (!rblk_key_same(keys.present, volume->keys.present))
		err = rblk_try_key(volume, &keys, why);
	if (!err) {
		rblk_take_keys(volume, rblk_keys_get(&keys), name);
		pr_info("%s: its key is now %s\n", volume->spec.name, name);
		rblk_for_each_path(path, volume)
			moved |= rblk_move_path(path);
	}
	/* The target knows the attachment by the new key, so the old one need not be kept. */
	if (moved)
		rblk_take_keys(volume, (struct rblk_keys) { rblk_key_get(keys.present) }, name);
	rblk_key_put(keys.present);
	return err;
}
