// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "host/key.h"
#include "host/module.h"
#include "host/system.h"
#include "kernel/listing.h"
#include "ops/request.h"
#include "out/json.h"
#include "out/table.h"
#include "util/field.h"
#include "util/format.h"
#include "util/message.h"
#include "util/size.h"

static struct {
	const char *key;
	bool json;
} options;

static const struct column columns[] = {
	{ "EXPORT" },
	{ "SIZE", SCOLS_FL_RIGHT },
	{ "MODE" },
	{ "HOLDER", SCOLS_FL_HIDDEN },
	{}
};

static const struct field offer_fields[] = {
	{ "name", TEXT_FIELD(struct offer, name) },
	{ "size", NUMBER_FIELD(struct offer, size) },
	{ "read_only", FLAG_FIELD(struct offer, read_only) },
	{ "holders", OPTIONAL_NUMBER_FIELD(struct offer, holders) },
	{ "holder", OPTIONAL_TEXT_FIELD(struct offer, holder) },
	{ "holder_writes", FLAG_FIELD(struct offer, holder_writes) },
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
		note("pools are not listed; if the target has another cluster key, copy it: %s",
		     FETCH_CLUSTER_KEY);
}

static int list_exports(const struct request *request, const char *text, void *context)
{
	struct offers *offers = context;
	int err = listing_fetch(text, offers);

	if (!err && !offers->count)
		explain_no_offer(request, text);
	return err;
}

static void print_json(const struct offers *offers)
{
	struct json_object *root = json_out_root(), *array = json_out_array(root, "exports");

	for (size_t i = 0; i < offers->count; i++)
		json_out_fields(json_out_object(array, NULL), offer_fields, &offers->items[i]);
	json_out_print(root);
}

/* Returns a string for the caller to free, or NULL. */
static char *format_holders(const struct offer *offer)
{
	const char *mode = mode_name(!offer->holder_writes);
	unsigned long long count = offer->holders.value;

	if (count > 1)
		return format("%s (%s) and %llu more", offer->holder, mode, count - 1);
	return count ? format("%s (%s)", offer->holder, mode) : NULL;
}

static void print_table(const struct offers *offers)
{
	struct libscols_table *table = table_new(columns);

	for (size_t i = 0; i < offers->count; i++) {
		struct row row = table_add_row(table, NULL);

		row_add(&row, offers->items[i].name);
		row_take(&row, format_size(offers->items[i].size));
		row_add(&row, mode_name(offers->items[i].read_only));
		row_take(&row, format_holders(&offers->items[i]));
	}
	table_print(table);
}

static int discover(struct request *request)
{
	struct offers offers = {};
	int status = request_send(request, list_exports, &offers);

	if (!status && options.json)
		print_json(&offers);
	else if (!status && offers.count)
		print_table(&offers);
	else if (!status)
		printf("The target offers this host nothing %s.\n",
		       *request->spec.key ? "with this key" : "without a key");
	offers_free(&offers);
	return status;
}

static int run_discover(const struct arguments *args)
{
	struct request request = {};
	const char *operand = args->operands[0];
	int status;

	status = request_parse_target(&request, operand) ?:
		 request_choose_key(&request, options.key) ?:
		 require_root("discover") ?:
		 request_prepare(&request, strchrnul(operand, ',')) ?:
		 module_load("rblk", NULL) ?:
		 discover(&request);
	request_free(&request);
	return status;
}

const struct command discover_command = {
	.name = "discover",
	.operands = { "ADDR" },
	.summary = "list the exports that this host may attach",
	.details = "List the exports at ADDR that this host may attach: those that take its key,\n"
		   "or with no key, those that need none. It names the host that has each.\n\n"
		   "In full, ADDR is ADDR[:PORT][@SOURCE][,OPTION...], with the options key=,\n"
		   "connect_timeout= and tos= of 'rblk attach --help'.",
	.options = {
		{ "key", "FILE|none", .value = &options.key, .help = KEY_HELP },
		{ "json", .flag = &options.json,
		  .help = "print JSON, whose keys rblk(8) describes" },
	},
	.run = run_discover,
};
