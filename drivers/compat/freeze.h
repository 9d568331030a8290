/* SPDX-License-Identifier: GPL-2.0 */
/* Freezing whatever file system is on a gendisk of our own. */
#ifndef RBLK_COMPAT_FREEZE_H
#define RBLK_COMPAT_FREEZE_H

#include <linux/blkdev.h>
#include <linux/fs.h>

#include <compat/probes.h>

/* Between a freeze that has succeeded and its thaw. */
struct rblk_frozen {
	struct block_device *whole;
	bool has_fs;			/* if not, nothing was frozen */
	struct super_block *sb;		/* for the kernels that want it back */
};

#ifdef RBLK_HAVE_HD_STRUCT
#define rblk_whole_get(disk)	bdget_disk(disk, 0)
#define rblk_whole_put(whole)	bdput(whole)
#else
#define rblk_whole_get(disk)	((disk)->part0)
#define rblk_whole_put(whole)	((void)(whole))
#endif

#ifndef RBLK_HAVE_BDEV_FREEZE
#define bdev_freeze freeze_bdev
#define bdev_thaw thaw_bdev
#endif

/*
 * "fsfreeze --unfreeze" can undo our freeze. The thaw then fails with -EINVAL, and the kernel
 * goes on counting the disk as frozen, so that each later freeze would do nothing.
 */
#ifdef RBLK_HAVE_HOLDER_FREEZE
static inline int rblk_freeze_whole(struct rblk_frozen *frozen)
{
	struct block_device *whole = frozen->whole;
	int err = bdev_freeze(whole);

	mutex_lock(&whole->bd_holder_lock);
	frozen->has_fs = whole->bd_holder_ops && whole->bd_holder_ops->freeze;
	mutex_unlock(&whole->bd_holder_lock);
	return err;
}

static inline int rblk_thaw_whole(struct rblk_frozen *frozen)
{
	int err = bdev_thaw(frozen->whole);

	if (err == -EINVAL)
		atomic_dec_if_positive(&frozen->whole->bd_fsfreeze_count);
	return err;
}
#else
static inline int rblk_freeze_whole(struct rblk_frozen *frozen)
{
#ifdef RBLK_HAVE_FREEZE_SB
	struct super_block *sb = bdev_freeze(frozen->whole);
#else
	struct super_block *sb = ERR_PTR(bdev_freeze(frozen->whole)) ?:
				 frozen->whole->bd_fsfreeze_sb;
#endif

	if (IS_ERR(sb))
		return (int)PTR_ERR(sb);
	/* Or that and an unmount would free it before the thaw. */
	if (sb)
		atomic_inc(&sb->s_active);
	frozen->sb = sb;
	frozen->has_fs = sb;
	return 0;
}

static inline int rblk_thaw_whole(struct rblk_frozen *frozen)
{
	struct block_device *whole = frozen->whole;
#ifdef RBLK_HAVE_FREEZE_SB
	int err = bdev_thaw(whole, frozen->sb);
#else
	int err = bdev_thaw(whole);
#endif

	mutex_lock(&whole->bd_fsfreeze_mutex);
	if (err == -EINVAL && whole->bd_fsfreeze_count) {
		whole->bd_fsfreeze_count--;
#ifndef RBLK_HAVE_FREEZE_SB
		whole->bd_fsfreeze_sb = NULL;
#endif
	}
	mutex_unlock(&whole->bd_fsfreeze_mutex);
	if (frozen->sb)
		deactivate_super(frozen->sb);
	return err;
}
#endif

static inline int rblk_freeze_disk(struct gendisk *disk, struct rblk_frozen *frozen)
{
	int err;

	frozen->whole = rblk_whole_get(disk);
	if (!frozen->whole)
		return -ENOMEM;
	err = rblk_freeze_whole(frozen);
	if (err)
		rblk_whole_put(frozen->whole);
	return err;
}

static inline int rblk_thaw_disk(struct rblk_frozen *frozen)
{
	int err = rblk_thaw_whole(frozen);

	rblk_whole_put(frozen->whole);
	return err;
}

#endif
