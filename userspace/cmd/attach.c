// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cmd/command.h"
#include "config/drift.h"
#include "config/entry.h"
#include "config/persist.h"
#include "host/key.h"
#include "host/system.h"
#include "kernel/volumes.h"
#include "ops/attach.h"
#include "ops/detach.h"
#include "ops/refusal.h"
#include "ops/request.h"
#include "settings/volume.h"
#include "util/format.h"
#include "util/lock.h"
#include "util/message.h"
#include "util/slip.h"
#include "util/uptime.h"

#define RETRY_SECONDS	1

static struct {
	const char *key;
	const char *wait;
	bool read_only;
	bool takeover;
	bool persist;
} options;

/* Takes over @text, which lacks only the id that the target has now told. */
static int persist_volume(const struct volume_state *volume, char *text, bool was_there)
{
	const char *name = volume->name;
	int status;

	status = persist_add(&text, "id", volume->settings.id) ?:
		 persist_write(KIND_VOLUME, name, text);
	if (status && !was_there)
		detach_unless_used(name, volume->device);
	free(text);
	return status;
}

/* @file_text is NULL unless the volume is to persist. */
static int announce_volume(const struct rblk_spec *spec, const char *file_text, bool was_there)
{
	struct volumes volumes = volumes_read_named(spec->name);
	const struct volume_state *volume = volumes_find(&volumes, spec->name);
	int status;

	if (volume)
		status = attach_await_device(spec->name, volume->device);
	else
		status = fail("%s was detached as soon as it was attached", spec->name);
	if (!status && file_text)
		status = persist_volume(volume, format("%s", file_text), was_there);
	if (!status) {
		if (volume->settings.read_only && !spec->read_only)
			note("the export %s is read-only for this host, so %s is too",
			     spec->export, volume->device);
		puts(volume->device);
	}
	volumes_free(&volumes);
	return status;
}

static void suggest_spec(const char *spec)
{
	char *word = shell_quote(spec);

	note("did you mean 'rblk attach %s'?", word);
	free(word);
}

static int parse_spec(const char *text, struct rblk_spec *spec)
{
	char *meant = slip_mend_spec(text);
	struct rblk_reason why;

	if (meant) {
		note("a SPEC is ADDR[:PORT][+ADDR...]/NAME[,OPTION...]");
		suggest_spec(meant);
		free(meant);
		return EXIT_MISUSE;
	}
	if (!rblk_spec_parse(text, spec, &why))
		return EXIT_SUCCESS;
	note("%s", why.text);
	if (!strchr(text, '/') || strstr(text, "/dev/"))
		note("NAME is that of an export; 'rblk discover ADDR' lists them");
	else if (strstr(text, ",key=/") || strstr(text, ",key=."))
		note("a key's file goes after --key");
	else if (strstr(text, ",takeover") || strstr(text, ",persist"))
		note("--takeover and --persist go after the SPEC, with their dashes");
	return EXIT_MISUSE;
}

/* "ADDR NAME", "SPEC ro", or a mount point as for mount(8). */
static void explain_extra(const char *operand, const char *extra)
{
	char *joined = format("%s%c%s", operand, strchr(operand, '/') ? ',' : '/', extra);
	char *mended = slip_mend_spec(joined);
	struct rblk_reason why;
	struct rblk_spec spec;

	if (options.wait && !*options.wait && !operand[strspn(operand, "0123456789")])
		note("a limit goes after an equals sign: --wait=%s", operand);
	else if (options.wait && !*options.wait && !extra[strspn(extra, "0123456789")])
		note("a limit goes after an equals sign: --wait=%s", extra);
	else if (*extra == '/')
		note("attach prints a device, for mount: mount \"$(rblk attach SPEC)\" FOLDER");
	else if (!rblk_spec_parse(mended ?: joined, &spec, &why))
		suggest_spec(mended ?: joined);
	free(mended);
	free(joined);
}

/* @file_text is NULL unless the volume is to persist. */
static int attach_once(struct request *request, const char *file_text)
{
	struct lock lock = {};
	bool was_there;
	int status;

	status = (file_text ? lock_take(&lock, "volume", request->spec.name) : 0) ?:
		 attach_send(request, &was_there) ?:
		 announce_volume(&request->spec, file_text, was_there);
	lock_release(&lock);
	return status;
}

