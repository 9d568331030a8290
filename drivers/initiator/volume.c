// SPDX-License-Identifier: GPL-2.0
/* The list of volumes, and how one joins and leaves it. */
#include <linux/atomic.h>
#include <linux/blkdev.h>
#include <linux/device.h>
#include <linux/hashtable.h>
#include <linux/idr.h>
#include <linux/jhash.h>
#include <linux/list.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/wait_bit.h>

#include <common/convert.h>
#include <common/reason.h>
#include <common/spec.h>
#include <core/auth.h>
#include <core/cipher.h>
#include <rblk/fabric.h>

#include "admission.h"
#include "cache.h"
#include "class.h"
#include "copy.h"
#include "disk.h"
#include "fence.h"
#include "freeze.h"
#include "hctx.h"
#include "identity.h"
#include "journal.h"
#include "key-file.h"
#include "landmarks.h"
#include "log.h"
#include "path-table.h"
#include "pr.h"
#include "reserve.h"
#include "state.h"
#include "sysfs.h"
#include "volume.h"
#include "watch.h"

#define RBLK_NAME_HASH_BITS	8

static LIST_HEAD(rblk_volumes);
static DEFINE_HASHTABLE(rblk_volume_names, RBLK_NAME_HASH_BITS);
static DEFINE_MUTEX(rblk_volumes_lock);
static DEFINE_IDA(rblk_indexes);
static atomic_t rblk_nr_volumes;

static u32 rblk_name_hash(const char *name)
{
	return jhash(name, strlen(name), 0);
}

static struct rblk_volume *rblk_volume_find(const char *name)
{
	struct rblk_volume *volume;

	lockdep_assert_held(&rblk_volumes_lock);

	hash_for_each_possible(rblk_volume_names, volume, name_entry, rblk_name_hash(name))
		if (!strcmp(volume->spec.name, name))
			return volume;
	return NULL;
}

/* The index is kept this long because a mount may still go by its name. */
static void rblk_volume_release(struct device *dev)
{
	struct rblk_volume *volume = container_of(dev, struct rblk_volume, dev);

	if (volume->index >= 0)
		ida_free(&rblk_indexes, volume->index);
	rblk_fences_destroy(&volume->fences);
	rblk_landmarks_destroy(&volume->landmarks);
	rblk_keys_put(&volume->keys);
	rblk_copy_destroy(volume->copy);
	rblk_hctxs_destroy(volume);
	kfree(volume);
	if (atomic_dec_and_test(&rblk_nr_volumes))
		wake_up_var(&rblk_nr_volumes);
}

static struct rblk_volume *rblk_volume_alloc(void)
{
	struct rblk_volume *volume = kzalloc(sizeof(*volume), GFP_KERNEL);

	if (!volume)
		return NULL;
	if (rblk_cache_init(&volume->cache)) {
		kfree(volume);
		return NULL;
	}

	atomic_inc(&rblk_nr_volumes);
	device_initialize(&volume->dev);
	volume->dev.class = &rblk_class;
	volume->dev.groups = rblk_volume_groups;
	volume->dev.release = rblk_volume_release;
	INIT_LIST_HEAD(&volume->entry);
	volume->stage = RBLK_VOLUME_ATTACHING;
	volume->index = -1;
	mutex_init(&volume->admin_lock);
	spin_lock_init(&volume->lock);
	INIT_LIST_HEAD(&volume->parked);
	init_waitqueue_head(&volume->wait);
	rblk_admission_init(&volume->admission);
	rblk_disk_init(&volume->disk);
	rblk_fences_init(&volume->fences);
	rblk_freeze_init(&volume->freeze);
	rblk_journal_init(&volume->journal);
	rblk_pr_init(&volume->pr);
	rblk_reserve_init(&volume->reserve);
	rblk_watch_init(&volume->watch);
	return volume;
}

