// SPDX-License-Identifier: GPL-2.0
/*
 * Landmarks: the sectors where superblocks lie, as this volume left them. A target that
 * has crashed cannot tell whether its disk was then mounted or repaired from a rescue
 * system, or on another machine. Either rewrites a superblock, so the node can.
 *
 * What a write put there cannot be told from its pages, which may have been changing. So
 * a sector that is written becomes unknown, until a survey has flushed it and read it back.
 * It counts only if it then holds a superblock: one that was discarded or never written
 * may change by itself, or differ between the halves of a mirror.
 */
#include <linux/bits.h>
#include <linux/gfp.h>
#include <linux/jhash.h>
#include <linux/jiffies.h>
#include <linux/mm.h>

#include <common/convert.h>

#include "disk.h"
#include "fence.h"
#include "landmarks.h"
#include "volume.h"

#define RBLK_SURVEY_INTERVAL_MS	2000
#define RBLK_ALL_LANDMARKS	GENMASK(RBLK_NR_LANDMARKS - 1, 0)

struct rblk_place {
	u32 offset;			/* of its sector, in bytes */
	u16 magic_offset;		/* within that */
	const char *magic;
};

/* On the whole disk, and in its first partition or logical volume. */
static const struct rblk_place rblk_places[RBLK_NR_LANDMARKS] = {
	{ 0,			0,	"XFSB" },
	{ SZ_1K,		56,	"\x53\xef" },	/* ext4 */
	{ SZ_64K,		64,	"_BHRfS_M" },
	{ SZ_1M,		0,	"XFSB" },
	{ SZ_1M + SZ_1K,	56,	"\x53\xef" },
	{ SZ_1M + SZ_64K,	64,	"_BHRfS_M" },
};

static sector_t rblk_landmark_block(unsigned int index)
{
	return round_down(rblk_places[index].offset, RBLK_LANDMARK_BLOCK) >> SECTOR_SHIFT;
}

/* In a @page that its block has been read into. */
static const char *rblk_landmark_data(struct page *page, unsigned int index)
{
	return page_address(page) + rblk_places[index].offset % RBLK_LANDMARK_BLOCK;
}

static u32 rblk_landmark_sum(struct page *page, unsigned int index)
{
	return jhash(rblk_landmark_data(page, index), SECTOR_SIZE, 0);
}

static bool rblk_holds_superblock(struct page *page, unsigned int index)
{
	const struct rblk_place *place = &rblk_places[index];

	return !memcmp(rblk_landmark_data(page, index) + place->magic_offset, place->magic,
		       strlen(place->magic));
}

/* For a write that has been answered, well or badly, or whose connection has ended. */
void rblk_landmarks_touch(struct rblk_landmarks *landmarks, const struct request *rq)
{
	unsigned int index;

	for (index = 0; index < RBLK_NR_LANDMARKS; index++) {
		sector_t sector = rblk_places[index].offset >> SECTOR_SHIFT;

		if (sector < blk_rq_pos(rq) || sector >= blk_rq_pos(rq) + blk_rq_sectors(rq))
			continue;
		landmarks->settled &= ~BIT(index);
		landmarks->known &= ~BIT(index);
		landmarks->touched |= BIT(index);
		landmarks->survey_due = true;
	}
}

/* For a connection that is coming up. An outage may have cut the last survey short. */
void rblk_landmarks_resume(struct rblk_landmarks *landmarks, bool are_ours)
{
	landmarks->are_ours = are_ours;
	if (!are_ours) {
		landmarks->settled = 0;
		landmarks->known = 0;
	}
	landmarks->survey_due = landmarks->settled != RBLK_ALL_LANDMARKS;
}

static void rblk_landmark_read(struct rblk_volume *volume, unsigned int index)
{
	struct rblk_landmarks *landmarks = &volume->landmarks;
	sector_t block = rblk_landmark_block(index);
	struct page *page = landmarks->survey_page;

	if ((READ_ONCE(landmarks->settled) & BIT(index)) ||
	    block + (RBLK_LANDMARK_BLOCK >> SECTOR_SHIFT) > get_capacity(volume->disk.gendisk) ||
	    rblk_disk_read(&volume->disk, block, page, RBLK_LANDMARK_BLOCK))
		return;

	spin_lock_bh(&volume->lock);
	if (landmarks->are_ours && !(landmarks->touched & BIT(index))) {
		landmarks->settled |= BIT(index);
		landmarks->sums[index] = rblk_landmark_sum(page, index);
		if (rblk_holds_superblock(page, index))
			landmarks->known |= BIT(index);
	}
	spin_unlock_bh(&volume->lock);
}

/* A write that is still to be fenced could land after the survey, and unseen. */
static bool rblk_survey_possible(const struct rblk_volume *volume)
{
	lockdep_assert_held(&volume->lock);

	return volume->landmarks.survey_page && volume->landmarks.are_ours &&
	       volume->landmarks.survey_due && !rblk_fences_owed(&volume->fences);
}

bool rblk_landmarks_want_survey(struct rblk_volume *volume)
{
	bool wanted;

	spin_lock_bh(&volume->lock);
	wanted = rblk_survey_possible(volume) &&
		 rblk_ms_since(volume->landmarks.surveyed) >= RBLK_SURVEY_INTERVAL_MS;
	spin_unlock_bh(&volume->lock);
	return wanted;
}

/* One at a time. It waits for the disk, like any other user of the volume. */
void rblk_landmarks_survey(struct rblk_volume *volume)
{
	struct rblk_landmarks *landmarks = &volume->landmarks;
	unsigned int index;
	u8 touched = 0;
	bool possible;

	spin_lock_bh(&volume->lock);
	possible = rblk_survey_possible(volume);
	if (possible) {
		swap(touched, landmarks->touched);
		landmarks->survey_due = false;
		landmarks->surveyed = jiffies;
	}
	spin_unlock_bh(&volume->lock);
	if (!possible)
		return;

	if (touched && rblk_disk_flush(&volume->disk)) {
		spin_lock_bh(&volume->lock);
		landmarks->touched |= touched;
		spin_unlock_bh(&volume->lock);
		return;
	}
	for (index = 0; index < RBLK_NR_LANDMARKS; index++)
		rblk_landmark_read(volume, index);
}

/* Returns whether that landmark is known, and so its @block worth reading into the check page. */
bool rblk_landmark_find(struct rblk_volume *volume, unsigned int index, sector_t *block)
{
	*block = rblk_landmark_block(index);
	return READ_ONCE(volume->landmarks.known) & BIT(index);
}

/* Whether the check page has it unchanged. No survey changes one that is known. */
bool rblk_landmark_stands(struct rblk_volume *volume, unsigned int index)
{
	const struct rblk_landmarks *landmarks = &volume->landmarks;

	return landmarks->sums[index] == rblk_landmark_sum(landmarks->check_page, index);
}

/* For an admitted volume that has no disk yet. */
int rblk_landmarks_create(struct rblk_volume *volume)
{
	struct rblk_landmarks *landmarks = &volume->landmarks;

	if (le32_to_cpu(volume->geometry.logical_block_size) > RBLK_LANDMARK_BLOCK)
		return 0;
	landmarks->check_page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	landmarks->survey_page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	return landmarks->check_page && landmarks->survey_page ? 0 : -ENOMEM;
}

void rblk_landmarks_destroy(struct rblk_landmarks *landmarks)
{
	if (landmarks->survey_page)
		__free_page(landmarks->survey_page);
	if (landmarks->check_page)
		__free_page(landmarks->check_page);
}
