// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <libkmod.h>
#include <libudev.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/utsname.h>
#include <syslog.h>
#include <unistd.h>

#include "host/system.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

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

bool is_volatile(const char *path)
{
	char *copy = format("%s", path), *nearest = copy;
	struct statfs fs = {};

	while (statfs(nearest, &fs) && strlen(nearest) > 1)
		nearest = dirname(nearest);
	free(copy);
	return fs.f_type == TMPFS_MAGIC || fs.f_type == RAMFS_MAGIC;
}
