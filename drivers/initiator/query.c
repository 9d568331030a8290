// SPDX-License-Identifier: GPL-2.0
/* Talking to a target outside any volume's connections, over a control queue made for that. */
#include <linux/jiffies.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include <common/reason.h>
#include <core/auth.h>

#include "key-file.h"
#include "path.h"
#include "query.h"
#include "volume.h"

#define RBLK_QUERY_POLL		(HZ / 50)
/* Well within the time that a target allows a handshake. */
#define RBLK_QUERY_PATIENCE	(4 * HZ)

/* The failure ends the wait of whoever asked, who then tears the queue down. */
static void rblk_query_failed(struct rblk_qp_group *group)
{
}

static int rblk_query_run(struct rblk_query *query, rblk_query_fn converse, void *context,
			  struct rblk_reason *why)
{
	u64 features = RBLK_FEATURE_HOST_ID | RBLK_FEATURE_POOLS | RBLK_FEATURE_BANS;
	/* Connecting allocates under locks that a reconnect needs. */
	unsigned int noio = memalloc_noio_save();
	int err;

	query->deadline = jiffies + (unsigned long)query->spec.connect_timeout * HZ;
	rblk_qp_group_init(&query->group, rblk_query_failed);
	query->group.tos = query->spec.tos;
	rblk_control_setup(&query->control, &query->group, &query->ends, query->key);
	if (query->encrypts)
		features |= RBLK_FEATURE_ENCRYPT;
	err = rblk_greet(&query->control, features, query->deadline, query->deadline);
	if (!err) {
		rblk_identify_host(&query->identity, query->spec.host_id);
		err = converse(query, context);
	}

	rblk_qp_group_fail(&query->group, -ESHUTDOWN, "done");
	*why = query->group.reason;
	rblk_queue_stop(&query->control.fabric);
	rblk_queue_close(&query->control.fabric);
	rblk_queue_free(&query->control.fabric);
	rblk_qp_group_release(&query->group);
	memalloc_noio_restore(noio);
	return err;
}

static int rblk_query_find_key(struct rblk_query *query, struct rblk_reason *why)
{
	struct rblk_key *key = query->spec.key[0] ? rblk_key_find(query->spec.key, why) : NULL;

	if (IS_ERR(key))
		return PTR_ERR(key);
	query->key = key;
	return 0;
}

/* @target is PATH[,OPTION...]. */
int rblk_query(const char *target, rblk_query_fn converse, void *context, struct rblk_reason *why)
{
	struct rblk_query *query = kzalloc(sizeof(*query), GFP_KERNEL);
	int err;

	if (!query)
		return rblk_explain(why, -ENOMEM, "out of memory");
	err = rblk_spec_parse_target(target, &query->spec, why) ?:
	      rblk_path_resolve(&query->ends, &query->spec.paths[0], why) ?:
	      rblk_query_find_key(query, why) ?:
	      rblk_query_run(query, converse, context, why);
	rblk_key_put(query->key);
	kfree(query);
	return err;
}

/* As that path would connect, but with @key. The caller has its volume's admin_lock. */
int rblk_query_on_path(const struct rblk_path *path, struct rblk_key *key, rblk_query_fn converse,
		       void *context, struct rblk_reason *why)
{
	struct rblk_query *query = kzalloc(sizeof(*query), GFP_KERNEL);
	int err;

	if (!query)
		return rblk_explain(why, -ENOMEM, "out of memory");
	query->spec = path->volume->spec;
	query->key = key;
	query->encrypts = path->volume->encrypts;
	err = rblk_path_resolve(&query->ends, &path->spec, why) ?:
	      rblk_query_run(query, converse, context, why);
	kfree(query);
	return err;
}

/* Repeats @request for a while, if told to try again. Returns the last status, or an errno. */
int rblk_query_insist(struct rblk_query *query, rblk_call_fn call,
		      const struct rblk_wire_control *request)
{
	unsigned long last = jiffies + RBLK_QUERY_PATIENCE;
	int status, err;

	for (;;) {
		query->answer = *request;
		err = call(&query->control, &query->answer, query->deadline + RBLK_QUERY_PATIENCE);
		if (err)
			return err;
		status = le16_to_cpu(query->answer.status);
		if (status != RBLK_CONTROL_TRY_AGAIN || time_after(jiffies, last) ||
		    signal_pending(current))
			return status;
		schedule_timeout_interruptible(RBLK_QUERY_POLL);
	}
}
