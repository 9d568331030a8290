// SPDX-License-Identifier: GPL-2.0
/* The properties of a reservation, whatever a few hosts ask in turn. */
#include <common/pr.h>

#include "properties.h"

static void require_step(struct rblk_state_pr *pr, const struct rblk_wire_pr *request)
{
	const u8 host_id[RBLK_UUID_SIZE] = { 1 + le64toh(request->serial) % 4 };
	const u8 no_id[RBLK_UUID_SIZE] = {};
	const struct rblk_state_pr before = *pr;
	struct rblk_wire_pr_report report = {};

	if (rblk_pr_apply(pr, host_id, request) != RBLK_CONTROL_OK)
		REQUIRE(!memcmp(pr, &before, sizeof(before)));
	REQUIRE(rblk_pr_sound(pr));
	REQUIRE(rblk_pr_has_registrant(&before, host_id) || pr->type == before.type);
	REQUIRE(!pr->type || rblk_pr_right(pr, no_id) != RBLK_MAY_WRITE);
	rblk_pr_report(pr, &report);
	REQUIRE(le32toh(report.nr_tokens) <= 4);
}

/* The serial number of each request picks its host. */
bool check_pr(const u8 *data, size_t size)
{
	struct rblk_state_pr pr = {};
	struct rblk_wire_pr request;

	for (; size >= sizeof(request); data += sizeof(request), size -= sizeof(request)) {
		memcpy(&request, data, sizeof(request));
		if (!rblk_pr_legal(&request))
			return false;
		require_step(&pr, &request);
	}
	return true;
}
