// SPDX-License-Identifier: GPL-2.0
/* The target's control device. See Documentation/ABI/dev-rblk. */
#include <linux/module.h>

#include <core/admin-device.h>

#include "admin.h"
#include "configfs.h"
#include "export-attrs.h"

static int rblkt_admin_serve(struct rblk_admin_request *request, char *answer,
			     struct rblk_reason *why)
{
	struct rblkt_export *export = rblkt_export_pin(request->export_name, why);
	int err;

	if (IS_ERR(export))
		return PTR_ERR(export);
	err = rblkt_export_write(export, request->file, request->text, why);
	rblkt_export_unpin(export);
	return err;
}

static const struct file_operations rblkt_admin_fops = RBLK_ADMIN_FOPS;

static struct rblk_admin_device rblkt_admin_device = {
	.serve		= rblkt_admin_serve,
	.misc.minor	= MISC_DYNAMIC_MINOR,
	.misc.name	= RBLK_TARGET_DEVICE,
	.misc.fops	= &rblkt_admin_fops,
};

int rblkt_admin_init(void)
{
	return misc_register(&rblkt_admin_device.misc);
}

void rblkt_admin_exit(void)
{
	misc_deregister(&rblkt_admin_device.misc);
}
