/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_ADMIN_DEVICE_H
#define RBLK_ADMIN_DEVICE_H

#include <linux/fs.h>
#include <linux/miscdevice.h>

#include <common/text.h>

/**
 * struct rblk_admin_device - where one module takes an administrator's requests
 * @serve: carries out a request, whose strings are terminated, in the caller's
 *	context. Returns 0, having put any text for the reply in @answer, which has
 *	RBLK_ADMIN_ANSWER_SIZE bytes; or a negative errno, which @why may explain
 * @misc: with RBLK_ADMIN_FOPS. Registering it must be the last step of loading, since
 *	a module that fails to load is freed even under an open file
 */
struct rblk_admin_device {
	int (*serve)(struct rblk_admin_request *request, char *answer, struct rblk_reason *why);
	struct miscdevice misc;
};

long rblk_admin_ioctl(struct file *file, unsigned int command, unsigned long argument);

#define RBLK_ADMIN_FOPS {				\
	.owner		= THIS_MODULE,			\
	.open		= nonseekable_open,		\
	.unlocked_ioctl	= rblk_admin_ioctl,		\
	.compat_ioctl	= compat_ptr_ioctl,		\
}

#endif
