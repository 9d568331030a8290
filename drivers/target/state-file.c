// SPDX-License-Identifier: GPL-2.0
/*
 * Reading and writing a state file, or the roster's. Each has two copies, written and synced
 * in turn, so a crash leaves one whole and damage to one brings back nothing old.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include <common/reason.h>
#include <common/roster.h>
#include <common/state-format.h>

#include "state-file.h"

#define RBLKT_STATE_PIECE	SZ_4K

static char *state_dir = "/var/lib/rblk";
module_param(state_dir, charp, 0444);
MODULE_PARM_DESC(state_dir, "Directory of the exports' state files");

static struct file *rblkt_open_in_state_dir(const char *name, const char *suffix, int flags)
{
	char *path = kasprintf(GFP_KERNEL, "%s/%s%s", state_dir, name, suffix);
	struct file *file;

	if (!path)
		return ERR_PTR(-ENOMEM);
	file = filp_open(path, flags | O_NOFOLLOW, 0600);
	kfree(path);
	return file;
}

static struct file *rblkt_state_open(const char *id)
{
	return rblkt_open_in_state_dir(id, ".state", O_RDWR | O_CREAT);
}

static int rblkt_state_failed(const char *id, int err, struct rblk_reason *why)
{
	return rblk_explain(why, -EIO, "cannot use the state file %s/%s.state: %pe",
			    state_dir, id, ERR_PTR(err));
}

static ssize_t rblkt_state_pread(void *file, void *buffer, size_t size, loff_t position)
{
	return kernel_read(file, buffer, size, &position);
}

int rblkt_state_read(const char *id, struct rblk_state *state, struct rblk_reason *why)
{
	struct file *file = rblkt_state_open(id);
	int err;

	if (IS_ERR(file))
		return rblkt_state_failed(id, PTR_ERR(file), why);

	err = rblk_state_decode(state, rblkt_state_pread, file);
	if (err == -EUCLEAN) {
		if (i_size_read(file_inode(file)))
			pr_warn("%pD is damaged, so no earlier host can resume, and any reservation is lost\n",
				file);
		memset(state, 0, sizeof(*state));
		err = 0;
	}
	fput(file);

	if (err == -EPROTONOSUPPORT)
		return rblk_explain(why, -EIO,
				    "a later release wrote %s/%s.state; go back to that release, or remove the file",
				    state_dir, id);
	return err ? rblkt_state_failed(id, err, why) : 0;
}

/*
 * With @scratch, which takes one piece, it skips those that the file has already. Never
 * the first, since success also tells the caller that the file can be written.
 */
static int rblkt_write_copy(struct file *file, const u8 *record, size_t length, loff_t start,
			    void *scratch)
{
	size_t offset;

	for (offset = 0; offset < length; offset += RBLKT_STATE_PIECE) {
		size_t size = min_t(size_t, length - offset, RBLKT_STATE_PIECE);
		loff_t position = start + (loff_t)offset;
		ssize_t written;

		if (scratch && offset && rblkt_state_pread(file, scratch, size, position) == size &&
		    !memcmp(scratch, record + offset, size))
			continue;
		written = kernel_write(file, record + offset, size, &position);
		if (written != size)
			return written < 0 ? (int)written : -ENOSPC;
	}
	return vfs_fsync(file, 1);
}

/* Takes over @file, which may be an error. */
static int rblkt_write_copies(struct file *file, const void *record, size_t length, loff_t stride,
			      enum rblkt_write_mode mode)
{
	void *scratch = NULL;
	int copy, err = 0;

	if (IS_ERR(file))
		return (int)PTR_ERR(file);

	if (mode == RBLKT_WRITE_CHANGES)
		scratch = kmalloc(RBLKT_STATE_PIECE, GFP_KERNEL);
	for (copy = 0; copy < RBLK_STATE_COPIES && !err; copy++)
		err = rblkt_write_copy(file, record, length, copy * stride, scratch);
	kfree(scratch);
	fput(file);
	return err;
}

int rblkt_state_write(const char *id, struct rblk_state *state, enum rblkt_write_mode mode,
		      struct rblk_reason *why)
{
	size_t length = rblk_state_encode(state);
	int err = rblkt_write_copies(rblkt_state_open(id), state, length, RBLK_STATE_STRIDE, mode);

	return err ? rblkt_state_failed(id, err, why) : 0;
}

static int rblkt_roster_failed(int err, struct rblk_reason *why)
{
	if (err == -EUCLEAN || err == -EPROTONOSUPPORT)
		return rblk_explain(why, -EIO,
				    "%s/%s is %s; put it back, or remove it to unfence every host",
				    state_dir, RBLK_ROSTER_FILE,
				    err == -EUCLEAN ? "damaged" : "a later release's");
	return rblk_explain(why, -EIO, "cannot use %s/" RBLK_ROSTER_FILE ": %pe", state_dir,
			    ERR_PTR(err));
}

int rblkt_roster_read(struct rblk_roster *roster, struct rblk_reason *why)
{
	struct file *file = rblkt_open_in_state_dir(RBLK_ROSTER_FILE, "", O_RDONLY);
	int err = PTR_ERR_OR_ZERO(file);

	if (!err) {
		err = rblk_roster_decode(roster, rblkt_state_pread, file);
		if (err == -ENOENT)
			pr_warn_ratelimited("%pD was never finished, or has been cut short; it fences no host\n",
					    file);
		fput(file);
	}
	return err && err != -ENOENT ? rblkt_roster_failed(err, why) : err;
}

int rblkt_roster_write(struct rblk_roster *roster, enum rblkt_write_mode mode,
		       struct rblk_reason *why)
{
	struct file *file = rblkt_open_in_state_dir(RBLK_ROSTER_FILE, "", O_RDWR | O_CREAT);
	int err;

	rblk_roster_encode(roster);
	err = rblkt_write_copies(file, roster, rblk_roster_length(roster), RBLK_ROSTER_STRIDE,
				 mode);
	return err ? rblkt_roster_failed(err, why) : 0;
}
