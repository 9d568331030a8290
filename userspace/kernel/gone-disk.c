// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "host/diskid.h"
#include "kernel/gone-disk.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/folders.h"
#include "util/format.h"

/* A file here tells an export that is stopped for its disk from one stopped on purpose. */
#define MARK_DIR	RUN_DIR "/resuming"

bool gone_disk_is_awaited(const struct export_state *export)
{
	char *mark;
	bool due;

	if (export_is(export, EXPORT_RUNNING))
		return export_has_health(export, RBLK_HEALTH_GONE);
	mark = attr_read(MARK_DIR, export->name);
	due = mark && !strcmp(mark, export->settings.id);
	free(mark);
	return due;
}

const char *gone_disk_id(const struct export_state *export)
{
	const char *own = export->settings.disk_id, *id = export->settings.id;

	if (diskid_is_random(id))
		return NULL;
	if (*own)
		return own;
	return diskid_is_derived(id) ? id : NULL;
}

int gone_disk_mark(const struct export_state *export)
{
	char *path = format(MARK_DIR "/%s", export->name);
	int status = file_replace(path, export->settings.id);

	free(path);
	return status;
}

void gone_disk_forget(const char *name)
{
	char *path = format(MARK_DIR "/%s", name);

	unlink(path);
	free(path);
}
