/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_LANDMARKS_H
#define RBLK_LANDMARKS_H

#include <linux/blk-mq.h>
#include <linux/sizes.h>

struct rblk_volume;

#define RBLK_NR_LANDMARKS	6
/* A landmark is one sector. It is read with its neighbours, to suit the disk's block size. */
#define RBLK_LANDMARK_BLOCK	SZ_4K
#define RBLK_LAST_LANDMARK	((SZ_1M + SZ_64K) >> SECTOR_SHIFT)

/* Part of a volume, and under its lock. Each set has a bit for each landmark. */
struct rblk_landmarks {
	struct page *survey_page;	/* NULL if the volume has no landmarks */
	struct page *check_page;	/* for whoever runs the replay */
	bool are_ours;			/* no other attachment may write */
	bool survey_due;
	unsigned long surveyed;		/* when the last survey began */
	u8 settled;			/* the set that has been read since it was last written */
	u8 known;			/* those of them that hold a superblock, durably */
	u8 touched;			/* the set that was written since the last survey began */
	u32 sums[RBLK_NR_LANDMARKS];	/* of those that are known */
};

static inline bool rblk_near_landmarks(const struct request *rq)
{
	return op_is_write(req_op(rq)) && blk_rq_pos(rq) <= RBLK_LAST_LANDMARK;
}

/* These need the volume's lock. */
void rblk_landmarks_touch(struct rblk_landmarks *landmarks, const struct request *rq);
void rblk_landmarks_resume(struct rblk_landmarks *landmarks, bool are_ours);

int rblk_landmarks_create(struct rblk_volume *volume);
bool rblk_landmarks_want_survey(struct rblk_volume *volume);
void rblk_landmarks_survey(struct rblk_volume *volume);
bool rblk_landmark_find(struct rblk_volume *volume, unsigned int index, sector_t *block);
bool rblk_landmark_stands(struct rblk_volume *volume, unsigned int index);
void rblk_landmarks_destroy(struct rblk_landmarks *landmarks);

#endif
