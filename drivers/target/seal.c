// SPDX-License-Identifier: GPL-2.0
/*
 * Whether hosts would resume on what they left. They have its data in their
 * caches, so it must be the same disk, and nobody may have written to it since.
 *
 * The block layer's count of written sectors shows any write through the device in
 * this boot. A digest of both ends, where superblocks and partition tables are,
 * shows most of those that were made elsewhere. It can be taken only at a stop.
 */
#include <linux/blkdev.h>
#include <linux/crc32.h>
#include <linux/highmem.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include <common/reason.h>
#include <common/state-format.h>
#include <compat/bdev.h>
#include <compat/bio.h>

#include "disk.h"
#include "export.h"
#include "locks.h"
#include "seal.h"

#define RBLKT_PIECE_SECTORS	(SZ_1M >> SECTOR_SHIFT)
/* Reaches into a first partition, which starts at 1 MiB. */
#define RBLKT_END_SECTORS	(2ULL * RBLKT_PIECE_SECTORS)

/* The count at a stop that could not be recorded. Under rblkt_lock; freed at unload. */
struct rblkt_unrecorded {
	struct list_head entry;
	char id[RBLK_ID_SIZE];
	__le64 sectors_written;
};

static LIST_HEAD(rblkt_unrecorded);

u64 rblkt_sectors_written(struct block_device *bdev)
{
	return (u64)rblk_bdev_stat(bdev, sectors[STAT_WRITE]) +
	       rblk_bdev_stat(bdev, sectors[STAT_DISCARD]);
}

static int rblkt_add_pages(struct bio *bio, u32 length)
{
	while (bio->bi_iter.bi_size < length) {
		struct page *page = alloc_page(GFP_KERNEL | __GFP_ZERO);

		if (!page)
			return -ENOMEM;
		__bio_add_page(bio, page, min_t(u32, length - bio->bi_iter.bi_size, PAGE_SIZE), 0);
	}
	return 0;
}

static int rblkt_digest_piece(struct block_device *bdev, u64 sector, u32 length, u32 *digest)
{
	struct bio *bio = bio_alloc(bdev, DIV_ROUND_UP(length, PAGE_SIZE), REQ_OP_READ, GFP_KERNEL);
	rblk_bio_iter_all iter;
	struct bio_vec *vec;
	int err;

	bio->bi_iter.bi_sector = sector;
	err = rblkt_add_pages(bio, length) ?: submit_bio_wait(bio);
	bio_for_each_segment_all(vec, bio, iter) {
		*digest = crc32_le(*digest, page_address(vec->bv_page), vec->bv_len);
	}
	bio_free_pages(bio);
	bio_put(bio);
	return err;
}

static int rblkt_digest_range(struct block_device *bdev, u64 sector, u64 end, u32 *digest)
{
	int err = 0;

	for (; sector < end && !err; sector += RBLKT_PIECE_SECTORS) {
		u32 count = min_t(u64, end - sector, RBLKT_PIECE_SECTORS);

		err = rblkt_digest_piece(bdev, sector, count << SECTOR_SHIFT, digest);
	}
	return err;
}

/* Of the first @sectors, so that a disk may grow meanwhile. */
static int rblkt_digest(struct block_device *bdev, u64 sectors, u32 *digest)
{
	u64 end = round_down(sectors, bdev_logical_block_size(bdev) >> SECTOR_SHIFT);
	u64 length = min(end, RBLKT_END_SECTORS);

	*digest = ~0;
	return rblkt_digest_range(bdev, 0, length, digest) ?:
	       rblkt_digest_range(bdev, end - length, end, digest);
}

void rblkt_seal_describe(struct rblkt_export *export)
{
	struct rblk_state_disk *seal = &export->seal;

	*seal = (struct rblk_state_disk) {
		.sectors		= cpu_to_le64(rblkt_disk_sectors(export)),
		.logical_block_size	= cpu_to_le32(bdev_logical_block_size(export->disk.bdev)),
		.sectors_written	= cpu_to_le64(rblkt_sectors_written(export->disk.bdev)),
		.boot			= cpu_to_le64(ktime_to_ns(ktime_mono_to_real(0))),
	};
	strscpy((char *)seal->export_name, rblkt_export_name(export), RBLK_NAME_SIZE);
	strscpy((char *)seal->own_id, export->settings.disk_id, RBLK_ID_SIZE);
}

