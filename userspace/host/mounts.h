/* SPDX-License-Identifier: GPL-2.0 */
/* The mounts of every mount namespace. */
#ifndef RBLK_TOOL_MOUNTS_H
#define RBLK_TOOL_MOUNTS_H

#include <stdbool.h>
#include <sys/types.h>

/* Where a path leads: to a block device, or else into a file system. */
struct place {
	dev_t number;
	bool is_device;
};

/* It owns its strings and its sources. */
struct mount {
	int id;			/* unique across namespaces */
	int parent_id;
	dev_t number;		/* of its file system */
	char *namespace;	/* the file that leads there; NULL for ours */
	char *target;
	char *type;
	struct place *sources;	/* its devices, or the layers of an overlay */
	size_t nr_sources;
	bool has_lost_source;	/* a path no longer leads to what it meant */
};

struct mounts {
	struct mount *items;
	size_t count;
};

/* A set. It starts zeroed, and its owner frees the array. */
struct namespaces {
	ino_t *inodes;
	size_t count;
};

/* Returns whether @path leads to one that was not among them yet. */
bool namespaces_add(struct namespaces *seen, const char *path);

struct mounts mounts_read(void);
void mounts_free(struct mounts *mounts);

/* Returns false if @path leads nowhere. */
bool mounts_locate(const struct mounts *mounts, const char *path, struct place *place);

/* These return a negative errno if they fail, and ESTALE if another mount is in the way. */
int mount_open(const struct mount *mount);
int mount_remove(const struct mount *mount);

/* Keeps unmounts inside it from spreading to the mount that it was bound from. */
int mount_isolate(const struct mount *mount);

#endif
