// SPDX-License-Identifier: GPL-2.0
/* A kobject's type is const. */
#include <linux/kobject.h>

static __maybe_unused void (*probe)(struct kobject *kobj, const struct kobj_type *type) =
	kobject_init;
