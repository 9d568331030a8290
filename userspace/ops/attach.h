/* SPDX-License-Identifier: GPL-2.0 */
/* Making a volume. Each returns an exit status. */
#ifndef RBLK_TOOL_OPS_ATTACH_H
#define RBLK_TOOL_OPS_ATTACH_H

#include "ops/request.h"

/* Loads the module if it must. @request has been through request_prepare(). */
int attach_send(struct request *request);

/* Never takes over. If the kernel refuses, *@err is its negative errno. */
int attach_stored(const char *spec, int *err);

#endif
