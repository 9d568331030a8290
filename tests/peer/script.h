/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a test tells the peer to do. A script is words separated by spaces:
 *
 *	key=WORD		padded with spaces to 32 bytes
 *	former=WORD		likewise: the key that the attachment had
 *	export=NAME		"data" by default
 *	signing, encrypt	want that feature; no edit of "features" does
 *	credits, volatile,
 *	reservations		see answer.c
 *	STEP[,EDIT...]
 *
 * The peer builds everything correctly, and an EDIT then changes one value:
 * NAME=N sets it, NAME+N adds to it, and NAME^N flips its bits. So every fault
 * is a line in a test's table. The names are those given to edit() and EDIT().
 */
#ifndef RBLK_PEER_SCRIPT_H
#define RBLK_PEER_SCRIPT_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#include <uapi/rblk_wire.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

#define PROTECTING_FEATURES	(RBLK_FEATURE_SIGNING | RBLK_FEATURE_ENCRYPT)

struct edit {
	const char *name;
	char operator;
	__u64 operand;
	bool used;
};

struct step {
	const char *name;
	struct edit edits[8];
	size_t nr_edits;
	unsigned int chances;	/* that a target's fault has had */
};

struct script {
	const __u8 *key, *former_key;	/* or NULL */
	const char *export;
	__u64 features;
	bool is_volatile;
	struct step steps[16];
	size_t nr_steps;
};

/* The script points into the text. */
void script_parse(struct script *script, char *text);

/* Returns the value as the step would have it. A NULL step changes nothing. */
__u64 edit(struct step *step, const char *name, __u64 value);

/* Likewise for a field on the wire. In an array, each byte is edited. */
void edit_field(struct step *step, const char *name, void *field, size_t size);

/* The edit has the member's name. */
#define EDIT(step, member)	edit_field(step, last_name(#member), &(member), sizeof(member))
const char *last_name(const char *expression);

/* Exits if an edit met no value, since a misspelt fault would test nothing. */
void step_check_used(const struct step *step);

#endif
