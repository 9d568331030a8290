/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_DISK_H
#define RBLK_DISK_H

#include <linux/blk-mq.h>
#include <linux/workqueue.h>

struct rblk_reason;
struct rblk_volume;
struct rblk_wire_disk;

/* What the block layer has of a volume. rblk_disk_remove() gives it back. */
struct rblk_disk {
	struct blk_mq_tag_set tag_set;
	struct gendisk *gendisk;	/* NULL unless it is being added, or has been */
	bool closed;			/* to new openers; set only with opens held off */
	struct work_struct limits_work;

	/* Under the volume's lock. */
	u64 sectors;			/* the most that a path has heard of */
	bool learned;			/* an ability that the gendisk has yet to offer */
};

void rblk_disk_init(struct rblk_disk *disk);
int rblk_disk_add(struct rblk_volume *volume, struct rblk_reason *why);
int rblk_disk_flush(struct rblk_disk *disk);
int rblk_disk_read(struct rblk_disk *disk, sector_t sector, struct page *page, u32 length);
bool rblk_disk_bar_opens(struct rblk_disk *disk);
void rblk_disk_allow_opens(struct rblk_disk *disk);
void rblk_disk_follow_size(struct rblk_volume *volume);
void rblk_disk_learn(struct rblk_volume *volume, const struct rblk_wire_disk *now);
void rblk_disk_offer_learned(struct rblk_volume *volume);
void rblk_disk_remove(struct rblk_disk *disk);

#endif
