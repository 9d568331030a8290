// SPDX-License-Identifier: GPL-2.0
/* Bringing the tool's petition to a target, and the ruling back. */
#include <linux/utsname.h>

#include <common/reason.h>

#include "petition.h"
#include "query.h"

static_assert(RBLK_RULING_SIZE < RBLK_ADMIN_ANSWER_SIZE);

/* On the stack of rblk_petition(). */
struct rblk_plea {
	u64 ticket;
	const char *text;
	char *ruling;
};

static int rblk_petition_refused(struct rblk_query *query, u16 status)
{
	const struct sockaddr_storage *self = &query->control.fabric.cm_id->route.addr.src_addr;
	const struct sockaddr_storage *target = &query->ends.target;
	struct rblk_qp_group *group = &query->group;

	switch (status) {
	case RBLK_CONTROL_TRY_AGAIN:
		return rblk_qp_group_fail(group, -EINPROGRESS, "%pISpc is still at work on it",
					  target);
	case RBLK_CONTROL_NO_RESOURCES:
		return rblk_qp_group_fail(group, -ENOBUFS,
					  "%pISpc has too many such requests under way", target);
	case RBLK_CONTROL_UNATTENDED:
		return rblk_qp_group_fail(group, -ESRCH,
					  "'rblk monitor' is not running on %pISpc, or is stuck",
					  target);
	case RBLK_CONTROL_NO_EXPORT:
		return rblk_qp_group_fail(group, -ENOENT, "%pISpc has no pool", target);
	case RBLK_CONTROL_NOT_ALLOWED:
		return rblk_qp_group_fail(group, -EACCES,
					  "no pool of %pISpc allows this host (%pISc)", target,
					  self);
	case RBLK_CONTROL_MAY_ONLY_READ:
		return rblk_qp_group_fail(group, -EACCES,
					  "%pISpc lets this host (%pISc) only read, so it can change no pool",
					  target, self);
	case RBLK_CONTROL_BANNED:
		return rblk_qp_group_fail(group, -EACCES,
					  "%pISpc has fenced this host; 'rblk unfence' there lets it in again",
					  target);
	case RBLK_CONTROL_NEEDS_KEY:
		return rblk_qp_group_fail(group, -ENOKEY,
					  "the pools of %pISpc need a key from this host (%pISc)",
					  target, self);
	case RBLK_CONTROL_WRONG_KEY:
		return rblk_qp_group_fail(group, -EKEYREJECTED,
					  "no pool of %pISpc takes this key from this host (%pISc)",
					  target, self);
	default:
		return rblk_qp_group_fail(group, -EPROTO, "%pISpc refused it, with status %u",
					  target, status);
	}
}

static void rblk_petition_fill(struct rblk_wire_control *entry, const struct rblk_query *query,
			       const struct rblk_plea *plea)
{
	struct rblk_wire_petition *wire = &entry->petition;

	memset(entry, 0, sizeof(*entry));
	wire->ticket = cpu_to_le64(plea->ticket);
	export_uuid(wire->host_id, &query->identity.host_id);
	strscpy((char *)wire->host_name, init_utsname()->nodename, RBLK_NAME_SIZE);
	strscpy((char *)wire->text, plea->text, RBLK_PETITION_SIZE);
}

static void rblk_copy_printable(char *ruling, const u8 field[RBLK_RULING_SIZE])
{
	for (size_t i = 0; i < RBLK_RULING_SIZE && field[i]; i++)
		ruling[i] = (char)(field[i] < ' ' || field[i] > '~' ? '?' : field[i]);
}

static int rblk_plead(struct rblk_query *query, void *context)
{
	const struct rblk_plea *plea = context;
	struct rblk_wire_control request;
	int status;

	if (!rblk_control_has(&query->control, RBLK_FEATURE_POOLS))
		return rblk_qp_group_fail(&query->group, -EOPNOTSUPP,
					  "the rblk of %pISpc is too old to have pools",
					  &query->ends.target);
	rblk_petition_fill(&request, query, plea);
	status = rblk_query_insist(query, rblk_control_petition, &request);
	if (status < 0)
		return status;
	if (status != RBLK_CONTROL_OK)
		return rblk_petition_refused(query, status);
	rblk_copy_printable(plea->ruling, query->answer.ruling);
	return 0;
}

/*
 * @text is PATH[,OPTION...] TICKET PETITION. @ruling has RBLK_ADMIN_ANSWER_SIZE zeroes.
 * After -EINPROGRESS, the same text asks after the same petition.
 */
int rblk_petition(char *text, char *ruling, struct rblk_reason *why)
{
	const char *target = strsep(&text, " "), *ticket = strsep(&text, " ");
	struct rblk_plea plea = { .text = text, .ruling = ruling };

	if (!text || kstrtou64(ticket, 16, &plea.ticket) || strlen(text) >= RBLK_PETITION_SIZE)
		return rblk_explain(why, -EINVAL,
				    "expected a target, a ticket and fewer than %d characters",
				    RBLK_PETITION_SIZE);
	return rblk_query(target, rblk_plead, &plea, why);
}
