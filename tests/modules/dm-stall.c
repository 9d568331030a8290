// SPDX-License-Identifier: GPL-2.0
/*
 * A device-mapper target for tests, which parks chosen bios while later ones
 * overtake them. Its table is "0 SECTORS stall DEVICE [cache]". With that word it
 * claims to have a write cache and FUA, whatever the device has.
 *
 * It is steered through its parameters, so that a shell need start no process:
 *
 *	read, write, flush	how many of the next such bios to park
 *	fail_flush	how many of the next flushes fail, as they come or are released
 *	parked		how many are parked
 *	release		any write lets them go on, and parks no more
 */
#include <linux/bio.h>
#include <linux/device-mapper.h>
#include <linux/module.h>
#include <linux/spinlock.h>

static DEFINE_SPINLOCK(stall_lock);
static struct bio_list parked_bios;
static unsigned int reads_to_park, writes_to_park, flushes_to_park, flushes_to_fail, parked;

static bool stall_fails(struct bio *bio)
{
	bool fails;

	spin_lock(&stall_lock);
	fails = !bio_sectors(bio) && flushes_to_fail;
	flushes_to_fail -= fails;
	spin_unlock(&stall_lock);
	return fails;
}

static void stall_release(void)
{
	struct bio_list bios;
	struct bio *bio;

	spin_lock(&stall_lock);
	bios = parked_bios;
	bio_list_init(&parked_bios);
	reads_to_park = 0;
	writes_to_park = 0;
	flushes_to_park = 0;
	parked = 0;
	spin_unlock(&stall_lock);

	while ((bio = bio_list_pop(&bios))) {
		if (stall_fails(bio))
			bio_io_error(bio);
		else
			submit_bio(bio);
	}
}

static bool stall_park(struct bio *bio, unsigned int *to_park)
{
	bool park;

	spin_lock(&stall_lock);
	park = *to_park;
	if (park) {
		--*to_park;
		parked++;
		bio_list_add(&parked_bios, bio);
	}
	spin_unlock(&stall_lock);
	return park;
}

/* Only a bvec that is longer than this kernel allows can give such a segment. */
static void stall_check_segments(struct bio *bio)
{
	struct bvec_iter iter;
	struct bio_vec segment;

	if (!bio_has_data(bio))
		return;
	bio_for_each_segment(segment, bio, iter)
		WARN_ON_ONCE(segment.bv_offset + segment.bv_len > PAGE_SIZE);
}

static int stall_map(struct dm_target *target, struct bio *bio)
{
	struct dm_dev *lower = target->private;

	stall_check_segments(bio);
	bio_set_dev(bio, lower->bdev);
	/* A flush is a write of nothing. */
	if (!bio_sectors(bio) && stall_park(bio, &flushes_to_park))
		return DM_MAPIO_SUBMITTED;
	if (!bio_sectors(bio))
		return stall_fails(bio) ? DM_MAPIO_KILL : DM_MAPIO_REMAPPED;

	bio->bi_iter.bi_sector = dm_target_offset(target, bio->bi_iter.bi_sector);
	if (bio_op(bio) == REQ_OP_READ && stall_park(bio, &reads_to_park))
		return DM_MAPIO_SUBMITTED;
	if (bio_op(bio) == REQ_OP_WRITE && stall_park(bio, &writes_to_park))
		return DM_MAPIO_SUBMITTED;
	return DM_MAPIO_REMAPPED;
}

static int stall_create(struct dm_target *target, unsigned int argc, char **argv)
{
	struct dm_dev *lower;
	int err;

	if (argc != 1 && (argc != 2 || strcmp(argv[1], "cache"))) {
		target->error = "It takes a device, and perhaps \"cache\"";
		return -EINVAL;
	}
	err = dm_get_device(target, argv[0], dm_table_get_mode(target->table), &lower);
	if (err) {
		target->error = "Cannot open the device";
		return err;
	}
	target->private = lower;
	target->num_flush_bios = 1;
	target->flush_supported = argc == 2;
	target->num_discard_bios = 1;
	target->num_write_zeroes_bios = 1;
	return 0;
}

static void stall_destroy(struct dm_target *target)
{
	dm_put_device(target, target->private);
}

/* Suspending waits for every bio. */
static void stall_presuspend(struct dm_target *target)
{
	stall_release();
}

static int stall_iterate_devices(struct dm_target *target, iterate_devices_callout_fn fn,
				 void *data)
{
	return fn(target, target->private, 0, target->len, data);
}

static struct target_type stall_type = {
	.name = "stall",
	.version = { 1, 0, 0 },
	.module = THIS_MODULE,
	.ctr = stall_create,
	.dtr = stall_destroy,
	.map = stall_map,
	.presuspend = stall_presuspend,
	.iterate_devices = stall_iterate_devices,
};

static int release_set(const char *value, const struct kernel_param *param)
{
	stall_release();
	return 0;
}

module_param_named(read, reads_to_park, uint, 0644);
module_param_named(write, writes_to_park, uint, 0644);
module_param_named(flush, flushes_to_park, uint, 0644);
module_param_named(fail_flush, flushes_to_fail, uint, 0644);
module_param(parked, uint, 0444);
module_param_call(release, release_set, NULL, NULL, 0200);

static int __init stall_init(void)
{
	return dm_register_target(&stall_type);
}
module_init(stall_init);

static void __exit stall_exit(void)
{
	dm_unregister_target(&stall_type);
}
module_exit(stall_exit);

MODULE_DESCRIPTION("Device-mapper target that parks bios, for rblk's tests");
MODULE_LICENSE("GPL");
