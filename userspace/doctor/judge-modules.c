// SPDX-License-Identifier: GPL-2.0
/* Would each module load? Nothing is loaded to find out. */
#include "doctor/judge.h"

#define CHECK	"module"

static void suggest_rebuild(struct report *report, const struct module *module, const char *cause)
{
	if (!strncmp(module->name, "rblk", strlen("rblk"))) {
		report_explain(report, cause, "build and install rblk anew, in its source folder");
		report_command(report, "make clean install");
	} else {
		report_explain(report, cause,
			       "install the running kernel's RDMA modules, then index them");
		report_command(report, "depmod");
	}
}

/* "install NAME /bin/false" is the usual way to forbid a module. */
static bool does_nothing(const char *command)
{
	const char *program;

	if (!command)
		return false;
	program = basename(pile_format("%.*s", (int)strcspn(command, WHITE_SPACE), command));
	return !strcmp(program, "false") || !strcmp(program, "true");
}

/* With versioned symbols the kernel goes by those, and ignores the release. */
static bool is_for_another_kernel(const struct loader *loader, const char *vermagic)
{
	const char *start = pile_format("%s ", loader->release);

	return vermagic && !strstr(vermagic, " modversions") &&
	       strncmp(vermagic, start, strlen(start));
}

/* Returns whether this host's policy keeps it out. */
static bool judge_policy(struct report *report, const struct loader *loader,
			 const struct module *module)
{
	const char *name = module->name;

	if (loader->is_disabled) {
		report_add(report, STATUS_ERROR, CHECK, name, "the kernel loads no more modules");
		report_explain(report, "kernel.modules_disabled is 1, until the host restarts",
			       "have the module loaded early, and restart");
		report_command(report, "echo %s >>/etc/modules-load.d/rblk.conf", name);
	} else if (module->is_banned) {
		report_add(report, STATUS_ERROR, CHECK, name, "the kernel is told to refuse it");
		report_explain(report, "module_blacklist= on the kernel's command line names it",
			       "take it out of the boot loader's settings, and restart");
		report_command(report, "grep -r module_blacklist /etc/default /etc/kernel");
	} else if (does_nothing(module->install_command)) {
		report_add(report, STATUS_ERROR, CHECK, name, "modprobe is told not to load it");
		report_explain(report, pile_format("an install line runs '%s' in its place",
						   module->install_command),
			       "remove the line that this finds");
		report_command(report, "grep -rw %s /etc/modprobe.d /lib/modprobe.d", name);
	} else if (loader->demands_signature && module->vermagic && !module->is_signed) {
		report_add(report, STATUS_ERROR, CHECK, name, "it is not signed");
		report_explain(report, "this kernel demands signatures, as under Secure Boot",
			       "sign it with a key, enrol that, and restart");
		report_command(report, "/lib/modules/%s/build/scripts/sign-file sha256 KEY CERT %s",
			       shell_word(loader->release), shell_word(module->path));
		report_command(report, "mokutil --import CERT");
	} else {
		return false;
	}
	return true;
}

/* Returns whether it is missing, or does not fit the kernel. */
static bool judge_file(struct report *report, const struct loader *loader,
		       const struct module *module)
{
	const char *name = module->name;

	if (!module->path) {
		report_add(report, STATUS_ERROR, CHECK, name, "it is not installed");
		suggest_rebuild(report, module, pile_format("modprobe finds none for kernel %s",
							    loader->release));
	} else if (is_for_another_kernel(loader, module->vermagic)) {
		report_add(report, STATUS_ERROR, CHECK, name, "it was built for another kernel");
		suggest_rebuild(report, module, pile_format("it is for '%s', and %s is running",
							    module->vermagic, loader->release));
	} else if (module->complaint) {
		/* The file may have been replaced since. */
		report_add(report, STATUS_WARNING, CHECK, name, "the kernel has refused it: %s",
			   module->complaint);
		suggest_rebuild(report, module,
				"it was built against other headers or another RDMA stack than the one in use, or loaded before what it needs");
	} else {
		return false;
	}
	return true;
}

static const char *find_doubt(const struct loader *loader, const struct module *module)
{
	if (!module->vermagic)
		return pile_format("%s cannot be read as a module", module->path);
	if (loader->demands_signature)
		return "it is signed, but only loading it shows whether the kernel trusts the key";
	if (loader->log_err)
		return pile_format("cannot look for a refusal in the kernel's log: %s",
				   strerror(-loader->log_err));
	return NULL;
}

static void judge_module(struct report *report, const struct loader *loader,
			 const struct module *module)
{
	const char *doubt;

	if (module->is_loaded) {
		report_add(report, STATUS_OK, CHECK, module->name, "loaded");
		return;
	}
	if (judge_file(report, loader, module) || judge_policy(report, loader, module))
		return;

	doubt = find_doubt(loader, module);
	report_add(report, doubt ? STATUS_UNKNOWN : STATUS_OK, CHECK, module->name,
		   "installed, and not loaded yet");
	if (doubt) {
		report_explain(report, doubt, "load it, as root");
		report_command(report, "modprobe %s", module->name);
	}
}

void judge_modules(struct report *report, const struct loader *loader)
{
	const struct module *module;

	if (!loader->release)
		report_unreadable(report, CHECK, NULL, "the kernel's release",
				  "/proc is not mounted, or is hidden", "findmnt /proc");
	for (module = loader->modules; module; module = module->next)
		judge_module(report, loader, module);
}
