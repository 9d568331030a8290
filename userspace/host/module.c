// SPDX-License-Identifier: GPL-2.0
#include <libkmod.h>
#include <sys/utsname.h>
#include <syslog.h>
#include <unistd.h>

#include <common/spec.h>

#include "host/module.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

/* A command that is only looking holds a module for a moment. */
#define UNLOAD_TRIES	50
#define UNLOAD_PAUSE_US	100000

/* For kmod_module_unref(). */
static struct kmod_module *find_module(const char *name)
{
	struct kmod_ctx *kmod = or_exit(kmod_new(NULL, NULL));
	struct kmod_module *module = NULL;

	kmod_set_log_priority(kmod, LOG_CRIT);
	kmod_module_new_from_name(kmod, name, &module);
	kmod_unref(kmod);
	return or_exit(module);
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

int module_require_installed(const char *name)
{
	struct kmod_module *module = find_module(name);
	const char *path = kmod_module_get_path(module);
	bool is_installed = path && !access(path, R_OK);
	struct utsname kernel;

	kmod_module_unref(module);
	if (is_installed)
		return EXIT_SUCCESS;
	uname(&kernel);
	return fail("the module %s is not installed for kernel %s; 'make install' does that",
		    name, kernel.release);
}

int module_load(const char *name, const char *options)
{
	struct kmod_module *module = find_module(name);
	int err = kmod_module_probe_insert_module(module, 0, options, NULL, NULL, NULL);

	kmod_module_unref(module);
	if (!err)
		return EXIT_SUCCESS;
	if (module_require_installed(name))
		return EXIT_FAILURE;
	if (wants_signature(err))
		return explain_signature(name);
	return fail("cannot load the module %s: %s; the kernel log may say more", name,
		    strerror(abs(err)));
}

int module_unload(const char *name)
{
	struct kmod_module *module = find_module(name);
	int err = kmod_module_remove_module(module, 0);

	for (int i = 1; i < UNLOAD_TRIES && err == -EAGAIN; i++) {
		usleep(UNLOAD_PAUSE_US);
		err = kmod_module_remove_module(module, 0);
	}
	kmod_module_unref(module);
	if (!err || err == -ENOENT)
		return EXIT_SUCCESS;
	return fail("cannot unload the module %s: %s", name,
		    err == -EAGAIN ? "it is in use" : strerror(-err));
}

bool module_is_loaded(const char *name)
{
	struct kmod_module *module = find_module(name);
	bool is_loaded = kmod_module_get_initstate(module) == KMOD_MODULE_LIVE;

	kmod_module_unref(module);
	return is_loaded;
}

bool module_is_current(const char *name)
{
	struct kmod_module *module = find_module(name);
	char *dir = format("/sys/module/%s", name);
	struct kmod_list *facts = NULL, *fact;
	bool is_current = kmod_module_get_info(module, &facts) > 0;

	kmod_list_foreach(fact, facts) {
		const char *key = kmod_module_info_get_key(fact);
		char *loaded;

		if (strcmp(key, "version") && strcmp(key, "srcversion"))
			continue;
		loaded = attr_read(dir, key);
		is_current &= loaded && !strcmp(loaded, kmod_module_info_get_value(fact));
		free(loaded);
	}
	kmod_module_info_free_list(facts);
	free(dir);
	kmod_module_unref(module);
	return is_current;
}

char *module_configured_value(const char *name, const char *parameter)
{
	struct kmod_module *module = find_module(name);
	char *options = format("%s", kmod_module_get_options(module) ?: ""), *found = NULL;

	for (char *rest = options; rest;) {
		const char *word = strsep(&rest, " \t"), *value = strchr(word, '=');

		if (!value || !rblk_spec_names_option(word, parameter))
			continue;
		free(found);
		value += 1 + (value[1] == '"');
		found = or_exit(strndup(value, strcspn(value, "\"")));
	}
	free(options);
	kmod_module_unref(module);
	return found;
}