/* For @seconds, or with 0 for ever. It says why it waits, but not again at every try. */
static int attach_patiently(struct request *request, const char *file_text, unsigned int seconds)
{
	double deadline = uptime() + seconds;
	int status, last_err = 0;

	for (;; sleep(RETRY_SECONDS)) {
		bool is_late, repeats;
		char *notes;

		notes_keep();
		status = attach_once(request, file_text);
		notes = notes_take();
		repeats = status && attach_is_worth_repeating(request);
		is_late = seconds && uptime() + RETRY_SECONDS > deadline;
		if (notes && (!repeats || is_late || request->err != last_err))
			note("%s%s", repeats && !is_late ? "waiting: " : "", notes);
		free(notes);
		if (!repeats || is_late)
			return repeats ? EXIT_BUSY : status;
		last_err = request->err;
		request->err = 0;
	}
}

static int attach(struct request *request, const char *spec, unsigned int seconds)
{
	int status = EXIT_SUCCESS;
	char *file_text = NULL;

	if (options.persist)
		status = persist_describe_volume(spec, &request->spec, request->key_file,
						 &file_text);
	status = status ?:
		 require_root("attach") ?:
		 request_prepare(request, strchr(spec, '/')) ?:
		 (options.wait ? attach_patiently(request, file_text, seconds) :
				 attach_once(request, file_text));
	if (!status && request->spec.nr_paths > 1)
		refusal_name_down_paths(request->spec.name);
	if (!status && !options.persist)
		drift_warn(KIND_VOLUME, request->spec.name);
	free(file_text);
	return status;
}

static int run_attach(const struct arguments *args)
{
	struct request request = { .takes_over = options.takeover, .is_patient = options.wait };
	const char *operand = args->operands[0];
	unsigned int seconds = 0;
	char *spec;
	int status;

	if (options.wait && options.takeover)
		return misuse("--wait and --takeover exclude each other");
	if (options.wait && *options.wait && !command_parse_count(options.wait, INT_MAX, &seconds))
		return misuse("--wait takes a number of seconds above 0, not '%s'", options.wait);
	status = parse_spec(operand, &request.spec) ?: request_choose_key(&request, options.key);
	if (status)
		return status;

	spec = format("%.*s%s", (int)trimmed_length(operand), operand,
		      options.read_only && !request.spec.read_only ? ",ro" : "");
	request.spec.read_only |= options.read_only;
	status = attach(&request, spec, seconds);
	request_free(&request);
	free(spec);
	return status;
}

static char *make_details(void)
{
	static const char opening[] =
		"Attach an export as a local disk, and print the path of its device. A silent\n"
		"writer keeps the export, unless that was this host before a crash, or the\n"
		"export has a lease; this then waits until it can be replaced. The exit status\n"
		"is 75 if another host has it. To repeat the same command changes nothing.\n\n"
		"A host that has " CLUSTER_KEY_FILE " proves that key, and has the target\n"
		"prove it. An export that has no key then needs '--key none'.\n\n"
		"SPEC is PATH[+PATH...]/NAME[,OPTION...], with up to "
		__stringify(RBLK_MAX_PATHS) " paths to one target.\n"
		"PATH is ADDR[:PORT][@SOURCE], where ADDR and the local SOURCE are each a host\n"
		"name, an IPv4 address, or an IPv6 address in brackets. A SPEC's options:";
	char *details = format("%s", opening);

	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->help)
			command_describe_word(&details, setting->name, setting->value_name,
					      setting->help);
	return details;
}

const struct command attach_command = {
	.name = "attach",
	.operands = { "SPEC" },
	.summary = "make another host's export a local disk",
	.make_details = make_details,
	.options = {
		{ "key", "FILE|none", .value = &options.key, .help = KEY_HELP },
		{ "read-only", .flag = &options.read_only, .help = "the same as the option ro" },
		{ "takeover", .flag = &options.takeover,
		  .help = "evict the hosts that would keep this one out" },
		{ "wait", "SECONDS", .value = &options.wait, .may_be_bare = true,
		  .help = "wait for the target, the export and its holder" },
		{ "persist", .flag = &options.persist,
		  .help = "attach it at every boot too, but never take over" },
	},
	.explain_extra = explain_extra,
	.run = run_attach,
};
