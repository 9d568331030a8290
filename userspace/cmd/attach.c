// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "cmd/command.h"
#include "config/entry.h"
#include "config/pending.h"
#include "config/persist.h"
#include "host/key.h"
#include "host/system.h"
#include "kernel/state.h"
#include "ops/attach.h"
#include "ops/detach.h"
#include "ops/refusal.h"
#include "ops/request.h"
#include "util/lock.h"
#include "util/message.h"
#include "util/slip.h"

#define NODE_POLL_US	20000
#define NODE_POLLS	250

/* Without devtmpfs, a device manager makes the node a little later. */
static int wait_for_node(const char *name, const char *device)
{
	for (int i = 0; i < NODE_POLLS; i++) {
		if (!access(device, F_OK))
			return EXIT_SUCCESS;
		usleep(NODE_POLL_US);
	}
	return fail("%s is attached, but %s has not appeared; is devtmpfs mounted on /dev?",
		    name, device);
}

/* Takes over @text, which lacks only the id that the target has now told. */
static int persist_volume(struct json_object *volume, char *text)
{
	const char *name = state_text(volume, "name");
	int status;

	status = persist_add(&text, "id", state_text(volume, "id")) ?:
		 persist_write(KIND_VOLUME, name, text);
	if (status)
		detach_unless_used(name, state_text(volume, "device"));
	free(text);
	return status;
}

/* @file_text is NULL unless the volume is to persist. */
static int announce_volume(const struct rblk_spec *spec, const char *file_text)
{
	struct json_object *volumes = state_read_volumes();
	struct json_object *volume = state_find(volumes, "name", spec->name);
	const char *device = state_text(volume, "device");
	int status;

	if (volume)
		status = wait_for_node(spec->name, device);
	else
		status = fail("%s was detached as soon as it was attached", spec->name);
	if (!status && file_text)
		status = persist_volume(volume, format("%s", file_text));
	if (!status) {
		if (state_flag(volume, "read_only") && !spec->read_only)
			note("the export %s is read-only for this host, so %s is too",
			     spec->export, device);
		puts(device);
	}
	json_object_put(volumes);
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

	if (*extra == '/')
		note("attach prints a device, for mount: mount \"$(rblk attach SPEC)\" FOLDER");
	else if (!rblk_spec_parse(mended ?: joined, &spec, &why))
		suggest_spec(mended ?: joined);
	free(mended);
	free(joined);
}

/* @args has the whole SPEC, and the key's file or NULL. */
static int attach(struct request *request, const struct arguments *args)
{
	struct lock lock = {};
	char *file_text = NULL;
	int status;

	status = args->persist ? persist_describe_volume(args, &request->spec, &file_text) : 0;
	status = status ?:
		 require_root("attach") ?:
		 (args->persist ? lock_take(&lock, "volume", request->spec.name) : 0) ?:
		 request_prepare(request, strchr(args->operands[0], '/')) ?:
		 attach_send(request) ?:
		 announce_volume(&request->spec, file_text);
	lock_release(&lock);
	if (!status && request->spec.nr_paths > 1)
		refusal_name_down_paths(request->spec.name);
	if (!status && !args->persist)
		pending_warn(KIND_VOLUME, request->spec.name);
	free(file_text);
	return status;
}

static int run_attach(const struct arguments *args)
{
	struct request request = { .takes_over = args->takeover };
	const char *operand = args->operands[0];
	struct arguments resolved = *args;
	char *spec;
	int status;

	status = parse_spec(operand, &request.spec) ?: request_choose_key(&request, args->key);
	if (status)
		return status;

	spec = format("%.*s%s", (int)trimmed_length(operand), operand,
		      args->read_only && !request.spec.read_only ? ",ro" : "");
	request.spec.read_only |= args->read_only;
	resolved.operands[0] = spec;
	resolved.key = request.key_file;
	status = attach(&request, &resolved);
	request_free(&request);
	free(spec);
	return status;
}

const struct command attach_command = {
	.name = "attach",
	.operands = { "SPEC" },
	.summary = "make another host's export a local disk",
	.details = "Attach an export as a local disk, and print the path of its device. A silent\n"
		   "writer keeps the export, unless that was this host before a crash, or the\n"
		   "export has a lease; this then waits until it can be replaced.\n\n"
		   "A host that has " CLUSTER_KEY_FILE " proves that key, and has the target\n"
		   "prove it. An export that has no key then needs '--key none'.\n\n"
		   "SPEC is PATH[+PATH...]/NAME[,OPTION...], with up to "
		   __stringify(RBLK_MAX_PATHS) " paths to one target.\n"
		   "PATH is ADDR[:PORT][@SOURCE], where ADDR and the local SOURCE are each a host\n"
		   "name, an IPv4 address, or an IPv6 address in brackets. A SPEC's options:\n"
		   "  ro                        attach read-only\n"
		   "  as=NAME                   local name (default: the export's)\n"
		   "  id=ID                     refuse an export whose disk has another id\n"
		   "  key=NAME                  use the logon key " RBLK_KEY_PREFIX
		   "NAME, in place of --key\n"
		   "  host_id=NAME              who this host is (default: from its hardware)\n"
		   "  checksum                  check every message and all data with CRC32C\n"
		   "  tos=N                     type of service, which picks the traffic class\n"
		   "  no_path=wait|SECONDS      how long I/O waits for a path (default: wait)\n"
		   "  cache_loss=fail|writethrough\n"
		   "                            fail if the target's crash may have lost writes\n"
		   "                            (the default), or make each write durable\n"
		   "  connect_timeout=SECONDS   when to give up (default "
		   __stringify(RBLK_DEFAULT_CONNECT_TIMEOUT) ")\n"
		   "  queues=N                  I/O queues (default: one for each CPU, at most 8)\n"
		   "  poll_queues=N             more queues, for io_uring's polled I/O (default 0)\n"
		   "  depth=N                   requests in flight on each queue (default "
		   __stringify(RBLK_DEFAULT_DEPTH) ")\n"
		   "  inline=BYTES              largest I/O sent in a message (default "
		   __stringify(RBLK_DEFAULT_INLINE) ")",
	.options = {
		{ "key", "FILE|none", offsetof(struct arguments, key), KEY_HELP },
		{ "read-only", NULL, offsetof(struct arguments, read_only),
		  "the same as the option ro" },
		{ "takeover", NULL, offsetof(struct arguments, takeover),
		  "evict the hosts that would keep this one out" },
		{ "persist", NULL, offsetof(struct arguments, persist),
		  "attach it at every boot too, but never take over" },
	},
	.explain_extra = explain_extra,
	.run = run_attach,
};
