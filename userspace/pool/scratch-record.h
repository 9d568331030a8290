/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a node keeps of a scratch folder. It is written before anything is made and removed
 * after all has gone, so whatever a crash leaves can be found. Each int is an exit status.
 */
#ifndef RBLK_TOOL_POOL_SCRATCH_RECORD_H
#define RBLK_TOOL_POOL_SCRATCH_RECORD_H

#include "util/list.h"
#include "util/lock.h"

/* It owns its strings, none of which has a control character. */
struct scratch {
	char *folder;		/* canonical */
	char *spec;		/* ADDR[+ADDR...]/POOL[,OPTION...] */
	char *key;		/* the value of --key, or NULL */
	unsigned long long size;
	char *type;
	unsigned long long uid, gid;

	char *name;		/* of its volume */
	bool made_folder;
	bool is_formatted;	/* so never again */
	bool is_ready;		/* so its owner may have changed it since */
};

/* For one folder. The locks of volumes nest inside. */
int scratch_lock(struct lock *lock, const char *folder);

/* Returns whether there is one. Either way, call scratch_free(). */
bool scratch_load(const char *folder, struct scratch *scratch);
int scratch_store(const struct scratch *scratch);
int scratch_forget(const struct scratch *scratch);
void scratch_free(struct scratch *scratch);

/* The folders that have a record */
struct strings scratch_list(void);

#endif
