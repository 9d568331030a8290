/* SPDX-License-Identifier: GPL-2.0 */
/* An export's settings as the flags of a command. Each int is an exit status. */
#ifndef RBLK_TOOL_SETTINGS_TYPED_H
#define RBLK_TOOL_SETTINGS_TYPED_H

#include "settings/export.h"
#include "util/list.h"

/* By row. A flag that takes no value has "yes". */
struct typed_settings {
	struct strings values[MAX_EXPORT_SETTINGS];
};

static inline struct strings *typed_values(struct typed_settings *typed,
					   const struct export_setting *setting)
{
	return &typed->values[export_setting_index(setting)];
}

/* All but the key */
int typed_parse(struct typed_settings *typed, struct export_settings *settings);

/* It may make the cluster key. Afterwards it is as if the chosen key had been typed. */
int typed_choose_key(struct typed_settings *typed, struct export_settings *settings);

#endif
