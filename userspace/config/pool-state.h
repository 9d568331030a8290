/* SPDX-License-Identifier: GPL-2.0 */
/* What status shows of pools. This runs no LVM, and answers while a disk hangs. */
#ifndef RBLK_TOOL_CONFIG_POOL_STATE_H
#define RBLK_TOOL_CONFIG_POOL_STATE_H

#include "config/pool-file.h"
#include "kernel/exports.h"
#include "util/field.h"

enum pool_phase { POOL_UP, POOL_FULL, POOL_DAMAGED, POOL_DOWN, NR_POOL_PHASES };

/* It owns its strings, which are "" for none. Sizes are in bytes. */
struct pool_state {
	char *name;
	char *thin_pool;
	char *state;
	char *error;
	bool overcommit;
	struct optional_number max_size;
	unsigned long long exports;
	unsigned long long promised;
	/* Only root sees these. */
	struct optional_number data_size, data_used;
	struct optional_number metadata_size, metadata_used;
	bool lacks_monitor;
};

struct pool_states {
	struct pool_state *items;
	size_t count;
};

extern const char *const pool_phase_names[NR_POOL_PHASES];
extern const struct field pool_state_fields[];

static inline bool pool_is(const struct pool_state *pool, enum pool_phase phase)
{
	return !strcmp(pool->state, pool_phase_names[phase]);
}

/*
 * Of every pool, or if @only is not NULL, of that one. @exports may be NULL; one who has
 * read them all saves time by passing them. From then on, the kernel gets no keys.
 */
struct pool_states pool_states_read(const char *only, const struct exports *exports,
				    enum pool_reading reading);
void pool_states_free(struct pool_states *pools);

#endif
