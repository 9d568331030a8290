// SPDX-License-Identifier: GPL-2.0
#include <common/pr.h>

static u32 nr_registrants(const struct rblk_state_pr *pr)
{
	return le32_to_cpu(pr->nr_registrants);
}

/* Returns nr_registrants() if there is none. */
static u32 index_of(const struct rblk_state_pr *pr, const u8 *host_id)
{
	u32 i = 0;

	while (i < nr_registrants(pr) &&
	       memcmp(pr->registrants[i].host_id, host_id, RBLK_UUID_SIZE) != 0)
		i++;
	return i;
}

static bool is_type(__le32 type)
{
	return type && le32_to_cpu(type) <= RBLK_PR_ACCESS_ALL_REGISTRANTS;
}

static bool all_hold(const struct rblk_state_pr *pr)
{
	return le32_to_cpu(pr->type) >= RBLK_PR_WRITE_ALL_REGISTRANTS;
}

/* Returns 0 if there is no reservation, or all hold it. */
static __le64 holders_token(const struct rblk_state_pr *pr)
{
	return pr->type && !all_hold(pr) ? pr->registrants[index_of(pr, pr->holder)].token : 0;
}

bool rblk_pr_has_registrant(const struct rblk_state_pr *pr, const u8 *host_id)
{
	return index_of(pr, host_id) < nr_registrants(pr);
}

bool rblk_pr_has_holder(const struct rblk_state_pr *pr, const u8 *host_id)
{
	if (all_hold(pr))
		return rblk_pr_has_registrant(pr, host_id);
	return pr->type && !memcmp(pr->holder, host_id, RBLK_UUID_SIZE);
}

enum rblk_right rblk_pr_right(const struct rblk_state_pr *pr, const u8 *host_id)
{
	u32 type = le32_to_cpu(pr->type);

	if (!type || rblk_pr_has_holder(pr, host_id) ||
	    (type >= RBLK_PR_WRITE_REGISTRANTS && rblk_pr_has_registrant(pr, host_id)))
		return RBLK_MAY_WRITE;
	if (type == RBLK_PR_WRITE_HOLDER || type == RBLK_PR_WRITE_REGISTRANTS ||
	    type == RBLK_PR_WRITE_ALL_REGISTRANTS)
		return RBLK_MAY_READ;
	return RBLK_NO_RIGHT;
}

bool rblk_pr_legal(const struct rblk_wire_pr *request)
{
	u32 flags = le32_to_cpu(request->flags);

	switch (le32_to_cpu(request->action)) {
	case RBLK_PR_REPORT:
	case RBLK_PR_CLEAR:
		return !flags;
	case RBLK_PR_REGISTER:
		return !(flags & ~RBLK_PR_IGNORE_TOKEN);
	case RBLK_PR_RESERVE:
	case RBLK_PR_RELEASE:
		return !flags && is_type(request->type);
	case RBLK_PR_PREEMPT:
		return !(flags & ~RBLK_PR_ABORT) && (!request->type || is_type(request->type));
	default:
		return false;
	}
}

bool rblk_pr_sound(const struct rblk_state_pr *pr)
{
	static const u8 nobody[RBLK_UUID_SIZE];

	if (nr_registrants(pr) > RBLK_MAX_REGISTRANTS || rblk_pr_has_registrant(pr, nobody))
		return false;
	for (u32 i = 0; i < nr_registrants(pr); i++)
		if (!pr->registrants[i].token || index_of(pr, pr->registrants[i].host_id) != i)
			return false;
	if (!pr->type)
		return true;
	return is_type(pr->type) &&
	       (all_hold(pr) ? nr_registrants(pr) : rblk_pr_has_registrant(pr, pr->holder));
}

static void take_reservation(struct rblk_state_pr *pr, const u8 *host_id, __le32 type)
{
	pr->type = type;
	memcpy(pr->holder, host_id, RBLK_UUID_SIZE);
}

static void end_reservation(struct rblk_state_pr *pr)
{
	pr->type = 0;
	memset(pr->holder, 0, RBLK_UUID_SIZE);
}

/* The reservation goes with its last holder. */
static void remove_registrant(struct rblk_state_pr *pr, u32 index)
{
	u32 left = nr_registrants(pr) - 1;

	if (all_hold(pr) ? !left : rblk_pr_has_holder(pr, pr->registrants[index].host_id))
		end_reservation(pr);
	memmove(&pr->registrants[index], &pr->registrants[index + 1],
		(left - index) * sizeof(*pr->registrants));
	memset(&pr->registrants[left], 0, sizeof(*pr->registrants));
	pr->nr_registrants = cpu_to_le32(left);
}

