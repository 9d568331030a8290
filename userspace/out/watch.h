/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_TOOL_WATCH_H
#define RBLK_TOOL_WATCH_H

/*
 * Prints the rates of @name, or with NULL of all, every @seconds, @count times or
 * with 0 for ever. Returns an exit status.
 */
int watch(const char *name, unsigned int seconds, unsigned int count);

#endif
