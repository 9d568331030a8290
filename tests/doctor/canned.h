/* SPDX-License-Identifier: GPL-2.0 */
/*
 * In place of the kernel, the files in ROOT/canned answer what kernel.h asks.
 * tests/doctor/hosts.sh writes them, and says what each holds.
 */
#ifndef RBLK_TEST_CANNED_H
#define RBLK_TEST_CANNED_H

#include "doctor/kernel.h"
#include "doctor/sysfs.h"

extern const char *canned_root;

static inline const char *canned_path(const char *name)
{
	return pile_format("%s/canned/%s", canned_root, name);
}

static inline const char *canned_interface(const char *name)
{
	return sysfs_path(canned_path("interfaces"), name);
}

/* Returns 0 if the file is missing. */
static inline long long canned_number(const char *dir, const char *name)
{
	return sysfs_has(dir, name) ? sysfs_number(dir, name) : 0;
}

#endif
