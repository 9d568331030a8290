// SPDX-License-Identifier: GPL-2.0
/* Asking a target what it offers this host, over a control queue made for that. */
#include <linux/jiffies.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include <common/attached.h>
#include <common/convert.h>
#include <common/reason.h>
#include <common/spec.h>
#include <common/text.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "control.h"
#include "discover.h"
#include "key-file.h"
#include "path-ends.h"

#define RBLK_MAX_LISTED		40
#define RBLK_LISTING_SIZE	(RBLK_NAME_SIZE + sizeof(" 18446744073709551615 rw"))

static_assert(RBLK_MAX_LISTED * RBLK_LISTING_SIZE < RBLK_ADMIN_ANSWER_SIZE);

/* Freed by rblk_discover(). */
struct rblk_query {
	struct rblk_spec spec;
	struct rblk_path_ends ends;
	struct rblk_key *key;
	struct rblk_qp_group group;
	struct rblk_control control;
	char after[RBLK_NAME_SIZE];
	char *found;
};

/* The failure ends the wait of whoever asked, who then tears the queue down. */
static void rblk_query_failed(struct rblk_qp_group *group)
{
}

static int rblk_query_add(struct rblk_query *query, const struct rblk_wire_listing *listing)
{
	const char *name = (const char *)listing->export_name;
	u64 sectors = le64_to_cpu(listing->sectors);
	size_t length = strlen(query->found);
	struct rblk_reason why;

	if (name[RBLK_NAME_SIZE - 1] || rblk_name_check(name, &why) ||
	    strcmp(name, query->after) <= 0 || sectors > RBLK_MAX_SECTORS)
		return rblk_qp_group_fail_as(&query->group, RBLK_REASON_BAD_LISTING, -EPROTO,
					     "%pISpc lists an impossible export",
					     &query->ends.target);

	strscpy(query->after, name, sizeof(query->after));
	snprintf(query->found + length, RBLK_ADMIN_ANSWER_SIZE - length, "%s %llu %s\n",
		 name, sectors << SECTOR_SHIFT,
		 le32_to_cpu(listing->flags) & RBLK_DISK_READ_ONLY ? "ro" : "rw");
	return 0;
}

static int rblk_query_list(struct rblk_query *query, unsigned long deadline)
{
	unsigned int count;
	int err = 0;

	for (count = 0; count < RBLK_MAX_LISTED && !err; count++) {
		struct rblk_wire_control entry;

		err = rblk_control_discover(&query->control, query->after, &entry, deadline);
		if (err || le16_to_cpu(entry.status) == RBLK_CONTROL_NO_EXPORT)
			return err;
		if (le16_to_cpu(entry.status) != RBLK_CONTROL_OK)
			return rblk_qp_group_fail_as(&query->group, RBLK_REASON_BAD_LISTING,
						     -EPROTO,
						     "%pISpc refused to list its exports, with status %u",
						     &query->ends.target,
						     le16_to_cpu(entry.status));
		err = rblk_query_add(query, &entry.listing);
	}
	return err;
}

static int rblk_query_run(struct rblk_query *query, struct rblk_reason *why)
{
	unsigned long deadline = jiffies + (unsigned long)query->spec.connect_timeout * HZ;
	/* Connecting allocates under locks that a reconnect needs. */
	unsigned int noio = memalloc_noio_save();
	int err;

	rblk_qp_group_init(&query->group, rblk_query_failed);
	query->group.tos = query->spec.tos;
	rblk_control_setup(&query->control, &query->group, &query->ends, query->key);
	err = rblk_greet(&query->control, 0, deadline, deadline) ?:
	      rblk_query_list(query, deadline);

	rblk_qp_group_fail(&query->group, -ESHUTDOWN, "done");
	*why = query->group.reason;
	rblk_queue_stop(&query->control.fabric);
	rblk_queue_close(&query->control.fabric);
	rblk_queue_free(&query->control.fabric);
	rblk_qp_group_release(&query->group);
	memalloc_noio_restore(noio);
	return err;
}

/* @text is PATH[,OPTION...] [NAME]. */
static int rblk_query_parse(struct rblk_query *query, char *text, struct rblk_reason *why)
{
	const char *target = strsep(&text, " \t");
	struct rblk_key *key;
	int err;

	err = rblk_spec_parse_target(target, &query->spec, why) ?:
	      rblk_path_resolve(&query->ends, &query->spec.paths[0], why);
	if (!err && text) {
		strscpy(query->after, skip_spaces(text), sizeof(query->after));
		err = rblk_name_check(skip_spaces(text), why);
	}
	if (err || !query->spec.key[0])
		return err;

	key = rblk_key_find(query->spec.key, why);
	if (IS_ERR(key))
		return PTR_ERR(key);
	query->key = key;
	return 0;
}

/*
 * Adds a line for each export to @found, which has RBLK_ADMIN_ANSWER_SIZE bytes, or is
 * NULL if the caller found no memory for it.
 */
int rblk_discover(char *text, char *found, struct rblk_reason *why)
{
	struct rblk_query *query = found ? kzalloc(sizeof(*query), GFP_KERNEL) : NULL;
	int err;

	if (!query)
		return rblk_explain(why, -ENOMEM, "out of memory");
	query->found = found;
	err = rblk_query_parse(query, text, why) ?: rblk_query_run(query, why);
	rblk_key_put(query->key);
	kfree(query);
	return err;
}