/* For whoever is attaching the volume, or has marked it as detaching. */
static void rblk_volume_remove(struct rblk_volume *volume)
{
	rblk_watch_stop(volume);
	rblk_volume_fail(volume, -ESHUTDOWN, "it was detached");
	rblk_paths_destroy(volume);
	rblk_freeze_stop(volume);
	rblk_reserve_stop(volume);
	rblk_identity_destroy(&volume->identity);
	rblk_cache_stop(&volume->cache);
	rblk_journal_stop(&volume->journal);
	rblk_disk_remove(&volume->disk);
	if (volume->stage != RBLK_VOLUME_ATTACHING)
		pr_info("%s: detached\n", volume->spec.name);
	if (device_is_registered(&volume->dev)) {
		sysfs_remove_link(rblk_by_name, volume->spec.name);
		device_del(&volume->dev);
	}

	mutex_lock(&rblk_volumes_lock);
	list_del(&volume->entry);
	hash_del(&volume->name_entry);
	mutex_unlock(&rblk_volumes_lock);
	put_device(&volume->dev);
}

static bool rblk_volumes_alike(struct rblk_volume *listed, const struct rblk_volume *new)
{
	bool alike;

	spin_lock_bh(&listed->lock);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the parser zeroes the padding */
	alike = !memcmp(&listed->spec, &new->spec, sizeof(new->spec)) &&
		rblk_key_same(listed->keys.present, new->keys.present);
	spin_unlock_bh(&listed->lock);
	return alike;
}

static int rblk_volume_enlist(struct rblk_volume *volume,
			      struct rblk_reason *why)
{
	struct rblk_volume *other;
	int err = 0;

	mutex_lock(&rblk_volumes_lock);
	other = rblk_volume_find(volume->spec.name);
	if (other && other->stage == RBLK_VOLUME_ATTACHED && READ_ONCE(other->err))
		err = rblk_explain(why, -EEXIST,
				   "the volume named '%s' has failed; unmount and detach it first",
				   volume->spec.name);
	else if (other && other->stage == RBLK_VOLUME_ATTACHED && rblk_volumes_alike(other, volume))
		err = rblk_explain_as(why, RBLK_REASON_ATTACHED_ALREADY, -EEXIST,
				      "a volume named '%s' is already attached, in just that way",
				      volume->spec.name);
	else if (other && rblk_volumes_alike(other, volume))
		err = rblk_explain(why, -EBUSY, "'%s' is still being %s", volume->spec.name,
				   other->stage == RBLK_VOLUME_ATTACHING ? "attached" : "detached");
	else if (other)
		err = rblk_explain(why, -EEXIST,
				   "a volume named '%s' is already attached; give this one another name with as=",
				   volume->spec.name);
	if (!other) {
		list_add_tail(&volume->entry, &rblk_volumes);
		hash_add(rblk_volume_names, &volume->name_entry, rblk_name_hash(volume->spec.name));
	}
	mutex_unlock(&rblk_volumes_lock);
	return err;
}

/* Now, since a reconnect can neither load a module nor see the caller's keyrings. */
static int rblk_volume_load_crypto(struct rblk_volume *volume, struct rblk_reason *why)
{
	if (volume->spec.key[0]) {
		struct rblk_key *key = rblk_key_find(volume->spec.key, why);

		if (IS_ERR(key))
			return PTR_ERR(key);
		volume->keys.present = key;
	}
	if (volume->encrypts && !volume->keys.present)
		return rblk_explain(why, -ENOKEY, "encryption needs a key");
	if (volume->encrypts)
		return rblk_ciphers_prepare(why);
	if (!volume->spec.checksum)
		return 0;
	volume->copy = rblk_copy_create();
	if (!volume->copy)
		return rblk_explain(why, -ENOMEM, "out of memory");
	return rblk_checksum_prepare(why);
}

static int rblk_volume_add_paths(struct rblk_volume *volume, struct rblk_reason *why)
{
	unsigned int i;
	int err = 0;

	if (rblk_identity_create(&volume->identity) || rblk_hctxs_create(volume))
		return rblk_explain(why, -ENOMEM, "out of memory");
	for (i = 0; i < volume->spec.nr_paths && !err; i++)
		err = rblk_path_add(volume, &volume->spec.paths[i], why);
	return err;
}

