// SPDX-License-Identifier: GPL-2.0
#include "config/config.h"
#include "config/pending.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/folders.h"
#include "util/format.h"

/* Both return a string for the caller to free; the second, NULL if there is no reason. */
static char *reason_path(enum kind kind, const char *name)
{
	return format(RUN_DIR "/%s-%s", kind_name(kind), name);
}

static char *read_reason(enum kind kind, const char *name)
{
	char *path = reason_path(kind, name);
	char *reason = attr_read(RUN_DIR, basename(path));

	free(path);
	return reason;
}

bool pending_record(enum kind kind, const char *name, const char *reason)
{
	char *path = reason_path(kind, name), *last = read_reason(kind, name);
	bool is_new = !last || strcmp(last, reason);

	if (is_new)
		file_replace(path, reason);
	free(last);
	free(path);
	return is_new;
}

void pending_clear(enum kind kind, const char *name)
{
	char *path = reason_path(kind, name);

	file_remove(path);
	free(path);
}

static void add_unless_running(struct pendings *pendings, enum kind kind, const char *name,
			       const struct running *running)
{
	if (running_find(running, kind, name))
		return;
	pendings->items = grow(pendings->items, pendings->count, sizeof(*pendings->items));
	pendings->items[pendings->count++] = (struct pending) {
		kind, format("%s", name), read_reason(kind, name),
	};
}

/* A user who may not read the configuration still gets the rest of the status. */
struct pendings pendings_read(const struct config *config, const struct running *running)
{
	struct pendings pendings = {};

	for (enum kind kind = 0; kind < NR_KINDS; kind++) {
		struct strings names = {};

		config_list(config->dir, kind, &names);
		for (size_t i = 0; i < names.count; i++)
			if (config_covers(config, kind, names.items[i]))
				add_unless_running(&pendings, kind, names.items[i], running);
		strings_free(&names);
	}
	return pendings;
}

static void pending_free(struct pending *pending)
{
	free(pending->name);
	free(pending->reason);
}

void pendings_free(struct pendings *pendings)
{
	for (size_t i = 0; i < pendings->count; i++)
		pending_free(&pendings->items[i]);
	free(pendings->items);
}
