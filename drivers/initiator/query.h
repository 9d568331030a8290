/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_QUERY_H
#define RBLK_QUERY_H

#include <common/spec.h>
#include <rblk/fabric.h>

#include "control.h"
#include "identity.h"
#include "path-ends.h"

struct rblk_path;

/* Freed by the function below that made it. */
struct rblk_query {
	struct rblk_spec spec;
	struct rblk_path_ends ends;
	struct rblk_key *key;
	bool encrypts;			/* as the volume that it asks for does */
	struct rblk_identity identity;	/* has only the host's id */
	struct rblk_qp_group group;
	struct rblk_control control;
	unsigned long deadline;
	struct rblk_wire_control answer;	/* to rblk_query_insist() */
};

/* Has its say on a queue that has been greeted. It explains an error by failing the QP group. */
typedef int (*rblk_query_fn)(struct rblk_query *query, void *context);

/* Sends @entry, and replaces it with the answer. */
typedef int (*rblk_call_fn)(struct rblk_control *control, struct rblk_wire_control *entry,
			    unsigned long deadline);

int rblk_query(const char *target, rblk_query_fn converse, void *context, struct rblk_reason *why);
int rblk_query_on_path(const struct rblk_path *path, struct rblk_key *key, rblk_query_fn converse,
		       void *context, struct rblk_reason *why);
int rblk_query_insist(struct rblk_query *query, rblk_call_fn call,
		      const struct rblk_wire_control *request);

#endif
