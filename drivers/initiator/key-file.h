/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_KEY_FILE_H
#define RBLK_KEY_FILE_H

#include <linux/types.h>

struct rblk_key;
struct rblk_reason;

/* What a SPEC calls the key of the module's parameter. */
#define RBLK_KEY_FILE_NAME	"key_file"

int rblk_key_file_load(void);
void rblk_key_file_unload(void);
bool rblk_have_key_file(void);
struct rblk_key *rblk_key_find(const char *name, struct rblk_reason *why);

#endif
