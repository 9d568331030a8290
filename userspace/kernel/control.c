// SPDX-License-Identifier: GPL-2.0
#include "kernel/control.h"
#include "util/format.h"
#include "util/message.h"

/* A write that never reached the module has an errno but no reason. */
static int explain(const char *name, const char *reason, int err)
{
	return fail("%s: %s", name, reason && *reason ? reason : strerror(-err));
}

int explain_export_error(const char *dir, const char *export_name, int err)
{
	char *reason = attr_read(dir, "error");
	int status = explain(export_name, reason, err);

	free(reason);
	return status;
}

/* @lines are "<name>: <reason>", and are cut up in the search. */
static const char *find_reason(char *lines, const char *name)
{
	size_t length = strlen(name);

	while (lines) {
		const char *line = strsep(&lines, "\n");

		if (!strncmp(line, name, length) && !strncmp(line + length, ": ", 2))
			return line + length + 2;
	}
	return NULL;
}

char *describe_volume_error(const char *volume_name, int err)
{
	char *lines = attr_read(INITIATOR_DIR, "errors");
	const char *reason = find_reason(lines, volume_name);
	char *text = format("%s", reason && *reason ? reason : strerror(-err));

	free(lines);
	return text;
}

int explain_volume_error(const char *volume_name, int err)
{
	char *reason = describe_volume_error(volume_name, err);
	int status = explain(volume_name, reason, err);

	free(reason);
	return status;
}

int set_export_option(const char *name, const char *option, const char *text)
{
	char *dir = format(EXPORTS_DIR "/%s", name);
	/* A write of no bytes would not reach the module. */
	int err = attr_write(dir, option, *text ? text : "\n");
	int status = err ? explain_export_error(dir, name, err) : EXIT_SUCCESS;

	free(dir);
	return status;
}

int set_volume_option(const char *name, const char *option, const char *choices)
{
	char *copy = format("%s", choices), *rest = copy;
	int err;

	do {
		char *request = format("%s %s=%s", name, option, strsep(&rest, " "));

		err = attr_write(INITIATOR_DIR, "set", request);
		free(request);
	} while (err && rest);
	free(copy);
	return err ? explain_volume_error(name, err) : EXIT_SUCCESS;
}

char *describe_discover_error(int err)
{
	return describe_volume_error("-", err);
}
