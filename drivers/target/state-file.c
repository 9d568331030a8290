// SPDX-License-Identifier: GPL-2.0
/*
 * Reading and writing a state file. It holds two copies, written and synced in
 * turn, so a crash leaves one whole and damage to one brings back nothing old.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/crc32.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/slab.h>

#include <common/reason.h>

#include "state-file.h"

#define RBLKT_FORMAT_1_HOST	offsetof(struct rblk_state_host, host_id)

static_assert(sizeof(struct rblk_state_head) == 32);
static_assert(offsetof(struct rblkt_state, hosts) == 312);
static_assert(RBLKT_FORMAT_1_HOST == 88 && sizeof(struct rblk_state_host) == 104);
static_assert(sizeof(struct rblkt_state) <= RBLK_STATE_STRIDE);

static char *state_dir = "/var/lib/rblk";
module_param(state_dir, charp, 0444);
MODULE_PARM_DESC(state_dir, "Directory of the exports' state files");

static struct file *rblkt_state_open(const char *id)
{
	char *path = kasprintf(GFP_KERNEL, "%s/%s.state", state_dir, id);
	struct file *file;

	if (!path)
		return ERR_PTR(-ENOMEM);
	file = filp_open(path, O_RDWR | O_CREAT | O_DSYNC | O_NOFOLLOW, 0600);
	kfree(path);
	return file;
}

static int rblkt_state_failed(const char *id, int err, struct rblk_reason *why)
{
	return rblk_explain(why, -EIO, "cannot use the state file %s/%s.state: %pe",
			    state_dir, id, ERR_PTR(err));
}

static size_t rblkt_state_length(const struct rblkt_state *state)
{
	size_t count = le32_to_cpu(state->head.nr_hosts);

	if (le32_to_cpu(state->head.format) == 1)
		return sizeof(state->head) + count * RBLKT_FORMAT_1_HOST;
	return offsetof(struct rblkt_state, hosts) + count * sizeof(*state->hosts);
}

static __le32 rblkt_state_crc(const struct rblkt_state *state)
{
	size_t start = offsetofend(struct rblkt_state, head.crc);

	return cpu_to_le32(~crc32_le(~0, (const u8 *)state + start,
				     rblkt_state_length(state) - start));
}

/* From the last host back, since each moves further on. */
static void rblkt_migrate_format_1(struct rblkt_state *state)
{
	const u8 *hosts = (const u8 *)state + sizeof(state->head);
	size_t i = le32_to_cpu(state->head.nr_hosts);

	while (i--) {
		struct rblk_state_host host = {};

		memcpy(&host, hosts + i * RBLKT_FORMAT_1_HOST, RBLKT_FORMAT_1_HOST);
		state->hosts[i] = host;
	}
	memset(&state->disk, 0, sizeof(state->disk));
	state->head.flags &= cpu_to_le32(RBLK_STATE_FLUSHED);
}

/* Returns -EUCLEAN for a copy that is missing or damaged. */
static int rblkt_read_copy(struct file *file, loff_t position,
			   struct rblkt_state *state)
{
	ssize_t length;

	memset(state, 0, sizeof(*state));
	length = kernel_read(file, state, sizeof(*state), &position);
	if (length < 0)
		return length;
	if (le64_to_cpu(state->head.magic) != RBLK_STATE_MAGIC)
		return -EUCLEAN;
	if (le32_to_cpu(state->head.format) > RBLK_STATE_FORMAT)
		return -EPROTONOSUPPORT;
	if (le32_to_cpu(state->head.nr_hosts) > RBLK_STATE_MAX_HOSTS ||
	    state->head.crc != rblkt_state_crc(state))
		return -EUCLEAN;
	if (le32_to_cpu(state->head.format) == 1)
		rblkt_migrate_format_1(state);
	return 0;
}

/* A later release's file must not be read by what is left of an older copy. */
static int rblkt_read_any_copy(struct file *file, struct rblkt_state *state)
{
	int copy, worst = -EUCLEAN;

	for (copy = 0; copy < RBLK_STATE_COPIES; copy++) {
		int err = rblkt_read_copy(file, copy * RBLK_STATE_STRIDE, state);

		if (!err || err == -EPROTONOSUPPORT)
			return err;
		if (err != -EUCLEAN)
			worst = err;
	}
	return worst;
}

int rblkt_state_read(const char *id, struct rblkt_state *state,
		     struct rblk_reason *why)
{
	struct file *file = rblkt_state_open(id);
	int err;

	if (IS_ERR(file))
		return rblkt_state_failed(id, PTR_ERR(file), why);

	err = rblkt_read_any_copy(file, state);
	if (err == -EUCLEAN) {
		if (i_size_read(file_inode(file)))
			pr_warn("%pD is damaged, so no earlier host can resume\n", file);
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

int rblkt_state_write(const char *id, struct rblkt_state *state,
		      struct rblk_reason *why)
{
	struct file *file = rblkt_state_open(id);
	int copy, err = 0;
	size_t length;

	if (IS_ERR(file))
		return rblkt_state_failed(id, PTR_ERR(file), why);

	state->head.magic = cpu_to_le64(RBLK_STATE_MAGIC);
	state->head.format = cpu_to_le32(RBLK_STATE_FORMAT);
	state->head.crc = rblkt_state_crc(state);
	length = rblkt_state_length(state);
	for (copy = 0; copy < RBLK_STATE_COPIES && !err; copy++) {
		loff_t position = copy * RBLK_STATE_STRIDE;
		ssize_t written = kernel_write(file, state, length, &position);

		if (written != length)
			err = written < 0 ? written : -ENOSPC;
	}
	fput(file);
	return err ? rblkt_state_failed(id, err, why) : 0;
}
