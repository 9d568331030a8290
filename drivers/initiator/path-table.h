/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_PATH_TABLE_H
#define RBLK_PATH_TABLE_H

#include <linux/types.h>

#include <common/spec.h>

struct rblk_path;
struct rblk_reason;
struct rblk_volume;

/* A volume's paths. It changes under the volume's lock, and one change at a time. */
struct rblk_path_table {
	struct rblk_path *slots[RBLK_MAX_PATHS];	/* NULL if free */
	unsigned int count;
};

#define rblk_for_each_path(path, volume) \
	for (unsigned int _slot = 0; rblk_next_path(&(volume)->paths, &_slot, &(path)); _slot++)

static inline bool rblk_next_path(const struct rblk_path_table *table, unsigned int *slot,
				  struct rblk_path **path)
{
	while (*slot < RBLK_MAX_PATHS && !table->slots[*slot])
		++*slot;
	*path = *slot < RBLK_MAX_PATHS ? table->slots[*slot] : NULL;
	return *path;
}

int rblk_path_add(struct rblk_volume *volume, const struct rblk_path_spec *spec,
		  struct rblk_reason *why);
int rblk_path_remove(struct rblk_volume *volume, const struct rblk_path_spec *spec,
		     struct rblk_reason *why);
void rblk_paths_start(struct rblk_volume *volume);
void rblk_paths_outdate(struct rblk_volume *volume, const char *what);
int rblk_paths_register(struct rblk_volume *volume);
void rblk_paths_destroy(struct rblk_volume *volume);

#endif
