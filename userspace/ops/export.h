/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making and removing exports. Each function with a result returns an exit status,
 * and leaves the lock of the name to its caller.
 */
#ifndef RBLK_TOOL_EXPORT_H
#define RBLK_TOOL_EXPORT_H

#include <stdbool.h>
#include <stdlib.h>

/* The text for an export's files; a NULL leaves the kernel's default. */
struct export_settings {
	const char *name;
	char *device;
	char *allow;
	char *key;
	char *listen;
	char *id;
	char *lease;
	const char *cache;
	bool read_only;
	bool shared;
	bool priority;
};

static inline void export_settings_free(struct export_settings *settings)
{
	free(settings->device);
	free(settings->allow);
	free(settings->key);
	free(settings->listen);
	free(settings->id);
	free(settings->lease);
}

/* Loads the module if it must. The keys must be loaded. */
int export_create(const struct export_settings *settings);

int unexport_unless_used(const char *name);

/* For a host that is going down: hosts that could never resume are evicted, as a failure. */
int unexport_suspend(const char *name);

#endif
