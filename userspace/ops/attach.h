/* SPDX-License-Identifier: GPL-2.0 */
/* Making a volume. Each returns an exit status. */
#ifndef RBLK_TOOL_OPS_ATTACH_H
#define RBLK_TOOL_OPS_ATTACH_H

#include "ops/request.h"

/*
 * Loads the module if it must. @request has been through request_prepare(). It succeeds
 * too if the same request has made the volume before, and then sets *@was_there.
 */
int attach_send(struct request *request, bool *was_there);

/* After that has failed: could the same request succeed later? */
bool attach_is_worth_repeating(const struct request *request);

/* Returns once the volume's @device can be opened, and has its links if udev runs. */
int attach_await_device(const char *name, const char *device);

/* Never takes over. If the kernel refuses, *@err is its negative errno. */
int attach_stored(const char *spec, int *err);

#endif
