// SPDX-License-Identifier: GPL-2.0
/* The target's control device. See Documentation/ABI/dev-rblk. */
#include <linux/module.h>

#include <common/convert.h>
#include <core/admin-device.h>

#include "admin.h"
#include "ban.h"
#include "configfs.h"
#include "export-attrs.h"
#include "petition.h"

static int rblkt_serve_export(struct rblk_admin_request *request, struct rblk_reason *why)
{
	struct rblkt_export *export = rblkt_export_get(request->export_name);
	bool pins = rblkt_file_waits(request->file);
	int err;

	if (!export || (pins && !rblkt_export_pin(export))) {
		err = rblk_explain(why, -ENODEV, "no export is named '%s'", request->export_name);
	} else {
		err = rblkt_export_write(export, request->file, request->text, why);
		if (pins)
			rblkt_export_unpin(export);
	}
	if (export)
		rblkt_export_put(export);
	return err;
}

static int rblkt_serve_ban(enum rblk_ban_action action, char *text, char *answer,
			   struct rblk_reason *why)
{
	enum rblk_standing standing;
	int err = rblkt_ban_for_admin(action, text, &standing, why);

	if (!err)
		strscpy(answer, rblk_standing_name(standing), RBLK_ADMIN_ANSWER_SIZE);
	return err;
}

static int rblkt_admin_serve(struct rblk_admin_request *request, char *answer,
			     struct rblk_reason *why)
{
	if (!request->export_name[0] && !strcmp(request->file, "fence"))
		return rblkt_serve_ban(RBLK_BAN_IMPOSE, request->text, answer, why);
	if (!request->export_name[0] && !strcmp(request->file, "unfence"))
		return rblkt_serve_ban(RBLK_BAN_LIFT, request->text, answer, why);
	if (!request->export_name[0] && !strcmp(request->file, "standing"))
		return rblkt_serve_ban(RBLK_BAN_INQUIRE, request->text, answer, why);
	if (!request->export_name[0] && !strcmp(request->file, "take_petition"))
		return rblkt_petition_take(request->text, answer, why);
	if (!request->export_name[0] && !strcmp(request->file, "rule"))
		return rblkt_petition_rule(request->text, why);
	return rblkt_serve_export(request, why);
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
