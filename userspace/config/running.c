// SPDX-License-Identifier: GPL-2.0
#include "config/running.h"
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

struct running running_read(void)
{
	struct exports exports = exports_read();

	return running_of(exports, volumes_read());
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
	for (size_t i = 0; i < running->count; i++)
		if (running->instances[i].kind == kind && !strcmp(running->instances[i].name, name))
			return &running->instances[i];
	return NULL;
}

bool is_running(enum kind kind, const char *name)
{
	struct exports exports = kind == KIND_EXPORT ? exports_read() : (struct exports) {};
	struct volumes volumes = kind == KIND_VOLUME ? volumes_read() : (struct volumes) {};
	bool found = exports_find(&exports, name) || volumes_find(&volumes, name);

	exports_free(&exports);
	volumes_free(&volumes);
	return found;
}