/* For a stopping export, after its last write. Returns whether the seal has a digest. */
bool rblkt_seal_close(struct rblkt_export *export)
{
	struct rblk_state_disk *seal = &export->seal;
	u32 digest;

	seal->sectors = cpu_to_le64(rblkt_disk_sectors(export));
	seal->sectors_written = cpu_to_le64(rblkt_sectors_written(export->disk.bdev));
	if (!export->has_state_file || !READ_ONCE(export->nr_attachments) ||
	    rblkt_disk_gone(export) ||
	    rblkt_digest(export->disk.bdev, le64_to_cpu(seal->sectors), &digest))
		return false;
	seal->digest = cpu_to_le32(digest);
	return true;
}

static struct rblkt_unrecorded *rblkt_unrecorded_find(const struct rblkt_export *export)
{
	struct rblkt_unrecorded *each;

	list_for_each_entry(each, &rblkt_unrecorded, entry)
		if (!strcmp(each->id, export->id))
			return each;
	return NULL;
}

/* Or the next start would take its hosts' own writes for a stranger's. */
void rblkt_seal_remember(struct rblkt_export *export)
{
	struct rblkt_unrecorded *stop;

	rblkt_take_lock();
	stop = rblkt_unrecorded_find(export);
	if (!stop) {
		stop = kmalloc(sizeof(*stop), GFP_KERNEL);
		if (stop)
			list_add(&stop->entry, &rblkt_unrecorded);
	}
	if (stop) {
		strscpy(stop->id, export->id, sizeof(stop->id));
		stop->sectors_written = export->seal.sectors_written;
	}
	rblkt_drop_lock();
}

static bool rblkt_as_remembered(const struct rblkt_export *export)
{
	const struct rblkt_unrecorded *stop;
	bool same;

	rblkt_take_lock();
	stop = rblkt_unrecorded_find(export);
	same = stop && stop->sectors_written == export->seal.sectors_written;
	rblkt_drop_lock();
	return same;
}

void rblkt_seal_exit(void)
{
	struct rblkt_unrecorded *each, *next;

	list_for_each_entry_safe(each, next, &rblkt_unrecorded, entry)
		kfree(each);
}

/* Returns how the disk is plainly not the one in @before, or NULL. */
static const char *rblkt_difference(const struct rblk_state_disk *now,
				    const struct rblk_state_disk *before)
{
	if (now->own_id[0] && before->own_id[0] &&
	    memcmp(now->own_id, before->own_id, RBLK_ID_SIZE))
		return "is another disk";
	if (before->logical_block_size && now->logical_block_size != before->logical_block_size)
		return "has sectors of another size";
	return le64_to_cpu(now->sectors) < le64_to_cpu(before->sectors) ? "is smaller" : NULL;
}

/* The count starts at zero with each boot, and with each new device. */
static bool rblkt_counted_writes(const struct rblk_state_disk *now, const struct rblk_state *state)
{
	const struct rblk_state_count *counts = state->lineage.counts;
	unsigned int i;

	/* The export has been on another host, and nothing was written here meanwhile. */
	for (i = 0; i < RBLK_STATE_MAX_BOOTS; i++)
		if (counts[i].boot == now->boot &&
		    counts[i].sectors_written == now->sectors_written)
			return false;
	/* Format 1 has no count from an orderly stop to compare with. */
	if (!state->disk.logical_block_size &&
	    (le32_to_cpu(state->head.flags) & RBLK_STATE_FLUSHED))
		return false;
	return now->sectors_written && now->sectors_written != state->disk.sectors_written;
}

/*
 * After rblkt_seal_describe(). Returns 0 if the hosts of @state may resume, and -ESTALE
 * if they never can. Any other error leaves them waiting for their own disk.
 */
int rblkt_seal_check(struct rblkt_export *export, const struct rblk_state *state,
		     struct rblk_reason *why)
{
	const char *difference = rblkt_difference(&export->seal, &state->disk);
	u32 digest;
	int err;

	if (difference)
		return rblk_explain(why, -EMEDIUMTYPE,
				    "hosts are waiting for the disk that had this id, and %pg %s",
				    export->disk.bdev, difference);
	if (rblkt_counted_writes(&export->seal, state) && !rblkt_as_remembered(export))
		return -ESTALE;
	if (!(le32_to_cpu(state->head.flags) & RBLK_STATE_SEALED))
		return 0;

	err = rblkt_digest(export->disk.bdev, le64_to_cpu(state->disk.sectors), &digest);
	if (err)
		return rblk_explain(why, -EIO,
				    "cannot read %pg (%pe), to see that it is as its hosts left it",
				    export->disk.bdev, ERR_PTR(err));
	return digest == le32_to_cpu(state->disk.digest) ? 0 : -ESTALE;
}
