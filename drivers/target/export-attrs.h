/* SPDX-License-Identifier: GPL-2.0 */
/* The files in an export's directory. */
#ifndef RBLKT_EXPORT_ATTRS_H
#define RBLKT_EXPORT_ATTRS_H

#include <linux/configfs.h>

#include "export.h"

extern struct configfs_attribute *rblkt_export_attrs[];

static inline struct rblkt_export *rblkt_export_of(struct config_item *item)
{
	return container_of(to_config_group(item), struct rblkt_export, group);
}

bool rblkt_file_waits(const char *name);
int rblkt_export_write(struct rblkt_export *export, const char *name, char *text,
		       struct rblk_reason *why);

#endif
