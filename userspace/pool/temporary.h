/* SPDX-License-Identifier: GPL-2.0 */
/* The volumes that go without being asked to. Each int is an exit status. */
#ifndef RBLK_TOOL_POOL_TEMPORARY_H
#define RBLK_TOOL_POOL_TEMPORARY_H

#include "kernel/exports.h"
#include "pool/catalog.h"
#include "pool/petition.h"
#include "pool/rules.h"

/* Is this running export a temporary volume that its host has left, or never came for? */
bool temporary_is_over(const struct export_state *export);

/* Takes the pools' lock, and looks again. */
int temporary_destroy_if_over(const char *name);

/*
 * Under that lock. Destroys the unfinished snapshots, the temporary volumes that @who made in
 * an earlier boot, and one that it has left and now asks for anew. @catalog is brought up to date.
 */
int temporary_sweep(struct catalog *catalog, const struct petitioner *who,
		    const struct petition *petition);

#endif
