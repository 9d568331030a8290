/* SPDX-License-Identifier: GPL-2.0 */
/* What the tool says on stderr, and the exit status that goes with it. */
#ifndef RBLK_TOOL_MESSAGE_H
#define RBLK_TOOL_MESSAGE_H

#include <common/shim.h>

#define EXIT_MISUSE	2
#define EXIT_BUSY	75	/* try again; as EX_TEMPFAIL */

__printf(1, 2) void note(const char *fmt, ...);

/* For what is not the cause of a failure: as note(), but it is never kept. */
__printf(1, 2) void warning(const char *fmt, ...);

/* As note(), but their values are the exit status. */
#define fail(...)	(note(__VA_ARGS__), EXIT_FAILURE)
#define misuse(...)	(note(__VA_ARGS__), EXIT_MISUSE)
#define busy(...)	(note(__VA_ARGS__), EXIT_BUSY)

/*
 * Between these two, which may nest, notes are kept instead of printed. The
 * second returns them as one line for the caller to free, or NULL for none.
 */
void notes_keep(void);
char *notes_take(void);

/* Returns @allocation, or exits if that is NULL. */
void *or_exit(void *allocation);

#endif
