/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel modules. Each int is an exit status, and says what is amiss. */
#ifndef RBLK_TOOL_MODULE_H
#define RBLK_TOOL_MODULE_H

#include <stdbool.h>

/* Loads it, and what it depends on, unless it is loaded. @options may be NULL. */
int module_load(const char *name, const char *options);

/* Does nothing unless it is loaded. */
int module_unload(const char *name);

int module_require_installed(const char *name);
bool module_is_loaded(const char *name);

/* Whether the one that is loaded was built from the source of the one that is installed */
bool module_is_current(const char *name);

/* Returns what modprobe would give that parameter, for the caller to free, or NULL. */
char *module_configured_value(const char *name, const char *parameter);

#endif
