/* SPDX-License-Identifier: GPL-2.0 */
/* All that this host has stacked on its disks, as a graph of what rests on what. */
#ifndef RBLK_TOOL_LAYER_H
#define RBLK_TOOL_LAYER_H

#include "host/mounts.h"
#include "kernel/exports.h"
#include "kernel/volumes.h"

enum layer_kind {
	LAYER_DEVICE,
	LAYER_BCACHE,		/* its claim on a backing or caching device */
	LAYER_FILE_SYSTEM,
	LAYER_MOUNT,
	LAYER_SWAP,
	LAYER_EXPORT,
};

struct layer_id {
	enum layer_kind kind;
	dev_t number;		/* of a device or file system; else unique within the kind */
};

/* It owns its strings. */
struct layer {
	struct layer_id id;
	char *name;			/* a path, or that of an export */
	char *dir;			/* of a device, in sysfs */
	const struct volume_state *volume;	/* if the device is one */
	const struct export_state *export;
	const struct mount *mount;	/* for a file system, one of its mounts */
	const struct link *links_up;	/* the first of those of which it is the lower */
	bool is_partition;
	bool is_vital;			/* the rest of the shutdown needs it */

	/* As stack_survey() finds them */
	unsigned int height;		/* more than that of all beneath */
	bool is_absent;			/* unseen, and not there either */
	bool is_stacked;		/* on one of the devices in question */
	bool is_suspect;		/* it may be so, but does not tell */
	bool is_writable;		/* one of those beneath it is */
	bool is_covered;		/* something must come down first */
	bool is_built_on;		/* by more than mounts */
	bool is_inner;			/* a mount inside one that must go */
};

struct link {
	struct layer_id lower_id, upper_id;
	struct layer *lower, *upper;
	const struct link *next_up;	/* with the same lower */
};

enum layers_scope {
	LAYERS_AS_BUILT,
	LAYERS_TO_TAKE_DOWN,	/* an origin then counts as resting on its snapshots */
};

/* It owns all that its layers point to. */
struct layers {
	enum layers_scope scope;
	struct layer *items;
	size_t count;
	struct link *links;
	size_t nr_links;
	struct mounts mounts;
	struct volumes volumes;
	struct exports exports;
};

void layers_read(struct layers *layers, enum layers_scope scope);
void layers_free(struct layers *layers);

/* Returns NULL if there is none. */
struct layer *layers_find(const struct layers *layers, enum layer_kind kind, dev_t number);

static inline bool layer_is_volume(const struct layer *layer)
{
	return layer->volume;
}

/*
 * Every device has such a layer, for a file system that is mounted nowhere but
 * lives on: under an overlay, or after a lazy unmount. It is named as the device is.
 */
static inline bool layer_is_unseen(const struct layer *layer)
{
	return layer->id.kind == LAYER_FILE_SYSTEM && !layer->mount;
}

#endif
