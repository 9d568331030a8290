/* SPDX-License-Identifier: GPL-2.0 */
/* What is amiss and what to do, in sentences too long for a column. */
#ifndef RBLK_TOOL_ADVICE_H
#define RBLK_TOOL_ADVICE_H

#include "config/pool-state.h"
#include "kernel/exports.h"
#include "kernel/volumes.h"

/* Each prints an empty line and then the advice, or nothing if all is well. */
void advice_print_volume(const struct volume_state *volume);
void advice_print_export(const struct export_state *export);

/* Each returns lines on what is amiss now, for the caller to free, or NULL. */
char *advice_about_volume(const struct volume_state *volume);
char *advice_about_export(const struct export_state *export);
char *advice_about_pool(const struct pool_state *pool);

#endif
