// SPDX-License-Identifier: GPL-2.0
/* Scripts rely on these fields and their types: add rows, but never change or remove one. */
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/pool-state.h"
#include "host/key.h"
#include "host/lvm.h"
#include "host/mapper.h"
#include "host/presence.h"
#include "kernel/gates.h"
#include "kernel/index.h"
#include "util/format.h"

#define PATIENCE_MS	3000

const char *const pool_phase_names[NR_POOL_PHASES] = {
	[POOL_UP] = "up",
	[POOL_FULL] = "full",
	[POOL_DAMAGED] = "damaged",
	[POOL_DOWN] = "down",
};

const struct field pool_state_fields[] = {
	{ "name", TEXT_FIELD(struct pool_state, name) },
	{ "thin_pool", OPTIONAL_TEXT_FIELD(struct pool_state, thin_pool) },
	{ "state", TEXT_FIELD(struct pool_state, state) },
	{ "error", OPTIONAL_TEXT_FIELD(struct pool_state, error) },
	{ "overcommit", FLAG_FIELD(struct pool_state, overcommit) },
	{ "max_size", OPTIONAL_NUMBER_FIELD(struct pool_state, max_size) },
	{ "exports", NUMBER_FIELD(struct pool_state, exports) },
	{ "promised", NUMBER_FIELD(struct pool_state, promised) },
	{ "data_size", OPTIONAL_NUMBER_FIELD(struct pool_state, data_size) },
	{ "data_used", OPTIONAL_NUMBER_FIELD(struct pool_state, data_used) },
	{ "metadata_size", OPTIONAL_NUMBER_FIELD(struct pool_state, metadata_size) },
	{ "metadata_used", OPTIONAL_NUMBER_FIELD(struct pool_state, metadata_used) },
	{}
};

/* Once it has volumes, LVM puts a layer under the pool's own name. */
static int report_use(const char *thin_pool, int fd)
{
	char *mapping = lvm_mapping_of(thin_pool), *layer = format("%s-tpool", mapping);
	struct thin_use use;
	bool found = mapper_read_thin_use(layer, &use) || mapper_read_thin_use(mapping, &use);

	free(layer);
	free(mapping);
	return found && write(fd, &use, sizeof(use)) == sizeof(use) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* In a child, which is left behind if the disk hangs. Returns 0 or a negative errno. */
static int read_use(const char *thin_pool, struct thin_use *use)
{
	int ends[2], err = -ETIME;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	child = fork();
	if (!child) {
		/* Whoever reads our output would wait for it too. */
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		_exit(report_use(thin_pool, ends[1]));
	}
	close(ends[1]);
	if (child > 0 && poll(&(struct pollfd) { ends[0], POLLIN }, 1, PATIENCE_MS) > 0) {
		err = read(ends[0], use, sizeof(*use)) == sizeof(*use) ? 0 : -ENODEV;
		waitpid(child, NULL, 0);
	}
	close(ends[0]);
	return err;
}

static enum pool_phase add_use(struct pool_state *pool)
{
	struct thin_use use = {};
	int err = read_use(pool->thin_pool, &use);

	if (err == -ENODEV)
		return POOL_DOWN;
	if (err) {
		replace(&pool->error, "its disk does not answer");
		return POOL_UP;
	}
	pool->data_size = (struct optional_number) { true, use.data_size };
	pool->data_used = (struct optional_number) { true, use.data_used };
	pool->metadata_size = (struct optional_number) { true, use.metadata_size };
	pool->metadata_used = (struct optional_number) { true, use.metadata_used };
	if (use.is_damaged)
		return POOL_DAMAGED;
	return use.is_out_of_data || use.data_used == use.data_size ? POOL_FULL : POOL_UP;
}

static char *describe_fault(const struct pool_file *file)
{
	bool is_unreadable = access(file->path, R_OK) && errno == EACCES;

	if (!file->fault && *file->gaps.unresolved)
		return format(UNRESOLVED_FORMAT, file->gaps.unresolved, file->path);
	return copy_ascii(file->fault && !is_unreadable ? file->fault : "");
}

static struct pool_state describe(const struct pool_file *file, const struct exports *exports)
{
	struct pool_state pool = {
		.name = copy_ascii(file->name),
		.thin_pool = format("%s", file->settings.thin_pool ?: ""),
		.error = describe_fault(file),
		.overcommit = file->settings.overcommit,
		.max_size = file->settings.max_size,
		.lacks_monitor = !geteuid() && !monitor_is_present(),
	};
	enum pool_phase phase = *pool.thin_pool && !geteuid() ? add_use(&pool) : POOL_UP;

	pool.state = format("%s", pool_phase_names[gate_exists(file->name) ? phase : POOL_DOWN]);
	for (size_t i = 0; i < exports->count; i++) {
		if (strcmp(exports->items[i].settings.pool, file->name))
			continue;
		pool.exports++;
		pool.promised += exports->items[i].size;
	}
	return pool;
}

struct pool_states pool_states_read(const char *only, const struct exports *exports,
				    enum pool_reading reading)
{
	struct pool_states pools = {};
	struct exports own = {};
	struct pool_files files;

	key_withhold();
	files = pool_files_read(only, reading);
	if (files.count && !exports)
		own = exports_read_bare(index_all_exports());
	for (size_t i = 0; i < files.count; i++) {
		pools.items = grow(pools.items, pools.count, sizeof(*pools.items));
		pools.items[pools.count++] = describe(&files.items[i], exports ?: &own);
	}
	exports_free(&own);
	pool_files_free(&files);
	return pools;
}

void pool_states_free(struct pool_states *pools)
{
	for (size_t i = 0; i < pools->count; i++)
		fields_free(pool_state_fields, &pools->items[i]);
	free(pools->items);
}
