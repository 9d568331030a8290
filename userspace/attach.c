// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "attr.h"
#include "command.h"
#include "listing.h"
#include "message.h"
#include "persist.h"
#include "request.h"
#include "state.h"
#include "system.h"
#include "volume.h"

#define NODE_POLL_US	20000
#define NODE_POLLS	250

/* Which of several paths was refused is not known, and another might keep the user waiting. */
static bool needs_no_key(const struct rblk_spec *spec, const char *text)
{
	struct json_object *exports = or_exit(json_object_new_array());
	char *path = or_exit(strndup(text, strcspn(text, "/")));
	bool is_open = spec->nr_paths == 1 && !listing_fetch(path, exports) &&
		       state_find(exports, "name", spec->export);

	json_object_put(exports);
	free(path);
	return is_open;
}

/* A target refuses a key in the same way, whether it has another or none. */
static void explain_rejected_key(const struct request *request, const char *text)
{
	if (needs_no_key(&request->spec, text))
		note("the target offers %s without a key; export it with this one",
		     request->spec.export);
	else if (request->key_file)
		note("%s holds the key named %s; 'rblk status' on the target names those it takes",
		     request->key_file, request->spec.key);
}

static int attach_at(const struct request *request, const char *text, void *takeover)
{
	bool takes_over = *(bool *)takeover;
	char *line = format("%s%s", text, takes_over ? " takeover" : "");
	int err = attr_write(INITIATOR_DIR, "attach", line);

	if (err)
		explain_volume_error(request->spec.name, err);
	if (err == -EBUSY && !takes_over)
		note("detach it there first, or use --takeover to evict that host");
	if (err == -EKEYREJECTED)
		explain_rejected_key(request, text);
	free(line);
	return err;
}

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

int attach_unless_held(const char *spec, int *err)
{
	struct request request = {};
	struct rblk_reason why;
	bool takeover = false;
	int status;

	if (rblk_spec_parse(spec, &request.spec, &why))
		return misuse("%s", why.text);
	status = request_prepare(&request, strchr(spec, '/')) ?:
		 require_module("rblk") ?:
		 request_send(&request, attach_at, &takeover);
	*err = request.err;
	request_free(&request);
	return status;
}

static int run_attach(const struct arguments *args)
{
	struct request request = { .key_file = args->key };
	const char *operand = args->operands[0];
	bool takeover = args->takeover;
	char *file_text = NULL;
	struct rblk_reason why;
	int status;

	if (rblk_spec_parse(operand, &request.spec, &why))
		return misuse("%s", why.text);

	status = args->persist ? persist_describe_volume(args, &request.spec, &file_text) : 0;
	status = status ?:
		 request_prepare(&request, strchr(operand, '/')) ?:
		 require_root("attach") ?:
		 require_module("rblk") ?:
		 request_send(&request, attach_at, &takeover) ?:
		 announce_volume(&request.spec, file_text);
	free(file_text);
	request_free(&request);
	return status;
}

const struct command attach_command = {
	.name = "attach",
	.operands = { "SPEC" },
	.summary = "make another host's export a local disk",
	.details = "Attach an export as a local disk, and print the path of its device. If the\n"
		   "export's holder is silent, this waits for its lease to run out ("
		   __stringify(RBLK_DEFAULT_LEASE) " seconds\n"
		   "by default).\n\n"
		   "SPEC is PATH[+PATH...]/NAME[,OPTION...], with up to "
		   __stringify(RBLK_MAX_PATHS) " paths to one target.\n"
		   "PATH is ADDR[:PORT][@SOURCE], where ADDR and the local SOURCE are each a host\n"
		   "name, an IPv4 address, or an IPv6 address in brackets. A SPEC's options:\n"
		   "  ro                        attach read-only\n"
		   "  as=NAME                   local name (default: the export's)\n"
		   "  id=ID                     refuse an export whose disk has another id\n"
		   "  key=NAME                  use the logon key " RBLK_KEY_PREFIX
		   "NAME, in place of --key\n"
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
		{ "key", "FILE", offsetof(struct arguments, key),
		  "prove this key, and have the target prove it" },
		{ "takeover", NULL, offsetof(struct arguments, takeover),
		  "evict the hosts that would keep this one out" },
		{ "persist", NULL, offsetof(struct arguments, persist),
		  "attach it at every boot too, but never take over" },
	},
	.run = run_attach,
};