static struct rblk_volume *rblk_volume_try(const char *spec, enum rblk_attach_mode mode,
					   enum rblk_protection least, char name[RBLK_NAME_SIZE],
					   struct rblk_reason *why)
{
	struct rblk_volume *volume = rblk_volume_alloc();
	int err;

	if (!volume)
		return ERR_PTR(rblk_explain(why, -ENOMEM, "out of memory"));

	err = rblk_spec_parse(spec, &volume->spec, why);
	if (!err) {
		strscpy(name, volume->spec.name, RBLK_NAME_SIZE);
		if (mode == RBLK_ATTACH_AT_BOOT && !volume->spec.key[0] && rblk_have_key_file())
			strscpy(volume->spec.key, RBLK_KEY_FILE_NAME, sizeof(volume->spec.key));
		volume->encrypts = volume->spec.encrypt || least == RBLK_PROTECTION_ENCRYPTED;
		err = rblk_volume_load_crypto(volume, why) ?:
		      rblk_volume_add_paths(volume, why) ?:
		      rblk_volume_enlist(volume, why) ?:
		      rblk_admission_run(volume, mode, why);
	}
	if (err) {
		rblk_volume_remove(volume);
		return ERR_PTR(err);
	}
	return volume;
}

/*
 * Returns a volume that holds its export, but that nobody can see yet. Sets
 * @name if @spec can be read, even if the rest fails.
 */
struct rblk_volume *rblk_volume_connect(const char *spec, enum rblk_attach_mode mode,
					char name[RBLK_NAME_SIZE], struct rblk_reason *why)
{
	struct rblk_volume *volume = rblk_volume_try(spec, mode, RBLK_PROTECTION_NONE, name, why);

	/* Encryption shapes all of a volume, and only its caller may load the cipher's modules. */
	if (IS_ERR(volume) && why->code == RBLK_REASON_NEEDS_CIPHER)
		volume = rblk_volume_try(spec, mode, RBLK_PROTECTION_ENCRYPTED, name, why);
	return volume;
}

static int rblk_volume_register(struct rblk_volume *volume,
				struct rblk_reason *why)
{
	int err;

	volume->index = ida_alloc(&rblk_indexes, GFP_KERNEL);
	if (volume->index < 0)
		err = volume->index;
	else
		err = dev_set_name(&volume->dev, "volume%d", volume->index) ?:
		      device_add(&volume->dev) ?: rblk_paths_register(volume) ?:
		      sysfs_create_link(rblk_by_name, &volume->dev.kobj, volume->spec.name);
	if (err)
		return rblk_explain(why, err, "cannot register the volume: %pe",
				    ERR_PTR(err));
	return 0;
}

static void rblk_volume_set_stage(struct rblk_volume *volume, enum rblk_volume_stage stage)
{
	mutex_lock(&rblk_volumes_lock);
	WRITE_ONCE(volume->stage, stage);
	mutex_unlock(&rblk_volumes_lock);
}

/* Gives a connected volume its disk, or else removes it. */
int rblk_volume_publish(struct rblk_volume *volume, struct rblk_reason *why)
{
	int err = rblk_volume_register(volume, why) ?: rblk_disk_add(volume, why);

	if (err) {
		rblk_volume_remove(volume);
		return err;
	}

	rblk_watch_start(volume);
	pr_info("%s: attached the export %s as %s%s\n", volume->spec.name, volume->spec.export,
		volume->disk.gendisk->disk_name,
		rblk_volume_read_only(volume) ? ", read-only" : "");
	rblk_volume_set_stage(volume, RBLK_VOLUME_ATTACHED);
	return 0;
}

