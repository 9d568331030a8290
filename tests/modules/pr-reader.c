// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a disk's reservation through pr_ops, for which Linux 6.12 has no ioctl. A read of the
 * parameter "report" gives the generation, the type, the holder's key, the number of keys, and
 * the first two of those. The module does not load on a kernel that cannot ask.
 */
#include <linux/blkdev.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>

#include <compat/pr.h>

#define ROOM	2U

static char *disk;
module_param(disk, charp, 0444);

static int describe(struct block_device *bdev, struct pr_keys *keys, char *text)
{
#ifdef RBLK_HAVE_PR_READ
	const struct pr_ops *ops = bdev->bd_disk->fops->pr_ops;
	struct pr_held_reservation held;
	int length;

	keys->num_keys = ROOM;
	if (ops->pr_read_keys(bdev, keys) || ops->pr_read_reservation(bdev, &held) ||
	    held.generation != keys->generation)
		return -EIO;
	length = sprintf(text, "%u %u %llu %u", held.generation, held.type, held.key,
			 keys->num_keys);
	for (u32 i = 0; i < min(keys->num_keys, ROOM); i++)
		length += sprintf(text + length, " %llu", keys->keys[i]);
	return length;
#else
	return -EOPNOTSUPP;
#endif
}

static int get_report(char *text, const struct kernel_param *param)
{
	struct file *file = filp_open(disk, O_RDONLY, 0);
	struct pr_keys *keys;
	int length;

	if (IS_ERR(file))
		return (int)PTR_ERR(file);
	keys = kzalloc(struct_size(keys, keys, ROOM), GFP_KERNEL);
	length = keys ? describe(I_BDEV(file->f_mapping->host), keys, text) : -ENOMEM;
	kfree(keys);
	fput(file);
	return length;
}
module_param_call(report, NULL, get_report, NULL, 0400);

static int __init pr_reader_init(void)
{
#ifdef RBLK_HAVE_PR_READ
	return disk ? 0 : -EINVAL;
#else
	return -EOPNOTSUPP;
#endif
}
module_init(pr_reader_init);

static void __exit pr_reader_exit(void)
{
}
module_exit(pr_reader_exit);

MODULE_DESCRIPTION("Reads a disk's persistent reservation, for rblk's tests");
MODULE_LICENSE("GPL");
