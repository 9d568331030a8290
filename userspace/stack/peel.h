/* SPDX-License-Identifier: GPL-2.0 */
/* Taking down one layer that has nothing on it. */
#ifndef RBLK_TOOL_PEEL_H
#define RBLK_TOOL_PEEL_H

#include "stack/layer.h"

/*
 * A layer that is in use stays, which only another survey shows. Returns
 * EXIT_FAILURE, and says so, if data is lost.
 */
int peel(const struct layers *host, const struct layer *layer);

/* Detaches the volume whatever is on it or unwritten, and says so if that fails. */
void peel_by_force(const char *name);

#endif