/* For loading, when nobody else can change the list. */
int rblk_volume_publish_all(void)
{
	struct rblk_volume *volume;
	char name[RBLK_NAME_SIZE];
	struct rblk_reason why;

	list_for_each_entry(volume, &rblk_volumes, entry) {
		int err;

		strscpy(name, volume->spec.name, sizeof(name));
		err = rblk_volume_publish(volume, &why);
		if (err) {
			pr_err("%s: %s\n", name, why.text);
			return err;
		}
	}
	return 0;
}

static int rblk_volume_check_attached(const struct rblk_volume *volume, struct rblk_reason *why)
{
	enum rblk_volume_stage stage;

	mutex_lock(&rblk_volumes_lock);
	stage = volume->stage;
	mutex_unlock(&rblk_volumes_lock);
	if (stage == RBLK_VOLUME_ATTACHED)
		return 0;
	return rblk_explain(why, -EBUSY, "'%s' is still being %s", volume->spec.name,
			    stage == RBLK_VOLUME_ATTACHING ? "attached" : "detached");
}

/*
 * Returns a volume that stays attached until rblk_volume_unlock(), or an error. The
 * caller may wait for the volume's paths meanwhile, which holds up no other volume.
 */
struct rblk_volume *rblk_volume_lock(const char *name, struct rblk_reason *why)
{
	struct rblk_volume *volume;
	int err;

	mutex_lock(&rblk_volumes_lock);
	volume = rblk_volume_find(name);
	if (volume)
		get_device(&volume->dev);
	mutex_unlock(&rblk_volumes_lock);
	if (!volume)
		return ERR_PTR(rblk_explain(why, -ENOENT, "no volume is named '%s'", name));

	if (mutex_lock_killable(&volume->admin_lock)) {
		put_device(&volume->dev);
		return ERR_PTR(rblk_explain(why, -EINTR, "interrupted"));
	}
	err = rblk_volume_check_attached(volume, why);
	if (!err)
		return volume;
	rblk_volume_unlock(volume);
	return ERR_PTR(err);
}

void rblk_volume_unlock(struct rblk_volume *volume)
{
	mutex_unlock(&volume->admin_lock);
	put_device(&volume->dev);
}

int rblk_volume_detach(const char *name, enum rblk_detach_mode mode,
		       struct rblk_reason *why)
{
	struct rblk_volume *volume = rblk_volume_lock(name, why);
	int err = 0;

	if (IS_ERR(volume))
		return PTR_ERR(volume);
	if (mode == RBLK_DETACH_IF_CLOSED && !rblk_disk_bar_opens(&volume->disk))
		err = rblk_explain_as(why, RBLK_REASON_VOLUME_OPEN, -EBUSY,
				      "/dev/%s is open", volume->disk.gendisk->disk_name);
	else
		rblk_volume_set_stage(volume, RBLK_VOLUME_DETACHING);
	rblk_volume_unlock(volume);

	if (err)
		return err;
	if (mode == RBLK_DETACH_IF_CLOSED)
		err = rblk_cache_flush_before_detach(volume, why);
	if (err) {
		rblk_disk_allow_opens(&volume->disk);
		rblk_volume_set_stage(volume, RBLK_VOLUME_ATTACHED);
		return err;
	}
	if (rblk_journal_unflushed(&volume->journal))
		pr_warn("%s: its last writes were not flushed, and may be lost\n", name);
	rblk_volume_remove(volume);
	return 0;
}

/* For unloading and a failed load, when nobody else can change the list. */
void rblk_volume_remove_all(void)
{
	struct rblk_volume *volume, *next;
	struct rblk_reason why;

	list_for_each_entry_safe(volume, next, &rblk_volumes, entry) {
		if (volume->stage == RBLK_VOLUME_ATTACHED) {
			rblk_volume_set_stage(volume, RBLK_VOLUME_DETACHING);
			if (rblk_cache_flush_before_detach(volume, &why))
				pr_err("%s: its last writes could not be flushed, and may be lost\n",
				       volume->spec.name);
		}
		rblk_volume_remove(volume);
	}
	/* Whoever still has a disk, or is opening one, will call this module. */
	wait_var_event(&rblk_nr_volumes, !atomic_read(&rblk_nr_volumes));
}
