// SPDX-License-Identifier: GPL-2.0
/*
 * The control devices, which give each request a reply of its own.
 *
 * A request may wait long for a peer or a disk, must be killable, and looks in its
 * caller's keyrings. Generic netlink would hold its cb_lock all the while, and stall
 * every family on the host as soon as one was registered. Hence an ioctl.
 */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <core/admin-device.h>

/* An ioctl's number has only 13 bits for the size on powerpc, among others. */
static_assert(sizeof(struct rblk_admin_call) < SZ_8K);

static bool rblk_request_terminated(const struct rblk_admin_request *request)
{
	return memchr(request->export_name, 0, sizeof(request->export_name)) &&
	       memchr(request->file, 0, sizeof(request->file)) &&
	       memchr(request->text, 0, sizeof(request->text));
}

static int rblk_admin_serve(struct rblk_admin_device *device, struct rblk_admin_call *call)
{
	struct rblk_reason why = {};
	int err;

	if (rblk_request_terminated(&call->request))
		err = device->serve(&call->request, call->reply.text, &why);
	else
		err = rblk_explain(&why, -EINVAL, "a string of the request has no end");
	if (err) {
		call->reply.text[0] = '\0';
		call->reply.code = why.code;
		strscpy_pad(call->reply.reason, why.text, sizeof(call->reply.reason));
	}
	return err;
}

/**
 * rblk_admin_ioctl() - take a request, and give its reply
 * @file: open on a &struct rblk_admin_device
 * @command: RBLK_ADMIN_CALL
 * @argument: the caller's &struct rblk_admin_call
 *
 * Return: 0, or the request's negative errno.
 */
long rblk_admin_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct rblk_admin_device *device = container_of(file->private_data, typeof(*device), misc);
	struct rblk_admin_call __user *user = (void __user *)argument;
	struct rblk_admin_call *call;
	int err = -EFAULT;

	if (command != RBLK_ADMIN_CALL)
		return -ENOTTY;
	if (!(file->f_mode & FMODE_WRITE))
		return -EBADF;
	/* A detach must work when no free pages are side by side. */
	call = kvzalloc(sizeof(*call), GFP_KERNEL);
	if (!call)
		return -ENOMEM;

	if (!copy_from_user(&call->request, &user->request, sizeof(call->request))) {
		err = rblk_admin_serve(device, call);
		if (copy_to_user(&user->reply, &call->reply, sizeof(call->reply)))
			err = -EFAULT;
	}
	kvfree(call);
	return err;
}
EXPORT_SYMBOL_GPL(rblk_admin_ioctl);
