/* SPDX-License-Identifier: GPL-2.0 */
/* What attach, discover and petitions share: asking a target, with a key, at any address. */
#ifndef RBLK_TOOL_REQUEST_H
#define RBLK_TOOL_REQUEST_H

#include <common/spec.h>

#define KEY_HELP	"the key (default: the cluster key, if it is here)"

enum key_origin {
	KEY_STORED,	/* whatever the volume's file says */
	KEY_GIVEN,	/* by --key, perhaps as none, or by key= */
	KEY_DEFAULT,	/* the cluster key */
	KEY_MISSING,	/* none, since this host lacks that */
};

struct request {
	struct rblk_spec spec;
	enum key_origin key_origin;
	const char *key_file;	/* or NULL; its key's name is put in spec.key */
	bool takes_over;	/* for an attach */
	bool is_patient;	/* likewise: it displaces nobody */
	char *choices;		/* numeric paths, separated by spaces */
	char *tail;		/* what the kernel gets after the paths */
	int err;		/* of the last attempt, as a negative errno */
};

/* Returns 0, or a negative errno that it has explained. @text is for the kernel. */
typedef int (*request_fn)(const struct request *request, const char *text, void *context);

/* Fills request->spec from the ADDR of discover or doctor. Returns an exit status. */
int request_parse_target(struct request *request, const char *text);

/* Sets key_file and key_origin from the value of --key. Returns an exit status. */
int request_choose_key(struct request *request, const char *given);

/*
 * Loads the key and resolves the paths of request->spec. @tail is what the user
 * wrote after those. Returns an exit status; either way, call request_free().
 */
int request_prepare(struct request *request, const char *tail);

/* Calls @ask for each choice, until one reaches a target. Returns an exit status. */
int request_send(struct request *request, request_fn ask, void *context);

/* Might another address of the same host do better, or a later try? */
bool request_is_unreachable(int err);

void request_free(struct request *request);

#endif
