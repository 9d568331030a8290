/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_UEVENT_H
#define RBLK_UEVENT_H

#include <linux/device.h>

__printf(2, 3) void rblk_uevent(struct device *dev, const char *fmt, ...);

#endif
