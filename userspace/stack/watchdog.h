/* SPDX-License-Identifier: GPL-2.0 */
/*
 * While a target answers and only its disk hangs, each request in turn waits for
 * all of no_path, so that an unmount takes many times as long.
 */
#ifndef RBLK_TOOL_WATCHDOG_H
#define RBLK_TOOL_WATCHDOG_H

#include <sys/types.h>

/*
 * Until the child @worker ends, detaches by force each volume whose disk has
 * answered no request for @seconds. Fails if there was one, or if the worker does.
 */
int watchdog_guard(pid_t worker, unsigned int seconds);

#endif
