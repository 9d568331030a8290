// SPDX-License-Identifier: GPL-2.0
#include "cmd/command.h"
#include "config/entry.h"
#include "config/persist.h"
#include "config/running.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/volumes.h"
#include "ops/detach.h"
#include "ops/volume.h"
#include "util/lock.h"
#include "util/message.h"

static struct {
	bool force;
	bool forget;
	bool if_exists;
} options;

static int force_detach(const struct volume_state *volume)
{
	const char *name = volume->name;
	struct rblk_admin_reply reply;
	int err = detach_by_force(name, &reply);

	if (err)
		return explain_reply(name, &reply);
	if (volume->unflushed)
		note("%s had writes that were not yet durable; they may be lost", name);
	return EXIT_SUCCESS;
}

/* Or set could write the file back, or apply attach what it had just read there. */
static int forget_in_turn(const char *name)
{
	struct lock lock;
	int status = lock_take(&lock, "volume", name) ?: persist_forget(KIND_VOLUME, name);

	lock_release(&lock);
	return status;
}

static int detach_volume(const struct volume_state *volume)
{
	const char *name = volume->name;
	int status;

	if (options.force)
		status = force_detach(volume);
	else
		status = detach_unless_used(name, volume->device);
	if (status)
		return status;
	if (options.forget)
		return forget_in_turn(name);
	persist_remind(KIND_VOLUME, name);
	return EXIT_SUCCESS;
}

static int find_and_detach(const struct arguments *args)
{
	struct volumes volumes = {};
	int status;

	status = volume_find(args->operands[0], &volumes) ?:
		 require_root("detach") ?:
		 detach_volume(volumes.items);
	volumes_free(&volumes);
	return status;
}

static int run_detach(const struct arguments *args)
{
	const char *name = args->operands[0];

	if (options.forget && persist_is_pending(KIND_VOLUME, name)) {
		int status = require_root("detach") ?: forget_in_turn(name);

		if (status || !is_running(KIND_VOLUME, name))
			return status;
	}
	if (options.if_exists && volume_is_absent(name))
		return EXIT_SUCCESS;
	return find_and_detach(args);
}

const struct command detach_command = {
	.name = "detach",
	.operands = { "NAME|DEVICE" },
	.summary = "remove an attached volume",
	.details = "Detach a volume, given by its local name or by its device. This is refused\n"
		   "while the disk or one of its partitions is mounted or open. Writes that are\n"
		   "not yet durable are flushed first; if they cannot be, it stays attached.",
	.options = {
		{ "force", .flag = &options.force,
		  .help = "detach it even so; I/O fails, writes may be lost" },
		{ "forget", .flag = &options.forget,
		  .help = "undo --persist: remove its file too" },
		{ "if-exists", .flag = &options.if_exists, .help = "succeed if there is none" },
	},
	.run = run_detach,
};
