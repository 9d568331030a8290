// SPDX-License-Identifier: GPL-2.0
/*
 * A key for a node that has no tool to put one on a keyring. The parameter is its
 * file, since any user can read a command line.
 */
#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/slab.h>

#include <common/convert.h>
#include <common/reason.h>
#include <core/auth.h>

#include "key-file.h"
#include "log.h"

#define RBLK_MAX_KEY_FILE	4096
#define RBLK_BYTE_ORDER_MARK	"\xef\xbb\xbf"

static char *key_file;
module_param(key_file, charp, 0444);
MODULE_PARM_DESC(key_file, "File with the key for attach=, such as /etc/rblk/cluster.key");

/* Constant while the module is live. */
static struct rblk_key *rblk_file_key;

/* Returns what follows the first key in @text, or NULL if that does not start with one. */
static const char *rblk_key_scan(const char *text, u8 secret[RBLK_KEY_SIZE])
{
	unsigned int i;

	for (i = 0; i < RBLK_KEY_SIZE; i++, text += 2) {
		text = skip_spaces(text);
		if (!isxdigit(*text) || hex2bin(&secret[i], text, 1))
			return NULL;
	}
	return skip_spaces(text);
}

/* Returns whether @text is one key in hexadecimal, or two. A node uses only the first. */
static bool rblk_key_parse(const char *text, u8 secrets[2][RBLK_KEY_SIZE])
{
	text = rblk_key_scan(text + str_has_prefix(text, RBLK_BYTE_ORDER_MARK), secrets[0]);
	if (text && *text && isspace(text[-1]))
		text = rblk_key_scan(text, secrets[1]);
	return text && !*text;
}

/* Not kernel_read_file(), which has no purpose for a key, and warns of one that is unknown. */
static ssize_t rblk_key_file_read(char *text)
{
	struct file *file = filp_open(key_file, O_RDONLY | O_NONBLOCK, 0);
	ssize_t length = -EINVAL;
	loff_t position = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	if (S_ISREG(file_inode(file)->i_mode))
		length = kernel_read(file, text, RBLK_MAX_KEY_FILE, &position);
	fput(file);
	return length;
}

static struct rblk_key *rblk_key_read(char *text, struct rblk_reason *why)
{
	ssize_t length = rblk_key_file_read(text);
	u8 secrets[2][RBLK_KEY_SIZE];
	struct rblk_key *key;

	if (length < 0)
		return ERR_PTR(rblk_explain(why, -EACCES, "cannot read it: %pe", ERR_PTR(length)));
	if (rblk_key_parse(text, secrets))
		key = rblk_key_create(RBLK_KEY_FILE_NAME, secrets[0], why);
	else
		key = ERR_PTR(rblk_explain(why, -EACCES, "it does not hold %d hexadecimal digits",
					   2 * RBLK_KEY_SIZE));
	memzero_explicit(secrets, sizeof(secrets));
	return key;
}

int rblk_key_file_load(void)
{
	struct rblk_reason why;
	struct rblk_key *key;
	char *text;

	if (!key_file)
		return 0;
	text = kzalloc(RBLK_MAX_KEY_FILE + 1, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	key = rblk_key_read(text, &why);
	kfree_sensitive(text);

	if (IS_ERR(key)) {
		pr_err("key_file=%s: %s\n", key_file, why.text);
		return PTR_ERR(key);
	}
	rblk_file_key = key;
	return 0;
}

void rblk_key_file_unload(void)
{
	rblk_key_put(rblk_file_key);
}

bool rblk_have_key_file(void)
{
	return rblk_file_key;
}

/* Returns a reference to the key that a SPEC names, or an error. */
struct rblk_key *rblk_key_find(const char *name, struct rblk_reason *why)
{
	if (rblk_file_key && !strcmp(name, RBLK_KEY_FILE_NAME))
		return rblk_key_get(rblk_file_key);
	return rblk_key_load(name, why);
}
