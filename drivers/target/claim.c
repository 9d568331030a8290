// SPDX-License-Identifier: GPL-2.0
/* Taking the backing device for an export's sole use, and giving it back. */
#include <linux/blkdev.h>

#include <common/reason.h>
#include <compat/bdev.h>
#include <compat/claim.h>

#include "claim.h"
#include "disk.h"
#include "export.h"

static int rblkt_open_failed(const char *path, int err, struct rblk_reason *why)
{
	switch (err) {
	case -EBUSY:
		return rblk_explain(why, err,
				    "%s is in use: it is mounted, exported, or part of another device",
				    path);
	case -ENOENT:
		return rblk_explain(why, err, "%s does not exist", path);
	case -ENOTBLK:
		return rblk_explain(why, err, "%s is not a block device", path);
	case -EACCES:
	case -EROFS:
		return rblk_explain(why, err,
				    "%s cannot be written; export it read-only",
				    path);
	default:
		return rblk_explain(why, err, "cannot open %s: %pe", path,
				    ERR_PTR(err));
	}
}

int rblkt_disk_open(struct rblkt_export *export, struct rblk_reason *why)
{
	const char *path = export->settings.path;
	struct block_device *bdev;
	int err;

	err = rblk_claim_open(&export->disk, path, export->settings.read_only);
	if (err)
		return rblkt_open_failed(path, err, why);

	bdev = export->disk.bdev;
	if (bdev_is_zoned(bdev))
		err = rblk_explain(why, -EOPNOTSUPP,
				   "%s is zoned, which rblk does not support", path);
	else if (!rblk_bdev_diskseq(bdev) && (bdev->bd_disk->flags & GENHD_FL_REMOVABLE))
		err = rblk_explain(why, -EOPNOTSUPP,
				   "%s has a removable medium, and this kernel would not tell when it is changed",
				   path);
	else if (!bdev_nr_sectors(bdev))
		err = rblk_explain(why, -ENOMEDIUM, "%s has a size of zero", path);
	if (err) {
		rblk_claim_close(&export->disk);
		return err;
	}
	export->diskseq = rblk_bdev_diskseq(bdev);
	export->sectors = bdev_nr_sectors(bdev);
	atomic_set(&export->disk_gone, false);
	return 0;
}

/* Our bios pass the page cache by; what is in it must not land later. */
int rblkt_disk_sync(struct rblkt_export *export, struct rblk_reason *why)
{
	if (sync_blockdev(export->disk.bdev))
		return rblk_explain(why, -EIO, "cannot write what this host has cached for %s",
				    export->settings.path);
	return 0;
}

int rblkt_disk_flush(struct rblkt_export *export)
{
	if (rblkt_disk_gone(export))
		return -ENOMEDIUM;
	return export->settings.read_only ? 0 : blkdev_issue_flush(export->disk.bdev);
}

void rblkt_disk_close(struct rblkt_export *export)
{
	invalidate_bdev(export->disk.bdev);
	rblkt_index_remove(export);
	rblk_claim_close(&export->disk);
}
