/* SPDX-License-Identifier: GPL-2.0 */
/* A gendisk of our own, while it is in use. */
#ifndef RBLK_COMPAT_GENDISK_H
#define RBLK_COMPAT_GENDISK_H

#include <linux/backing-dev.h>
#include <linux/blkdev.h>

#include <compat/bio.h>
#include <compat/probes.h>

#ifdef RBLK_HAVE_OPEN_GENDISK
#define rblk_open_subject	gendisk
#define rblk_open_mode		blk_mode_t

static inline struct gendisk *rblk_opened_disk(struct gendisk *disk)
{
	return disk;
}
#else
#define rblk_open_subject	block_device
#define rblk_open_mode		fmode_t

static inline struct gendisk *rblk_opened_disk(struct block_device *bdev)
{
	return bdev->bd_disk;
}
#endif

#ifndef RBLK_HAVE_CAPACITY_NOTIFY
#define set_capacity_and_notify(disk, size) set_capacity_revalidate_and_notify(disk, size, true)
#endif

/* The openers of the whole device count those of its partitions too. */
static inline int rblk_bdev_openers(struct block_device *whole)
{
#ifdef RBLK_HAVE_DISK_OPENERS
	return (int)disk_openers(whole->bd_disk);
#else
	return whole->bd_openers;
#endif
}

#ifdef RBLK_HAVE_HD_STRUCT
#define rblk_disk_bdi(disk) ((disk)->queue->backing_dev_info)

/* Here a disk has a block device only while somebody holds one. */
static inline struct block_device *rblk_trylock_opens(struct gendisk *disk)
{
	struct block_device *whole = bdget_disk(disk, 0);

	if (!whole || mutex_trylock(&whole->bd_mutex))
		return whole;
	bdput(whole);
	return NULL;
}

static inline void rblk_unlock_opens(struct block_device *whole)
{
	mutex_unlock(&whole->bd_mutex);
	bdput(whole);
}

static inline void rblk_disk_bio_init(struct bio *bio, struct gendisk *disk, struct bio_vec *vecs,
				      unsigned short max_vecs, blk_opf_t opf)
{
	(bio_init)(bio, vecs, max_vecs);
	bio->bi_disk = disk;
	bio->bi_opf = opf;
	bio_associate_blkg(bio);
}
#else
#define rblk_disk_bdi(disk) ((disk)->bdi)

/* Returns the whole device, with opens and closes held off, or NULL if one is under way. */
static inline struct block_device *rblk_trylock_opens(struct gendisk *disk)
{
	return mutex_trylock(&disk->open_mutex) ? disk->part0 : NULL;
}

static inline void rblk_unlock_opens(struct block_device *whole)
{
	mutex_unlock(&whole->bd_disk->open_mutex);
}

static inline void rblk_disk_bio_init(struct bio *bio, struct gendisk *disk, struct bio_vec *vecs,
				      unsigned short max_vecs, blk_opf_t opf)
{
	bio_init(bio, disk->part0, vecs, max_vecs, opf);
}
#endif

#endif