/* Those with @token, or all if that is 0; but not @spared, which may be NULL. Counts them. */
static u32 remove_registrants(struct rblk_state_pr *pr, __le64 token, const u8 *spared)
{
	u32 before = nr_registrants(pr);

	for (u32 i = before; i--;)
		if ((!token || pr->registrants[i].token == token) &&
		    (!spared || index_of(pr, spared) != i))
			remove_registrant(pr, i);
	return before - nr_registrants(pr);
}

static enum rblk_control_status do_register(struct rblk_state_pr *pr, const u8 *host_id,
					    __le64 token)
{
	u32 index = index_of(pr, host_id);

	if (!token) {
		if (index < nr_registrants(pr))
			remove_registrant(pr, index);
		return RBLK_CONTROL_OK;
	}
	if (index == RBLK_MAX_REGISTRANTS)
		return RBLK_CONTROL_NO_RESOURCES;
	if (index == nr_registrants(pr))
		pr->nr_registrants = cpu_to_le32(index + 1);
	memcpy(pr->registrants[index].host_id, host_id, RBLK_UUID_SIZE);
	pr->registrants[index].token = token;
	return RBLK_CONTROL_OK;
}

static enum rblk_control_status do_reserve(struct rblk_state_pr *pr, const u8 *host_id, __le32 type)
{
	if (!pr->type)
		take_reservation(pr, host_id, type);
	return rblk_pr_has_holder(pr, host_id) && pr->type == type ? RBLK_CONTROL_OK :
								     RBLK_CONTROL_CONFLICT;
}

static enum rblk_control_status do_release(struct rblk_state_pr *pr, const u8 *host_id, __le32 type)
{
	if (!rblk_pr_has_holder(pr, host_id))
		return RBLK_CONTROL_OK;
	if (pr->type != type)
		return RBLK_CONTROL_INVALID;
	end_reservation(pr);
	return RBLK_CONTROL_OK;
}

static enum rblk_control_status do_preempt(struct rblk_state_pr *pr, const u8 *host_id,
					   __le64 victim, __le32 type)
{
	if (pr->type && victim == holders_token(pr)) {
		if (!type)
			return RBLK_CONTROL_INVALID;
		remove_registrants(pr, victim, host_id);
		take_reservation(pr, host_id, type);
		return RBLK_CONTROL_OK;
	}
	if (!victim)
		return RBLK_CONTROL_INVALID;
	return remove_registrants(pr, victim, NULL) ? RBLK_CONTROL_OK : RBLK_CONTROL_CONFLICT;
}

/* Only a host that registers may have no token, which it gives as 0. */
static bool gives_its_token(const struct rblk_state_pr *pr, const u8 *host_id,
			    const struct rblk_wire_pr *request)
{
	u32 index = index_of(pr, host_id);

	if (le32_to_cpu(request->flags) & RBLK_PR_IGNORE_TOKEN)
		return true;
	if (index < nr_registrants(pr))
		return request->token == pr->registrants[index].token;
	return le32_to_cpu(request->action) == RBLK_PR_REGISTER && !request->token;
}

enum rblk_control_status rblk_pr_apply(struct rblk_state_pr *pr, const u8 *host_id,
				       const struct rblk_wire_pr *request)
{
	enum rblk_control_status status = RBLK_CONTROL_OK;

	if (!gives_its_token(pr, host_id, request))
		return RBLK_CONTROL_CONFLICT;

	switch (le32_to_cpu(request->action)) {
	case RBLK_PR_REGISTER:
		status = do_register(pr, host_id, request->other_token);
		break;
	case RBLK_PR_RESERVE:
		return do_reserve(pr, host_id, request->type);
	case RBLK_PR_RELEASE:
		return do_release(pr, host_id, request->type);
	case RBLK_PR_PREEMPT:
		status = do_preempt(pr, host_id, request->other_token, request->type);
		break;
	case RBLK_PR_CLEAR:
		remove_registrants(pr, 0, NULL);
		break;
	default:
		return RBLK_CONTROL_INVALID;
	}
	if (status == RBLK_CONTROL_OK)
		pr->generation = cpu_to_le32(le32_to_cpu(pr->generation) + 1);
	return status;
}

void rblk_pr_report(const struct rblk_state_pr *pr, struct rblk_wire_pr_report *report)
{
	report->generation = pr->generation;
	report->type = pr->type;
	report->holders_token = holders_token(pr);
	report->nr_tokens = pr->nr_registrants;
	for (u32 i = 0; i < nr_registrants(pr); i++)
		report->tokens[i] = pr->registrants[i].token;
}
