// SPDX-License-Identifier: GPL-2.0
/*
 * A device-mapper target for tests, which is as slow as a disk: it serves bios one at
 * a time, in order. Its table is "0 SECTORS paced DEVICE BYTES_PER_SECOND SEEK_US
 * [FLUSH_US]". With the last it has a write cache, and does nothing else during a flush.
 */
#include <linux/bio.h>
#include <linux/delay.h>
#include <linux/device-mapper.h>
#include <linux/module.h>

struct paced {
	struct dm_dev *lower;
	u32 rate;
	u32 seek_us;
	u32 flush_us;
	struct workqueue_struct *wq;	/* ordered */

	spinlock_t lock;		/* guards the rest */
	ktime_t free_at;
	sector_t head;
};

struct paced_bio {
	struct work_struct work;
	ktime_t due;
};

/* The times are fixed on arrival, so that a worker that wakes late catches up. */
static void paced_serve(struct work_struct *work)
{
	struct paced_bio *waiting = container_of(work, struct paced_bio, work);
	s64 early_us = ktime_us_delta(waiting->due, ktime_get());

	if (early_us > 0)
		usleep_range(early_us, early_us + 100);
	submit_bio(dm_bio_from_per_bio_data(waiting, sizeof(*waiting)));
}

static int paced_map(struct dm_target *target, struct bio *bio)
{
	struct paced_bio *waiting = dm_per_bio_data(bio, sizeof(*waiting));
	struct paced *paced = target->private;
	u64 us = div_u64((u64)bio->bi_iter.bi_size * USEC_PER_SEC, paced->rate);

	bio_set_dev(bio, paced->lower->bdev);
	INIT_WORK(&waiting->work, paced_serve);

	spin_lock(&paced->lock);
	if (bio_sectors(bio)) {
		if (bio->bi_iter.bi_sector != paced->head)
			us += paced->seek_us;
		paced->head = bio_end_sector(bio);
	} else {
		us = paced->flush_us;
	}
	paced->free_at = ktime_add_us(max(paced->free_at, ktime_get()), us);
	waiting->due = paced->free_at;
	queue_work(paced->wq, &waiting->work);
	spin_unlock(&paced->lock);
	return DM_MAPIO_SUBMITTED;
}

static void paced_destroy(struct dm_target *target)
{
	struct paced *paced = target->private;

	if (paced->wq)
		destroy_workqueue(paced->wq);
	if (paced->lower)
		dm_put_device(target, paced->lower);
	kfree(paced);
}

static int paced_create(struct dm_target *target, unsigned int argc, char **argv)
{
	struct paced *paced = kzalloc(sizeof(*paced), GFP_KERNEL);

	if (!paced)
		return -ENOMEM;
	target->private = paced;
	target->per_io_data_size = sizeof(struct paced_bio);
	spin_lock_init(&paced->lock);
	paced->wq = alloc_ordered_workqueue("paced", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	target->flush_supported = argc == 4 && !kstrtou32(argv[3], 10, &paced->flush_us);
	target->num_flush_bios = target->flush_supported;
	if (paced->wq && (argc == 3 || target->flush_supported) &&
	    !kstrtou32(argv[1], 10, &paced->rate) && paced->rate &&
	    !kstrtou32(argv[2], 10, &paced->seek_us) &&
	    !dm_get_device(target, argv[0], dm_table_get_mode(target->table), &paced->lower))
		return 0;

	target->error = "It takes a device, a rate, a seek time, and perhaps a flush time";
	paced_destroy(target);
	return -EINVAL;
}

static struct target_type paced_type = {
	.name = "paced",
	.version = { 1, 0, 0 },
	.module = THIS_MODULE,
	.ctr = paced_create,
	.dtr = paced_destroy,
	.map = paced_map,
};

static int __init paced_init(void)
{
	return dm_register_target(&paced_type);
}
module_init(paced_init);

static void __exit paced_exit(void)
{
	dm_unregister_target(&paced_type);
}
module_exit(paced_exit);

MODULE_DESCRIPTION("Device-mapper target of limited speed, for rblk's tests");
MODULE_LICENSE("GPL");
