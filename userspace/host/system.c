// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <libkmod.h>
#include <libmount.h>
#include <libudev.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <syslog.h>
#include <unistd.h>

#include "host/system.h"
#include "kernel/attr.h"
#include "util/message.h"

#define DEFAULT_STATE_DIR	"/var/lib/rblk"

int require_root(const char *command_name)
{
	return geteuid() ? fail("%s must be run as root", command_name) : EXIT_SUCCESS;
}

int require_rdma_device(void)
{
	struct udev *udev = or_exit(udev_new());
	struct udev_enumerate *devices = or_exit(udev_enumerate_new(udev));
	int status = EXIT_SUCCESS;

	udev_enumerate_add_match_subsystem(devices, "infiniband");
	udev_enumerate_scan_devices(devices);
	if (!udev_enumerate_get_list_entry(devices)) {
		status = fail("this host has no RDMA device");
		note("load the adapter's driver, or add Soft-RoCE: %s",
		     "rdma link add rxe0 type rxe netdev INTERFACE");
	}
	udev_enumerate_unref(devices);
	udev_unref(udev);
	return status;
}

/* Under lockdown, which Secure Boot turns on, the kernel says only EPERM. */
static bool wants_signature(int err)
{
	char *lockdown = attr_read("/sys/kernel/security", "lockdown");
	bool locked = lockdown && !strstr(lockdown, "[none]");

	free(lockdown);
	return err == -EKEYREJECTED || err == -ENOKEY || (err == -EPERM && locked);
}

static int explain_signature(const char *name)
{
	note("cannot load the module %s: this kernel takes only modules signed with a key %s",
	     name, "that it trusts, as under Secure Boot");
	note("install rblk through DKMS, which signs it, run '%s' and reboot",
	     "mokutil --import /var/lib/dkms/mok.pub");
	return fail("or sign all of rblk's modules with the kernel's sign-file and such a key");
}

static int explain_load_error(const struct kmod_module *module, int err)
{
	const char *name = kmod_module_get_name(module);
	struct utsname kernel;

	if (kmod_module_get_path(module) && wants_signature(err))
		return explain_signature(name);
	if (kmod_module_get_path(module))
		return fail("cannot load the module %s: %s; the kernel log may say more",
			    name, strerror(abs(err)));
	uname(&kernel);
	return fail("the module %s is not installed for kernel %s; 'make install' does that",
		    name, kernel.release);
}

int require_module(const char *name)
{
	struct kmod_ctx *kmod = or_exit(kmod_new(NULL, NULL));
	struct kmod_module *module = NULL;
	int status = EXIT_SUCCESS;
	int err;

	kmod_set_log_priority(kmod, LOG_CRIT);
	kmod_module_new_from_name(kmod, name, &module);
	err = kmod_module_probe_insert_module(or_exit(module), 0, NULL, NULL, NULL, NULL);
	if (err)
		status = explain_load_error(module, err);
	kmod_module_unref(module);
	kmod_unref(kmod);
	return status;
}

int require_configfs(void)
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

/* What modprobe would pass to the target. Returns NULL for the default. */
static char *configured_state_dir(void)
{
	struct kmod_ctx *kmod = or_exit(kmod_new(NULL, NULL));
	struct kmod_module *module = NULL;
	char *options, *dir = NULL;

	kmod_set_log_priority(kmod, LOG_CRIT);
	kmod_module_new_from_name(kmod, "rblk_target", &module);
	options = format("%s", kmod_module_get_options(or_exit(module)) ?: "");
	for (char *rest = options; rest;) {
		const char *word = strsep(&rest, " \t");
		const char *value = skip_prefix(word, "state_dir=") ?:
				    skip_prefix(word, "state-dir=");

		if (!value)
			continue;
		free(dir);
		value += *value == '"';
		dir = or_exit(strndup(value, strcspn(value, "\"")));
	}
	free(options);
	kmod_module_unref(module);
	kmod_unref(kmod);
	return dir;
}

char *state_dir_path(void)
{
	return attr_read(TARGET_PARAMS, "state_dir") ?: configured_state_dir() ?:
	       format(DEFAULT_STATE_DIR);
}

bool is_volatile(const char *path)
{
	char *copy = format("%s", path), *nearest = copy;
	struct statfs fs = {};

	while (statfs(nearest, &fs) && strlen(nearest) > 1)
		nearest = dirname(nearest);
	free(copy);
	return fs.f_type == TMPFS_MAGIC || fs.f_type == RAMFS_MAGIC;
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
