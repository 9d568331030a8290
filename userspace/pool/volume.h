/* SPDX-License-Identifier: GPL-2.0 */
/* From a pool's volume to its export, and to its end. Each int is an exit status. */
#ifndef RBLK_TOOL_POOL_VOLUME_H
#define RBLK_TOOL_POOL_VOLUME_H

#include "kernel/exports.h"
#include "ops/unexport.h"
#include "pool/catalog.h"

/* What the export of a volume is made from */
struct publication {
	const char *name;
	const struct pool_file *pool;
	const char *path;	/* in LVM */
	const char *owner;	/* or NULL */
	bool is_snapshot;
	bool is_active;
};

struct publication publication_of(const struct pool_volume *volume);

/* Activates it, and sees that it zeroes new blocks and makes nobody wait for space. */
int thin_pool_prepare(const struct lv *thin_pool);

/* Activates and exports it, unless that is done. */
int volume_publish(const struct publication *what);

/* One or none: the export of that name, if it is this volume's */
struct exports volume_read_export(const struct pool_volume *volume);

/* With STOP_IF_UNUSED, it is EXIT_BUSY while a host has it. Its notes may go to any host. */
int volume_destroy(const struct pool_volume *volume, enum stop_mode mode);

#endif
