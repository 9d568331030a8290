// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cmd/command.h"
#include "doctor/gather.h"
#include "doctor/judge.h"
#include "host/module.h"
#include "host/system.h"
#include "kernel/listing.h"
#include "ops/request.h"
#include "util/message.h"

static struct {
	const char *key;
	bool json;
} options;

/* Of a name's addresses, the last that was tried is the one reported. */
static int try_address(const struct request *request, const char *text, void *context)
{
	struct attempt *attempt = context;
	struct offers offers = {};
	struct rblk_admin_reply reply;

	*attempt = (struct attempt) {
		.address = pile_format("%.*s", (int)strcspn(text, ","), text),
		.tos = request->spec.tos,
		.has_key = *request->spec.key,
		.lacks_cluster_key = request->key_origin == KEY_MISSING,
	};
	if (geteuid())
		attempt->obstacle = NOT_ROOT;
	else if (module_load("rblk", NULL))
		attempt->obstacle = NO_MODULE;
	if (attempt->obstacle != NO_OBSTACLE)
		return -EPERM;

	attempt->err = listing_fetch_quietly(text, &offers, &reply);
	attempt->code = reply.code;
	attempt->reason = pile_format("%s", reply.reason);
	attempt->nr_exports = offers.count;
	offers_free(&offers);
	if (!attempt->err && !attempt->nr_exports && attempt->has_key)
		attempt->nr_keyless = listing_count_keyless(text, NULL);
	return attempt->err;
}

/* Returns an exit status, which is about ADDR and the key, and not about the target. */
static int try_target(const struct arguments *args, struct attempt *attempt)
{
	struct request request = {};
	const char *operand = args->operands[0];
	int status;

	status = request_parse_target(&request, operand) ?:
		 request_choose_key(&request, options.key);
	/* Only root can read it, and nobody else gets as far as to need it. */
	if (geteuid() && request.key_origin == KEY_DEFAULT)
		request.key_file = NULL;
	status = status ?: request_prepare(&request, strchrnul(operand, ','));
	if (!status)
		request_send(&request, try_address, attempt);
	request_free(&request);
	return status;
}

static int examine(const struct attempt *attempt)
{
	struct report report = judge(gather("", attempt));

	if (options.json)
		report_print_json(&report);
	else
		report_print_text(&report);
	report_free(&report);
	return report_exit_status(&report);
}

static int run_doctor(const struct arguments *args)
{
	struct attempt attempt = {};
	int status;

	if (args->operands[0])
		status = try_target(args, &attempt) ?: examine(&attempt);
	else if (options.key)
		status = misuse("--key needs ADDR");
	else
		status = examine(NULL);
	pile_free_all();
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.operands = { "[ADDR]" },
	.summary = "find what is wrong with the fabric",
	.details = "Check this host's modules, RDMA ports, flow control, buses, exports and\n"
		   "volumes, and give each fault with its cause and what mends it. This changes\n"
		   "nothing.\n\n"
		   "With ADDR, as for 'rblk discover', also try each step from the route to\n"
		   "admission. That needs root, and loads the module rblk.\n\n"
		   "The exit status is 1 if there is an error, or if a step was not passed.",
	.options = {
		{ "key", "FILE|none", .value = &options.key, .help = KEY_HELP },
		{ "json", .flag = &options.json,
		  .help = "print JSON, whose keys rblk(8) describes" },
	},
	.run = run_doctor,
};
