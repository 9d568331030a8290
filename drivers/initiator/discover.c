// SPDX-License-Identifier: GPL-2.0
/* Asking a target what it offers this host. */
#include <linux/string.h>

#include <common/attached.h>
#include <common/convert.h>
#include <common/reason.h>
#include <common/text.h>

#include "discover.h"
#include "query.h"

#define RBLK_BRIEF_LINES	40
#define RBLK_BRIEF_LINE_SIZE	(RBLK_NAME_SIZE + sizeof(" 18446744073709551615 rw"))
#define RBLK_HOLDER_LINES	20
#define RBLK_HOLDER_SIZE	(sizeof(" 4294967295 rw") + RBLK_NAME_SIZE)

static_assert(RBLK_BRIEF_LINES * RBLK_BRIEF_LINE_SIZE < RBLK_ADMIN_ANSWER_SIZE);
static_assert(RBLK_HOLDER_LINES * (RBLK_BRIEF_LINE_SIZE + RBLK_HOLDER_SIZE) <
	      RBLK_ADMIN_ANSWER_SIZE);

/* On the stack of rblk_discover(). */
struct rblk_discovery {
	enum rblk_listing_form form;
	char after[RBLK_NAME_SIZE];
	char *found;
	int length;
};

static __printf(2, 3) void rblk_discovery_print(struct rblk_discovery *discovery,
						const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	discovery->length += vscnprintf(discovery->found + discovery->length,
					RBLK_ADMIN_ANSWER_SIZE - discovery->length, fmt, args);
	va_end(args);
}

static void rblk_discovery_add_holder(struct rblk_discovery *discovery,
				      const struct rblk_wire_listing *listing)
{
	bool reads = le32_to_cpu(listing->holder.flags) & RBLK_ATTACH_READ_ONLY;
	char holder[RBLK_NAME_SIZE];

	rblk_name_from_wire(holder, listing->holder.host_name);
	rblk_discovery_print(discovery, " %u", le32_to_cpu(listing->nr_holders));
	if (listing->nr_holders)
		rblk_discovery_print(discovery, " %s %s", reads ? "ro" : "rw", holder);
}

static int rblk_discovery_add(struct rblk_discovery *discovery, struct rblk_query *query,
			      const struct rblk_wire_listing *listing)
{
	const char *name = (const char *)listing->export_name;
	u64 sectors = le64_to_cpu(listing->sectors);
	struct rblk_reason why;

	if (name[RBLK_NAME_SIZE - 1] || rblk_name_check(name, &why) ||
	    strcmp(name, discovery->after) <= 0 || sectors > RBLK_MAX_SECTORS)
		return rblk_qp_group_fail_as(&query->group, RBLK_REASON_BAD_LISTING, -EPROTO,
					     "%pISpc lists an impossible export",
					     &query->ends.target);

	strscpy(discovery->after, name, sizeof(discovery->after));
	rblk_discovery_print(discovery, "%s %llu %s", name, sectors << SECTOR_SHIFT,
			     le32_to_cpu(listing->flags) & RBLK_DISK_READ_ONLY ? "ro" : "rw");
	if (discovery->form == RBLK_LIST_HOLDERS &&
	    rblk_control_has(&query->control, RBLK_FEATURE_POOLS))
		rblk_discovery_add_holder(discovery, listing);
	rblk_discovery_print(discovery, "\n");
	return 0;
}

static int rblk_discovery_list(struct rblk_query *query, void *context)
{
	struct rblk_discovery *discovery = context;
	int left = discovery->form == RBLK_LIST_HOLDERS ? RBLK_HOLDER_LINES : RBLK_BRIEF_LINES;
	int err = 0;

	while (left-- && !err) {
		struct rblk_wire_control entry = {};

		strscpy((char *)entry.listing.export_name, discovery->after, RBLK_NAME_SIZE);
		if (rblk_control_has(&query->control, RBLK_FEATURE_POOLS))
			export_uuid(entry.listing.host_id, &query->identity.host_id);
		err = rblk_control_discover(&query->control, &entry, query->deadline);
		if (err || le16_to_cpu(entry.status) == RBLK_CONTROL_NO_EXPORT)
			return err;
		if (le16_to_cpu(entry.status) != RBLK_CONTROL_OK)
			return rblk_qp_group_fail_as(&query->group, RBLK_REASON_BAD_LISTING,
						     -EPROTO,
						     "%pISpc refused to list its exports, with status %u",
						     &query->ends.target,
						     le16_to_cpu(entry.status));
		err = rblk_discovery_add(discovery, query, &entry.listing);
	}
	return err;
}

/*
 * @text is PATH[,OPTION...] [NAME]. Adds a line for each export to @found, which has
 * RBLK_ADMIN_ANSWER_SIZE bytes, or is NULL if the caller found no memory for it.
 */
int rblk_discover(char *text, enum rblk_listing_form form, char *found, struct rblk_reason *why)
{
	struct rblk_discovery discovery = { .form = form, .found = found };
	const char *target = strsep(&text, " \t");

	if (!found)
		return rblk_explain(why, -ENOMEM, "out of memory");
	if (text && rblk_name_check(skip_spaces(text), why))
		return -EINVAL;
	strscpy(discovery.after, text ? skip_spaces(text) : "", sizeof(discovery.after));
	return rblk_query(target, rblk_discovery_list, &discovery, why);
}
