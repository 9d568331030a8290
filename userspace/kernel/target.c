// SPDX-License-Identifier: GPL-2.0
#include <libmount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/module.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/saved.h"
#include "kernel/scan.h"
#include "kernel/target.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

#define DEFAULT_STATE_DIR	"/var/lib/rblk"

const struct field target_fields[] = {
	{ "memory_used", NUMBER_FIELD(struct target_state, memory_used) },
	{ "memory_cap", NUMBER_FIELD(struct target_state, memory_cap) },
	{}
};

bool target_read(struct target_state *target)
{
	return scan_fields(TARGET_DIR, target_fields, target);
}

static int require_configfs(void)
{
	struct libmnt_context *mount;
	int status = EXIT_SUCCESS;
	char reason[256] = "";

	if (!access(EXPORTS_DIR, F_OK))
		return EXIT_SUCCESS;

	mount = or_exit(mnt_new_context());
	mnt_context_set_source(mount, "configfs");
	mnt_context_set_fstype(mount, "configfs");
	mnt_context_set_target(mount, CONFIGFS_DIR);
	if (mnt_context_get_excode(mount, mnt_context_mount(mount), reason, sizeof(reason)))
		status = fail("cannot mount configfs on " CONFIGFS_DIR ": %s", reason);
	mnt_free_context(mount);
	return status;
}

/* A reload that was left unfinished has the parameters that its hosts wait for. */
int require_target_module(void)
{
	char *options = saved_read_options();
	int status = module_load("rblk_target", options);

	free(options);
	return status;
}

int require_target(void)
{
	return require_rdma_device() ?: require_target_module() ?: require_configfs();
}

char *state_dir_path(void)
{
	return attr_read(TARGET_PARAMS, "state_dir") ?: saved_state_dir() ?:
	       module_configured_value("rblk_target", "state_dir") ?: format(DEFAULT_STATE_DIR);
}

int require_state_dir(void)
{
	char *dir = state_dir_path();
	int status = EXIT_SUCCESS;

	/* On a frozen file system, even a mkdir with nothing to do cannot be killed. */
	if (access(dir, F_OK) && mkdir(dir, 0700) && errno != EEXIST)
		status = fail("cannot create the state directory %s: %s", dir, strerror(errno));
	else if (is_volatile(dir))
		note("%s is kept in memory, so every volume will fail when this host reboots; %s",
		     dir, "put it on a disk, or give rblk_target another state_dir=");
	free(dir);
	return status;
}
