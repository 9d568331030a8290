/* SPDX-License-Identifier: GPL-2.0 */
/* The settings of an export. */
#ifndef RBLK_TOOL_SETTINGS_EXPORT_H
#define RBLK_TOOL_SETTINGS_EXPORT_H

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

#endif
