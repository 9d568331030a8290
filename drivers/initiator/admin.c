// SPDX-License-Identifier: GPL-2.0
/* An administrator's requests, whether they come by the control device or by sysfs. */
#include <linux/module.h>
#include <linux/spinlock.h>

#include <common/spec.h>
#include <common/text.h>
#include <core/admin-device.h>

#include "admin.h"
#include "admission.h"
#include "ban.h"
#include "discover.h"
#include "path-table.h"
#include "petition.h"
#include "rekey.h"
#include "volume.h"
#include "watch.h"

static int rblk_do_attach(struct rblk_admin_job *job)
{
	const char *spec = strsep(&job->text, " \t");
	enum rblk_attach_mode mode = RBLK_ATTACH_NOW;
	struct rblk_volume *volume;

	if (job->text && !strcmp(skip_spaces(job->text), "takeover"))
		mode = RBLK_ATTACH_BY_FORCE;
	else if (job->text && !strcmp(skip_spaces(job->text), "patient"))
		mode = RBLK_ATTACH_PATIENTLY;
	else if (job->text)
		return rblk_explain(job->why, -EINVAL,
				    "only 'takeover' or 'patient' may follow the SPEC");
	volume = rblk_volume_connect(spec, mode, job->name, job->why);
	return PTR_ERR_OR_ZERO(volume) ?: rblk_volume_publish(volume, job->why);
}

/* Leaves in the job's text what follows the name, or NULL. */
static int rblk_take_name(struct rblk_admin_job *job)
{
	const char *first = strsep(&job->text, " \t");
	int err = rblk_name_check(first, job->why);

	if (!err)
		strscpy(job->name, first, sizeof(job->name));
	if (job->text)
		job->text = skip_spaces(job->text);
	return err;
}

static int rblk_do_detach(struct rblk_admin_job *job)
{
	int err = rblk_take_name(job);

	if (err)
		return err;
	if (job->text && strcmp(job->text, "force"))
		return rblk_explain(job->why, -EINVAL, "only 'force' may follow the name");
	return rblk_volume_detach(job->name, job->text ? RBLK_DETACH_FORCE : RBLK_DETACH_IF_CLOSED,
				  job->why);
}

static int rblk_set_policy(struct rblk_volume *volume, const char *text,
			   struct rblk_reason *why)
{
	struct rblk_policy policy = volume->spec.policy;
	int err = rblk_spec_parse_policy(text, &policy, why);

	if (err)
		return err;
	spin_lock_bh(&volume->lock);
	WRITE_ONCE(volume->spec.policy.no_path, policy.no_path);
	WRITE_ONCE(volume->spec.policy.cache_loss, policy.cache_loss);
	WRITE_ONCE(volume->spec.policy.replay_mib, policy.replay_mib);
	rblk_watch_kick(volume);
	spin_unlock_bh(&volume->lock);
	return 0;
}

static int rblk_set_option(struct rblk_volume *volume, const char *text, struct rblk_reason *why)
{
	const char *equals = strchr(text, '=');
	struct rblk_path_spec path;

	if (equals && rblk_spec_names_option(text, "add_path"))
		return rblk_spec_parse_path(equals + 1, &path, why) ?:
		       rblk_path_add(volume, &path, why);
	if (equals && rblk_spec_names_option(text, "remove_path"))
		return rblk_spec_parse_path(equals + 1, &path, why) ?:
		       rblk_path_remove(volume, &path, why);
	if (equals && rblk_spec_names_option(text, "key"))
		return rblk_rekey(volume, equals + 1, why);
	return rblk_set_policy(volume, text, why);
}

static int rblk_do_set(struct rblk_admin_job *job)
{
	int err = rblk_take_name(job);
	struct rblk_volume *volume;

	if (err)
		return err;
	if (!job->text)
		return rblk_explain(job->why, -EINVAL, "OPTION=VALUE must follow the name");
	volume = rblk_volume_lock(job->name, job->why);
	if (IS_ERR(volume))
		return PTR_ERR(volume);
	err = rblk_set_option(volume, job->text, job->why);
	rblk_volume_unlock(volume);
	return err;
}

static int rblk_do_discover(struct rblk_admin_job *job)
{
	return rblk_discover(job->text, RBLK_LIST_BRIEFLY, job->answer, job->why);
}

static int rblk_do_offers(struct rblk_admin_job *job)
{
	return rblk_discover(job->text, RBLK_LIST_HOLDERS, job->answer, job->why);
}

static int rblk_do_petition(struct rblk_admin_job *job)
{
	return rblk_petition(job->text, job->answer, job->why);
}

static int rblk_do_fence(struct rblk_admin_job *job)
{
	return rblk_ban(RBLK_BAN_IMPOSE, job->text, job->answer, job->why);
}

static int rblk_do_unfence(struct rblk_admin_job *job)
{
	return rblk_ban(RBLK_BAN_LIFT, job->text, job->answer, job->why);
}

static int rblk_do_standing(struct rblk_admin_job *job)
{
	return rblk_ban(RBLK_BAN_INQUIRE, job->text, job->answer, job->why);
}

static const struct {
	const char *file;
	int (*run)(struct rblk_admin_job *job);
} rblk_admin_requests[] = {
	{ "attach",	rblk_do_attach },
	{ "detach",	rblk_do_detach },
	{ "set",	rblk_do_set },
	{ "discover",	rblk_do_discover },
	{ "offers",	rblk_do_offers },
	{ "petition",	rblk_do_petition },
	{ "fence",	rblk_do_fence },
	{ "unfence",	rblk_do_unfence },
	{ "standing",	rblk_do_standing },
};

/* Does what a write to @file asks for. The caller keeps the module loaded. */
int rblk_admin_run(const char *file, struct rblk_admin_job *job)
{
	job->text = strim(job->text);
	for (size_t i = 0; i < ARRAY_SIZE(rblk_admin_requests); i++)
		if (!strcmp(file, rblk_admin_requests[i].file))
			return rblk_admin_requests[i].run(job);
	return rblk_explain(job->why, -ENOENT, "there is no request '%s'", file);
}

static int rblk_admin_serve(struct rblk_admin_request *request, char *answer,
			    struct rblk_reason *why)
{
	struct rblk_admin_job job = { .text = request->text, .answer = answer, .why = why };

	if (request->export_name[0])
		return rblk_explain(why, -EINVAL, "only a target has exports");
	return rblk_admin_run(request->file, &job);
}

static const struct file_operations rblk_admin_fops = RBLK_ADMIN_FOPS;

static struct rblk_admin_device rblk_admin_device = {
	.serve		= rblk_admin_serve,
	.misc.minor	= MISC_DYNAMIC_MINOR,
	.misc.name	= RBLK_INITIATOR_DEVICE,
	.misc.fops	= &rblk_admin_fops,
};

int rblk_admin_init(void)
{
	return misc_register(&rblk_admin_device.misc);
}

void rblk_admin_exit(void)
{
	misc_deregister(&rblk_admin_device.misc);
}
