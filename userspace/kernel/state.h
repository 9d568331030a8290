/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's exports and volumes, in the shape of the JSON that rblk(8) describes. */
#ifndef RBLK_TOOL_STATE_H
#define RBLK_TOOL_STATE_H

#include <json.h>
#include <stdbool.h>

#include "util/message.h"

/* Each returns an array, empty if the module is not loaded, for json_object_put(). */
struct json_object *state_read_exports(void);
struct json_object *state_read_volumes(void);

/* Returns an object for json_object_put(), or NULL if the module is not loaded. */
struct json_object *state_read_target(void);

/* Adds the answer to the latest write to "discover" to the array @exports. */
void state_read_discovered(struct json_object *exports);

/* Returns the first element of @array whose @key is the string @value, or NULL. */
struct json_object *state_find(struct json_object *array, const char *key, const char *value);

/* Drops from @array all that is not called @name, unless that is NULL. Returns @array. */
struct json_object *state_keep_named(struct json_object *array, const char *name);

/* Returns an array of strings joined by spaces, for the caller to free. */
char *state_join(struct json_object *strings);

/* Returns ADDR:PORT[@SOURCE], as a SPEC has it, for the caller to free. */
char *state_path_label(struct json_object *path);

/* Names one of an export's hosts on stderr, in each of the ways that evict takes. */
void state_note_host(const char *export_name, struct json_object *host);

/* Returns "" for a null. */
static inline const char *state_text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

static inline bool state_is(struct json_object *object, const char *state)
{
	return !strcmp(state_text(object, "state"), state);
}

static inline const char *state_item(struct json_object *strings, size_t index)
{
	return json_object_get_string(json_object_array_get_idx(strings, index));
}

/* Returns 0 for a null. */
static inline unsigned long long state_number(struct json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}

static inline bool state_flag(struct json_object *object, const char *key)
{
	return json_object_get_boolean(json_object_object_get(object, key));
}

/* NULL adds a null. */
static inline void state_add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, text ? or_exit(json_object_new_string(text)) : NULL);
}

#endif
