// SPDX-License-Identifier: GPL-2.0
/* Which modules are there, and what would keep the kernel from loading them. */
#include <libkmod.h>
#include <syslog.h>

#include "doctor/gather.h"
#include "doctor/kernel.h"
#include "doctor/sysfs.h"
#include "util/message.h"

static const char *const module_names[] = { "rdma_cm", "rblk_fabric", "rblk", "rblk_target" };

/* How the kernel's loader goes on after "MODULE: " when it refuses one. */
static const char *const complaints[] = {
	"disagrees about version of symbol", "Unknown symbol", "version magic",
};

static const char *find_complaint(const char *log, const char *name)
{
	const char *latest = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(complaints); i++) {
		const char *start = pile_format("%s: %s", name, complaints[i]);

		for (const char *at = strstr(log, start); at; at = strstr(at + 1, start))
			if (!latest || at > latest)
				latest = at;
	}
	return latest ? pile_format("%.*s", (int)strcspn(latest, "\n"), latest) : NULL;
}

static bool is_banned(const char *root, const char *name)
{
	static const char option[] = " module_blacklist=";
	const char *list = strstr(pile_format(" %s", sysfs_text(root, "proc/cmdline") ?: ""),
				  option);

	if (!list)
		return false;
	list += strlen(option);
	return strstr(pile_format(",%.*s,", (int)strcspn(list, " "), list),
		      pile_format(",%s,", name));
}

static void read_module_info(const struct kmod_module *file, struct module *module)
{
	struct kmod_list *list = NULL;

	kmod_module_get_info(file, &list);
	for (struct kmod_list *item = list; item; item = kmod_list_next(list, item)) {
		const char *tag = kmod_module_info_get_key(item);

		if (!strcmp(tag, "vermagic"))
			module->vermagic = pile_format("%s", kmod_module_info_get_value(item));
		else if (!strcmp(tag, "sig_id"))
			module->is_signed = true;
	}
	kmod_module_info_free_list(list);
}

static void read_module_file(struct kmod_ctx *kmod, struct module *module)
{
	struct kmod_module *file = NULL;
	const char *path, *command;

	kmod_module_new_from_name(kmod, module->name, &file);
	path = kmod_module_get_path(or_exit(file));
	command = kmod_module_get_install_commands(file);
	if (command)
		module->install_command = pile_format("%s", command);
	if (path) {
		module->path = pile_format("%s", path);
		read_module_info(file, module);
	}
	kmod_module_unref(file);
}

static bool is_built_in(const char *modules_dir, const char *name)
{
	FILE *list = fopen(sysfs_path(modules_dir, "modules.builtin"), "re");
	const char *ending = pile_format("/%s.ko\n", name);
	char line[PATH_MAX];
	bool found = false;

	if (!list)
		return false;
	while (!found && fgets(line, sizeof(line), list))
		found = strstr(line, ending);
	fclose(list);
	return found;
}

static void read_modules(const char *root, struct loader *loader, const char *log)
{
	const char *dir = pile_format("%s/lib/modules/%s", root, loader->release);
	const char *const configuration[] = {
		sysfs_path(root, "etc/modprobe.d"), sysfs_path(root, "run/modprobe.d"),
		sysfs_path(root, "usr/local/lib/modprobe.d"), sysfs_path(root, "lib/modprobe.d"),
		NULL
	};
	struct kmod_ctx *kmod = or_exit(kmod_new(dir, configuration));
	struct module **tail = &loader->modules;

	kmod_set_log_priority(kmod, LOG_CRIT);
	for (size_t i = 0; i < ARRAY_SIZE(module_names); i++) {
		struct module *module = pile_alloc(1, sizeof(*module));

		module->name = module_names[i];
		module->is_loaded = sysfs_has(sysfs_path(root, "sys/module"), module->name) ||
				    is_built_in(dir, module->name);
		module->is_banned = is_banned(root, module->name);
		module->complaint = find_complaint(log, module->name);
		read_module_file(kmod, module);
		*tail = module;
		tail = &module->next;
	}
	kmod_unref(kmod);
}

void gather_loader(const char *root, struct loader *loader)
{
	const char *enforces = sysfs_text(root, "sys/module/module/parameters/sig_enforce");
	const char *lockdown = sysfs_text(root, "sys/kernel/security/lockdown");
	const char *log = kernel_read_log();

	loader->log_err = log ? 0 : -errno;
	loader->is_disabled = sysfs_number(root, "proc/sys/kernel/modules_disabled") == 1;
	loader->demands_signature = (enforces && *enforces == 'Y') ||
				    (lockdown && !strstr(lockdown, "[none]"));
	loader->release = sysfs_text(root, "proc/sys/kernel/osrelease");
	if (loader->release)
		read_modules(root, loader, log ?: "");
}
