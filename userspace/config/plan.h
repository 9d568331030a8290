/* SPDX-License-Identifier: GPL-2.0 */
/* The difference between the files and the kernel, as steps. Planning does no I/O. */
#ifndef RBLK_TOOL_PLAN_H
#define RBLK_TOOL_PLAN_H

#include "config/config.h"
#include "config/running.h"

enum action {
	ACTION_REMOVE,	/* text is its device */
	ACTION_SET,	/* text is the value of the option */
	ACTION_CREATE,
	ACTION_RESUME,	/* on its disk, which is back */
	ACTION_WAIT,	/* it cannot be made yet, and text says why */
	ACTION_KEEP,	/* it stays unlike its file, and text says why */
};

/* It owns its text. The rest points into what plan_make() was given. */
struct step {
	enum action action;
	enum kind kind;
	const char *name;
	const struct entry *entry;	/* NULL if there is no file */
	const char *option;
	char *text;
};

struct plan {
	struct step *steps;
	size_t count;
};

/* @running and the entries are as survey_host() leaves them. @plan starts empty. */
void plan_make(struct plan *plan, const struct config *config, const struct running *running);

void plan_free(struct plan *plan);

/* Lists the settings in which @running is unlike @entry, for the caller to free, or NULL. */
char *plan_name_differences(const struct entry *entry, const struct instance *running);

/* Returns one line, for the caller to free. */
char *plan_describe(const struct step *step);

#endif
