/* SPDX-License-Identifier: GPL-2.0 */
/* What the target and its attachments show. */
#ifndef RBLKT_SYSFS_H
#define RBLKT_SYSFS_H

#include <linux/device.h>

struct rblkt_attachment;

extern struct class rblkt_class;

void rblkt_attachment_announce(struct rblkt_attachment *attachment);

#endif
