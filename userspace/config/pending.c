// SPDX-License-Identifier: GPL-2.0
#include "config/config.h"
#include "config/drift.h"
#include "config/pending.h"
#include "host/key.h"
#include "kernel/state.h"
#include "util/attr.h"
#include "util/file.h"
#include "util/folders.h"
#include "util/message.h"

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

static struct json_object *describe(enum kind kind, const char *name)
{
	struct json_object *object = or_exit(json_object_new_object());
	char *reason = read_reason(kind, name);

	state_add_text(object, "kind", kind_name(kind));
	state_add_text(object, "name", name);
	state_add_text(object, "reason", reason);
	free(reason);
	return object;
}

/* A user who may not read the configuration still gets the rest of the status. */
static void add_kind(struct json_object *pending, enum kind kind, struct json_object *running)
{
	struct json_object *names = or_exit(json_object_new_array());

	config_list(CONFIG_DIR, kind, names);
	for (size_t i = 0; i < json_object_array_length(names); i++)
		if (!state_find(running, "name", state_item(names, i)))
			json_object_array_add(pending, describe(kind, state_item(names, i)));
	json_object_put(names);
}

struct json_object *pending_read(struct json_object *exports, struct json_object *volumes)
{
	struct json_object *pending = or_exit(json_object_new_array());

	add_kind(pending, KIND_EXPORT, exports);
	add_kind(pending, KIND_VOLUME, volumes);
	return pending;
}

static struct json_object *read_drift(struct config *config, struct json_object *exports,
				      struct json_object *volumes)
{
	struct json_object *running[NR_KINDS] = {
		[KIND_EXPORT] = exports,
		[KIND_VOLUME] = volumes,
	};

	config->dir = CONFIG_DIR;
	key_withhold();
	return drift_find(config, running);
}

struct json_object *pending_read_drift(struct json_object *exports, struct json_object *volumes)
{
	return read_drift(&(struct config) {}, exports, volumes);
}

void pending_warn(enum kind kind, const char *name)
{
	struct json_object *exports = state_read_exports(), *volumes = state_read_volumes();
	struct config config = {};
	struct json_object *drift;

	config.only[kind] = name;
	drift = read_drift(&config, exports, volumes);
	for (size_t i = 0; i < json_object_array_length(drift); i++) {
		struct json_object *each = json_object_array_get_idx(drift, i);
		const char *state = state_text(each, "state");

		if (!strcmp(state, "differs") || !strcmp(state, "bad"))
			note("%s", state_text(each, "message"));
	}
	json_object_put(drift);
	json_object_put(volumes);
	json_object_put(exports);
}
