// SPDX-License-Identifier: GPL-2.0
#include "config/running.h"
#include "kernel/index.h"
#include "util/message.h"

struct running running_of(struct exports exports, struct volumes volumes)
{
	struct running running = { exports, volumes };

	running.instances = or_exit(calloc(exports.count + volumes.count + 1,
					   sizeof(*running.instances)));
	for (size_t i = 0; i < exports.count; i++)
		running.instances[running.count++] = (struct instance) {
			KIND_EXPORT, exports.items[i].name, .export = &exports.items[i],
		};
	for (size_t i = 0; i < volumes.count; i++)
		running.instances[running.count++] = (struct instance) {
			KIND_VOLUME, volumes.items[i].name, .volume = &volumes.items[i],
		};
	return running;
}

struct running running_read(const char *const only[NR_KINDS])
{
	const char *export = only[KIND_EXPORT], *volume = only[KIND_VOLUME];
	struct exports exports = {};

	if (!export && !volume) {
		exports = exports_read_all();
		return running_of(exports, volumes_read_all());
	}
	if (export)
		exports = exports_read_named(export);
	return running_of(exports, volume ? volumes_read_named(volume) : (struct volumes) {});
}

void running_free(struct running *running)
{
	for (size_t i = 0; i < running->count; i++) {
		free(running->instances[i].awaited_disk);
		free(running->instances[i].holders);
	}
	free(running->instances);
	exports_free(&running->exports);
	volumes_free(&running->volumes);
}

struct instance *running_find(const struct running *running, enum kind kind, const char *name)
{
	bool is_export = kind == KIND_EXPORT;
	ssize_t index = map_find(is_export ? &running->exports.by_name : &running->volumes.by_name,
				 name);

	if (index < 0)
		return NULL;
	return &running->instances[(is_export ? 0 : running->exports.count) + index];
}

char *running_dir(enum kind kind, const char *name)
{
	return kind == KIND_EXPORT ? index_export_dir(name) : index_volume_dir(name);
}

bool is_running(enum kind kind, const char *name)
{
	char *dir = running_dir(kind, name);
	bool found = dir;

	free(dir);
	return found;
}
