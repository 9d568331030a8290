// SPDX-License-Identifier: GPL-2.0
/* Asking a target to fence another host, to unfence it, or how it stands. */
#include <linux/utsname.h>

#include <common/convert.h>
#include <common/reason.h>
#include <common/text.h>

#include "ban.h"
#include "query.h"

/* On the stack of rblk_ban(). */
struct rblk_ban_call {
	struct rblk_wire_ban wire;
	char *answer;
};

static int rblk_ban_refused(struct rblk_query *query, u16 status)
{
	const struct sockaddr_storage *self = &query->control.fabric.cm_id->route.addr.src_addr;
	const struct sockaddr_storage *target = &query->ends.target;
	struct rblk_qp_group *group = &query->group;

	switch (status) {
	case RBLK_CONTROL_TRY_AGAIN:
		return rblk_qp_group_fail(group, -EINPROGRESS,
					  "%pISpc is still waiting for its disk, or for its roster's",
					  target);
	case RBLK_CONTROL_UNKNOWN_HOST:
		return rblk_qp_group_fail(group, -ESRCH,
					  "%pISpc has met no host of that name or id", target);
	case RBLK_CONTROL_CANNOT_RECORD:
		return rblk_qp_group_fail(group, -EIO,
					  "that is done, but would not outlast a restart: %pISpc cannot write its roster; see its kernel log",
					  target);
	case RBLK_CONTROL_BANNED:
		return rblk_qp_group_fail(group, -EACCES,
					  "%pISpc has fenced this host, so it can neither fence nor unfence",
					  target);
	case RBLK_CONTROL_ONESELF:
		return rblk_qp_group_fail(group, -EDEADLK,
					  "that is this host; fence it from another");
	case RBLK_CONTROL_NO_EXPORT:
		return rblk_qp_group_fail(group, -EACCES,
					  "%pISpc lets no node fence; run 'rblk set NAME fencing=yes' there",
					  target);
	case RBLK_CONTROL_NOT_ALLOWED:
	case RBLK_CONTROL_MAY_ONLY_READ:
		return rblk_qp_group_fail(group, -EACCES,
					  "no export of %pISpc that has --fencing lets this host (%pISc) write",
					  target, self);
	case RBLK_CONTROL_NEEDS_KEY:
		return rblk_qp_group_fail(group, -ENOKEY,
					  "%pISpc lets a node fence only with a key", target);
	case RBLK_CONTROL_WRONG_KEY:
		return rblk_qp_group_fail(group, -EKEYREJECTED,
					  "no export of %pISpc that has --fencing takes this key from this host (%pISc)",
					  target, self);
	default:
		return rblk_qp_group_fail(group, -EPROTO, "%pISpc refused it, with status %u",
					  target, status);
	}
}

static int rblk_ban_converse(struct rblk_query *query, void *context)
{
	struct rblk_ban_call *call = context;
	struct rblk_wire_control request = {};
	int status;

	if (!rblk_control_has(&query->control, RBLK_FEATURE_BANS))
		return rblk_qp_group_fail(&query->group, -EOPNOTSUPP,
					  "the rblk of %pISpc is too old to fence a host",
					  &query->ends.target);
	request.ban = call->wire;
	export_uuid(request.ban.host_id, &query->identity.host_id);
	status = rblk_query_insist(query, rblk_control_ban, &request);
	if (status < 0)
		return status;
	if (status != RBLK_CONTROL_OK)
		return rblk_ban_refused(query, status);
	strscpy(call->answer, rblk_standing_name(le32_to_cpu(query->answer.standing)),
		RBLK_ADMIN_ANSWER_SIZE);
	return 0;
}

/*
 * @text is PATH[,OPTION...] HOST, and then perhaps the word "unknown". @answer has
 * RBLK_ADMIN_ANSWER_SIZE bytes. After -EINPROGRESS, ask the same again.
 */
int rblk_ban(enum rblk_ban_action action, char *text, char *answer, struct rblk_reason *why)
{
	const char *target = strsep(&text, " "), *subject = strsep(&text, " ");
	struct rblk_ban_call call = { .wire.action = cpu_to_le32(action), .answer = answer };

	if (!subject || (text && strcmp(text, "unknown")))
		return rblk_explain(why, -EINVAL,
				    "expected a target, a host and perhaps 'unknown'");
	if (rblk_name_check(subject, why))
		return -EINVAL;
	call.wire.flags = cpu_to_le32(text ? RBLK_BAN_MAY_BE_UNKNOWN : 0);
	strscpy((char *)call.wire.subject, subject, RBLK_NAME_SIZE);
	strscpy((char *)call.wire.host_name, init_utsname()->nodename, RBLK_NAME_SIZE);
	return rblk_query(target, rblk_ban_converse, &call, why);
}
