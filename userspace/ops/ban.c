// SPDX-License-Identifier: GPL-2.0
#include <common/convert.h>
#include <common/text.h>

#include "host/address.h"
#include "host/module.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/bans.h"
#include "kernel/target.h"
#include "ops/ban.h"
#include "ops/refusal.h"
#include "ops/request.h"
#include "util/format.h"
#include "util/message.h"
#include "util/uptime.h"

#define PATIENCE_SECONDS	300

/* As the control devices know them */
static const char *const request_names[] = {
	[RBLK_BAN_INQUIRE]	= "standing",
	[RBLK_BAN_IMPOSE]	= "fence",
	[RBLK_BAN_LIFT]		= "unfence",
};

static int check_host(const char *host)
{
	struct rblk_reason why;

	if (address_texts_match(host, host))
		return misuse("give the host's name or id, and not its address, which can change");
	return rblk_name_check(host, &why) ? misuse("%s", why.text) : EXIT_SUCCESS;
}

/* Returns what follows the target in a request, for the caller to free. */
static char *format_host(const struct ban_order *order, const char *host)
{
	return format("%s%s", host, order->may_be_unknown ? " unknown" : "");
}

static bool stands(const struct rblk_admin_reply *reply, enum rblk_standing standing)
{
	return !strcmp(reply->text, rblk_standing_name(standing));
}

static int take_standing(const struct ban_order *order, const char *host,
			 const struct rblk_admin_reply *reply)
{
	if (order->action == RBLK_BAN_INQUIRE)
		puts(reply->text);
	else if (order->action == RBLK_BAN_IMPOSE && !stands(reply, RBLK_STANDING_BANNED))
		return fail("%s is not wholly fenced", host);
	else if (order->action == RBLK_BAN_LIFT && !stands(reply, RBLK_STANDING_FREE) &&
		 !stands(reply, RBLK_STANDING_UNKNOWN))
		return fail("%s is still fenced, under another name or id; see %s", host,
			    "'rblk status' on the target");
	return EXIT_SUCCESS;
}

static void advise_unknown(const struct ban_order *order)
{
	note("a host's name is what 'uname -n' prints there%s",
	     order->action == RBLK_BAN_IMPOSE ? "; --unknown fences one that is yet to come" : "");
}

static int explain_here(const struct ban_order *order, const char *host, int err,
			const struct rblk_admin_reply *reply)
{
	char *meant;

	if (err == -ENODEV)
		return fail("the loaded rblk_target is too old to fence a host; run 'rblk reload'");
	explain_reply(host, reply);
	if (err != -ESRCH)
		return EXIT_FAILURE;
	meant = roster_guess(host);
	if (meant)
		note("did you mean %s?", meant);
	advise_unknown(order);
	free(meant);
	return EXIT_FAILURE;
}

/* A node's script that has left out the address must not make a target of the node. */
static int require_roster(const char *host)
{
	if (!module_is_loaded("rblk_target") && !roster_exists())
		return fail("this host is not a target; to ask one, write ADDR/%s", host);
	return require_target_module();
}

static int submit_here(const struct ban_order *order, const char *host)
{
	struct rblk_admin_reply reply;
	int status, err;
	char *text;

	if (order->key)
		return misuse("--key is for ADDR/HOST, on a node");
	status = check_host(host) ?: require_root("that command") ?: require_roster(host);
	if (!status && order->action == RBLK_BAN_IMPOSE)
		status = require_state_dir();
	if (status)
		return status;

	text = format_host(order, host);
	err = ask_target(request_names[order->action], text, &reply);
	free(text);
	return err ? explain_here(order, host, err, &reply) : take_standing(order, host, &reply);
}

/* Returns 0 or a negative errno. *@target is the last that was tried, for the caller to free. */
static int ask_any_path(const struct ban_order *order, const struct request *request,
			char **target, struct rblk_admin_reply *reply)
{
	char *choices = format("%s", request->choices), *rest = choices;
	char *host = format_host(order, request->spec.export);
	int err;

	do {
		char *text;

		free(*target);
		*target = format("%s%s", strsep(&rest, " +"), request->tail);
		text = format("%s %s", *target, host);
		err = ask_initiator(request_names[order->action], text, reply);
		free(text);
	} while (request_is_unreachable(err) && rest);
	free(host);
	free(choices);
	return err;
}

static int explain_afar(const struct ban_order *order, const struct request *request,
			const char *target, int err, const struct rblk_admin_reply *reply)
{
	/* The advice for those is about an export of that name. */
	if (err == -EKEYREJECTED || err == -ENOKEY)
		explain_reply(request->spec.export, reply);
	else
		refusal_explain(request, target, err, reply);
	if (err == -ESRCH)
		advise_unknown(order);
	return err == -EINPROGRESS || request_is_unreachable(err) ? EXIT_BUSY : EXIT_FAILURE;
}

static int await_answer(const struct ban_order *order, const struct request *request)
{
	double deadline = uptime() + PATIENCE_SECONDS;
	struct rblk_admin_reply reply;
	char *target = NULL;
	int status, err;

	do {
		err = ask_any_path(order, request, &target, &reply);
	} while (err == -EINPROGRESS && uptime() < deadline);

	if (err)
		status = explain_afar(order, request, target, err, &reply);
	else
		status = take_standing(order, request->spec.export, &reply);
	free(target);
	return status;
}

int ban_submit(const struct ban_order *order, const char *subject)
{
	struct request request = {};
	struct rblk_reason why;
	int status;

	if (!strchr(subject, '/'))
		return submit_here(order, subject);
	if (rblk_spec_parse(subject, &request.spec, &why))
		return misuse("%s", why.text);
	status = check_host(request.spec.export) ?: request_choose_key(&request, order->key) ?:
		 require_root("that command") ?:
		 request_prepare(&request, strchrnul(subject, ',')) ?:
		 module_load("rblk", NULL) ?: await_answer(order, &request);
	request_free(&request);
	return status;
}
