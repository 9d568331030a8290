/* SPDX-License-Identifier: GPL-2.0 */
/* Keys, from a file to the kernel. Outside key.c, the tool knows only their names. */
#ifndef RBLK_TOOL_KEY_H
#define RBLK_TOOL_KEY_H

#include <strings.h>

#include <common/text.h>

#include "util/folders.h"

#define CLUSTER_KEY_FILE	CONFIG_DIR "/cluster.key"
#define NO_KEY			"none"
#define FETCH_CLUSTER_KEY	"mkdir -p " CONFIG_DIR " && " \
				"scp -p TARGET:" CLUSTER_KEY_FILE " " CONFIG_DIR "/"

static inline bool key_is_none(const char *given)
{
	return !strcasecmp(given, NO_KEY);
}

bool key_cluster_exists(void);

/*
 * The key file that a node uses, or NULL for none. @given is the value of --key:
 * a file, NO_KEY, or NULL, which means the cluster key if this host has it.
 */
const char *key_choose(const char *given);

/* Likewise for an export, but a missing cluster key is made. Returns an exit status. */
int key_choose_or_make(const char *given, const char **path);

/* Prints a new key on stdout, as a key file has it. Returns an exit status. */
int key_print_new(void);

/*
 * Puts the key in the file @path on this process's keyring, where the modules
 * find it by @name until the process exits. Warns if other users can read the
 * file. If the file has two keys, @name is that of both. Returns an exit status.
 */
int key_load(const char *path, char name[RBLK_NAME_SIZE]);

/* Cuts a @name from key_load() down to that of the file's first key, which is all a node uses. */
void key_keep_first(char *name);

/* Whether they have a key in common, by the names that key_load() gives */
bool key_names_overlap(const char *a, const char *b);

/*
 * Returns whether the modules can find the key @name. If they cannot yet, it tries the
 * cluster key, and the file from which that key was last loaded in this boot.
 */
bool key_recall(const char *name);

/* From now on key_load() checks and names keys, but gives the kernel none. */
void key_withhold(void);

#endif
