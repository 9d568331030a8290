// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "host/key.h"
#include "host/system.h"
#include "kernel/listing.h"
#include "ops/request.h"
#include "out/output.h"
#include "util/message.h"

static const struct column columns[] = {
	{ "EXPORT",	"name",		NULL,	show_text },
	{ "SIZE",	"size",		NULL,	show_size, SCOLS_FL_RIGHT },
	{ "MODE",	"read_only",	NULL,	show_mode },
	{}
};

/* The user chose no key, and so may not think of it as the cause. */
static void explain_no_offer(const struct request *request, const char *text)
{
	if (request->key_origin == KEY_MISSING)
		note("this host has no cluster key; copy the target's: " FETCH_CLUSTER_KEY);
	if (request->key_origin != KEY_DEFAULT)
		return;
	if (listing_count_keyless(text, NULL))
		note("the target has exports without a key; '--key none' lists them");
	else
		note("if the target has another cluster key, copy it: " FETCH_CLUSTER_KEY);
}

static int list_exports(const struct request *request, const char *text, void *exports)
{
	int err = listing_fetch(text, exports);

	if (!err && !json_object_array_length(exports))
		explain_no_offer(request, text);
	return err;
}

static int discover(struct request *request, const struct arguments *args)
{
	struct json_object *exports = or_exit(json_object_new_array());
	struct json_object *root = output_new_root();
	int status = request_send(request, list_exports, exports);

	json_object_object_add(root, "exports", exports);
	if (!status && args->json)
		output_json(root);
	else if (!status && json_object_array_length(exports))
		output_table(columns, exports, NULL);
	else if (!status)
		printf("The target offers this host nothing %s.\n",
		       *request->spec.key ? "with this key" : "without a key");
	json_object_put(root);
	return status;
}

static int run_discover(const struct arguments *args)
{
	struct request request = {};
	const char *operand = args->operands[0];
	int status;

	status = request_parse_target(&request, operand) ?:
		 request_choose_key(&request, args->key) ?:
		 require_root("discover") ?:
		 request_prepare(&request, strchrnul(operand, ',')) ?:
		 require_module("rblk") ?:
		 discover(&request, args);
	request_free(&request);
	return status;
}

const struct command discover_command = {
	.name = "discover",
	.operands = { "ADDR" },
	.summary = "list the exports that this host may attach",
	.details = "List the exports at ADDR that this host may attach: those that take its key,\n"
		   "or with no key, those that need none.\n\n"
		   "In full, ADDR is ADDR[:PORT][@SOURCE][,OPTION...], with the options key=,\n"
		   "connect_timeout= and tos= of 'rblk attach --help'.",
	.options = {
		{ "key", "FILE|none", offsetof(struct arguments, key), KEY_HELP },
		{ "json", NULL, offsetof(struct arguments, json),
		  "print JSON, whose keys rblk(8) describes" },
	},
	.run = run_discover,
};
