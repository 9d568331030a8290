/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A change to a pool, and the text in which a node asks for it. That is remote input to
 * root, so the parser is strict, needs nothing else of the tool, and is fuzzed.
 */
#ifndef RBLK_TOOL_POOL_PETITION_H
#define RBLK_TOOL_POOL_PETITION_H

#include <common/reason.h>

#define DEFAULT_FREEZE_SECONDS	30
#define MAX_FREEZE_SECONDS	60

enum verb { VERB_CREATE, VERB_SNAPSHOT, VERB_RESIZE, VERB_DESTROY, NR_VERBS };

/* Each string is a legal name, or is empty if it is not given. */
struct petition {
	enum verb verb;
	char name[RBLK_NAME_SIZE];
	char boot[RBLK_NAME_SIZE];	/* of the node */
	char pool[RBLK_NAME_SIZE];
	char from[RBLK_NAME_SIZE];	/* the snapshot to clone */
	char to[RBLK_NAME_SIZE];	/* the snapshot to take */
	unsigned long long size;	/* in bytes */
	unsigned long long freeze;	/* in seconds; 0 for none */
	bool temporary;
	bool if_exists;
	bool unattached;		/* its owner has it no more, perhaps unheard */
};

/* Both return 0 or -EINVAL. The second is for one that was put together here. */
int petition_parse(const char *text, struct petition *petition, struct rblk_reason *why);
int petition_check(const struct petition *petition, struct rblk_reason *why);

/* For one that has passed the check */
void petition_format(const struct petition *petition, char text[RBLK_PETITION_SIZE]);

#endif
