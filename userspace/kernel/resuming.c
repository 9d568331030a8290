// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "host/diskid.h"
#include "kernel/resuming.h"
#include "kernel/state.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/folders.h"
#include "util/message.h"

/* A file here tells an export that is stopped for its disk from one stopped on purpose. */
#define MARK_DIR	RUN_DIR "/resuming"

bool resume_is_due(struct json_object *export)
{
	char *mark;
	bool due;

	if (state_is(export, "running"))
		return !strcmp(state_text(export, "health"), "gone");
	mark = attr_read(MARK_DIR, state_text(export, "name"));
	due = mark && !strcmp(mark, state_text(export, "id"));
	free(mark);
	return due;
}

const char *resume_disk_id(struct json_object *export)
{
	const char *own = state_text(export, "disk_id"), *id = state_text(export, "id");

	if (diskid_is_random(id))
		return NULL;
	if (*own)
		return own;
	return diskid_is_derived(id) ? id : NULL;
}

int resume_mark(struct json_object *export)
{
	char *path = format(MARK_DIR "/%s", state_text(export, "name"));
	int status = file_replace(path, state_text(export, "id"));

	free(path);
	return status;
}

void resume_cancel(const char *name)
{
	char *path = format(MARK_DIR "/%s", name);

	unlink(path);
	free(path);
}
