// SPDX-License-Identifier: GPL-2.0
/* A record has a line "NAME=TEXT" for each field that is set. It may outlive a release. */
#include <sodium.h>
#include <sys/stat.h>

#include "pool/scratch-record.h"
#include "util/attr.h"
#include "util/field.h"
#include "util/file.h"
#include "util/format.h"

#define RECORD_DIR	"/var/lib/rblk"
#define RECORD_SUFFIX	".scratch"
#define DIGEST_BYTES	12

static const struct field fields[] = {
	{ "folder", TEXT_FIELD(struct scratch, folder) },
	{ "spec", TEXT_FIELD(struct scratch, spec) },
	{ "key", TEXT_FIELD(struct scratch, key) },
	{ "size", NUMBER_FIELD(struct scratch, size) },
	{ "type", TEXT_FIELD(struct scratch, type) },
	{ "uid", NUMBER_FIELD(struct scratch, uid) },
	{ "gid", NUMBER_FIELD(struct scratch, gid) },
	{ "name", TEXT_FIELD(struct scratch, name) },
	{ "made_folder", FLAG_FIELD(struct scratch, made_folder) },
	{ "is_formatted", FLAG_FIELD(struct scratch, is_formatted) },
	{ "is_ready", FLAG_FIELD(struct scratch, is_ready) },
	{}
};

/* Returns a string for the caller to free. */
static char *path_of(const char *folder)
{
	unsigned char digest[crypto_hash_sha256_BYTES];
	char hex[2 * DIGEST_BYTES + 1];

	crypto_hash_sha256(digest, (const unsigned char *)folder, strlen(folder));
	sodium_bin2hex(hex, sizeof(hex), digest, DIGEST_BYTES);
	return format(RECORD_DIR "/%s" RECORD_SUFFIX, hex);
}

int scratch_lock(struct lock *lock, const char *folder)
{
	char *path = path_of(folder);
	int status = lock_take(lock, "scratch", basename(path));

	free(path);
	return status;
}

static bool load_file(const char *path, struct scratch *scratch)
{
	char *text = attr_read(RECORD_DIR, basename(path));

	*scratch = (struct scratch) {};
	for (char *rest = text; rest;) {
		char *value = strsep(&rest, "\n");
		const char *name = strsep(&value, "=");

		for (const struct field *field = fields; field->name && value; field++)
			if (!strcmp(name, field->name))
				field_parse(field, scratch, value);
	}
	free(text);
	return scratch->folder && scratch->spec && scratch->type && scratch->name;
}

bool scratch_load(const char *folder, struct scratch *scratch)
{
	char *path = path_of(folder);
	bool found = load_file(path, scratch);

	free(path);
	return found;
}

int scratch_store(const struct scratch *scratch)
{
	char *path = path_of(scratch->folder), *lines = NULL;
	int status;

	for (const struct field *field = fields; field->name; field++) {
		char *text = field_format(field, scratch);

		if (text) {
			append(&lines, "\n", field->name);
			append(&lines, "=", text);
		}
		free(text);
	}
	/* As a target would make it */
	mkdir(RECORD_DIR, 0700);
	status = file_replace(path, lines);
	free(lines);
	free(path);
	return status;
}

int scratch_forget(const struct scratch *scratch)
{
	char *path = path_of(scratch->folder);
	int status = file_remove(path);

	free(path);
	return status;
}

void scratch_free(struct scratch *scratch)
{
	fields_free(fields, scratch);
}

struct strings scratch_list(void)
{
	glob_t paths = find_paths(RECORD_DIR "/*" RECORD_SUFFIX);
	struct strings folders = {};

	for (size_t i = 0; i < paths.gl_pathc; i++) {
		struct scratch scratch;

		if (load_file(paths.gl_pathv[i], &scratch))
			strings_add(&folders, scratch.folder);
		scratch_free(&scratch);
	}
	globfree(&paths);
	return folders;
}
