// SPDX-License-Identifier: GPL-2.0
/* md tells only user space of a failed member, so this passes it on to the target. */
#include <unistd.h>

#include <rblk/parse.h>

#include "attr.h"
#include "blockdev.h"
#include "command.h"
#include "message.h"
#include "state.h"
#include "system.h"

#define INTERVAL_SECONDS	2

static enum rblk_health own_health(const char *dir)
{
	char *missing = attr_read(dir, "md/degraded");
	char *action = attr_read(dir, "md/sync_action");
	enum rblk_health health = RBLK_HEALTH_DEGRADED;

	if (!missing || !action)
		health = RBLK_HEALTH_UNKNOWN;
	else if (!strcmp(missing, "0"))
		health = RBLK_HEALTH_CLEAN;
	else if (!strcmp(action, "recover"))
		health = RBLK_HEALTH_REBUILDING;
	free(missing);
	free(action);
	return health;
}

/* The worst of the device and of all that it is built on. */
static enum rblk_health stack_health(const char *device)
{
	struct disk_stack stack = blockdev_stack(device);
	enum rblk_health worst = RBLK_HEALTH_UNKNOWN;

	for (size_t i = 0; i < stack.count; i++) {
		enum rblk_health health = own_health(stack.dirs[i]);

		if (health > worst)
			worst = health;
	}
	blockdev_stack_free(&stack);
	return worst;
}

static void report(struct json_object *export)
{
	char *dir = format(EXPORTS_DIR "/%s", state_text(export, "name"));
	enum rblk_health health = stack_health(state_text(export, "device"));

	/* With no md array, the file is left to whoever watches another kind. */
	if (health != RBLK_HEALTH_UNKNOWN &&
	    !attr_write(dir, "health", rblk_health_names[health]) &&
	    strcmp(state_text(export, "health"), rblk_health_names[health]))
		note("the array under %s is %s", state_text(export, "name"),
		     rblk_health_names[health]);
	free(dir);
}

static int run_monitor(const struct arguments *args)
{
	if (require_root("monitor"))
		return EXIT_FAILURE;
	for (;; sleep(INTERVAL_SECONDS)) {
		struct json_object *exports = state_read_exports();

		for (size_t i = 0; i < json_object_array_length(exports); i++) {
			struct json_object *export = json_object_array_get_idx(exports, i);

			if (!strcmp(state_text(export, "state"), "running"))
				report(export);
		}
		json_object_put(exports);
	}
}

const struct command monitor_command = {
	.name = "monitor",
	.summary = "tell nodes of degraded md arrays",
	.details = "Keep telling each export, and so its nodes, whether the md arrays under it\n"
		   "are clean, rebuilding or degraded. It runs until it is killed. Under systemd,\n"
		   "rblk-monitor.service starts by itself.",
	.run = run_monitor,
};
