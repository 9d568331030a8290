// SPDX-License-Identifier: GPL-2.0
/* The rules of persistent reservations. Hosts A, B and C have the tokens 1, 2 and 2. */
#include "lib/unit.h"

#include <common/pr.c>

enum { A = 1, B, C, STRANGER };

#define ID(host)	((const u8[RBLK_UUID_SIZE]) { host })

#define OK		RBLK_CONTROL_OK
#define CONFLICT	RBLK_CONTROL_CONFLICT
#define INVALID		RBLK_CONTROL_INVALID

static struct rblk_state_pr pr;

/* A request that fails must change nothing. */
static enum rblk_control_status ask(u8 host, enum rblk_pr_action action, u64 token, u64 other,
				    enum rblk_pr_type type, u32 flags)
{
	const struct rblk_wire_pr request = {
		.token = htole64(token), .other_token = htole64(other), .action = htole32(action),
		.flags = htole32(flags), .type = htole32(type),
	};
	const struct rblk_state_pr before = pr;
	enum rblk_control_status status;

	assert_true(rblk_pr_legal(&request));
	status = rblk_pr_apply(&pr, ID(host), &request);
	assert_true(rblk_pr_sound(&pr));
	if (status != OK)
		assert_memory_equal(&pr, &before, sizeof(pr));
	return status;
}

#define enrol(host, token, new)			ask(host, RBLK_PR_REGISTER, token, new, 0, 0)
#define reserve(host, token, type)		ask(host, RBLK_PR_RESERVE, token, 0, type, 0)
#define release(host, token, type)		ask(host, RBLK_PR_RELEASE, token, 0, type, 0)
#define preempt(host, token, victim, type)	ask(host, RBLK_PR_PREEMPT, token, victim, type, 0)

static int start_afresh(void **state)
{
	memset(&pr, 0, sizeof(pr));
	return enrol(A, 0, 1) || enrol(B, 0, 2) || enrol(C, 0, 2);
}

/* @rights has a letter for each host: w may write, r may read, and - may do neither. */
static void assert_rights(const char *rights)
{
	char found[STRANGER + 1] = "";

	for (int host = A; host <= STRANGER; host++)
		found[host - A] = "-rw"[rblk_pr_right(&pr, ID(host))];
	assert_string_equal(found, rights);
}

static void each_type_leaves_its_rights(void **state)
{
	static const char *const rights[] = {
		"wwww", "wrrr", "w---", "wwwr", "www-", "wwwr", "www-",
	};

	for (u32 type = 1; type < ARRAY_SIZE(rights); type++) {
		assert_int_equal(reserve(A, 1, type), OK);
		assert_rights(rights[type]);
		assert_int_equal(release(A, 1, type), OK);
		assert_rights(rights[0]);
	}
	assert_int_equal(le32toh(pr.generation), 3);
}

static void a_host_must_give_its_token(void **state)
{
	assert_int_equal(enrol(A, 0, 5), CONFLICT);
	assert_int_equal(enrol(STRANGER, 1, 5), CONFLICT);
	assert_int_equal(reserve(A, 2, RBLK_PR_WRITE_HOLDER), CONFLICT);
	assert_int_equal(reserve(STRANGER, 0, RBLK_PR_WRITE_HOLDER), CONFLICT);
	assert_int_equal(preempt(STRANGER, 0, 1, RBLK_PR_WRITE_HOLDER), CONFLICT);
	assert_int_equal(ask(STRANGER, RBLK_PR_CLEAR, 0, 0, 0, 0), CONFLICT);
	assert_int_equal(ask(A, RBLK_PR_REGISTER, 9, 5, 0, RBLK_PR_IGNORE_TOKEN), OK);
	assert_int_equal(reserve(A, 5, RBLK_PR_WRITE_HOLDER), OK);
	assert_int_equal(enrol(STRANGER, 0, 0), OK);
	assert_int_equal(le32toh(pr.nr_registrants), 3);
}

static void only_the_holder_repeats_or_releases(void **state)
{
	assert_int_equal(reserve(B, 2, RBLK_PR_WRITE_HOLDER), OK);
	assert_int_equal(reserve(B, 2, RBLK_PR_WRITE_HOLDER), OK);
	assert_int_equal(reserve(B, 2, RBLK_PR_ACCESS_HOLDER), CONFLICT);
	assert_int_equal(reserve(C, 2, RBLK_PR_WRITE_HOLDER), CONFLICT);
	assert_int_equal(release(C, 2, RBLK_PR_WRITE_HOLDER), OK);
	assert_int_equal(release(B, 2, RBLK_PR_ACCESS_HOLDER), INVALID);
	assert_rights("rwrr");
}

static void a_reservation_goes_with_its_last_holder(void **state)
{
	assert_int_equal(reserve(A, 1, RBLK_PR_WRITE_REGISTRANTS), OK);
	assert_int_equal(enrol(A, 1, 0), OK);
	assert_rights("wwww");

	assert_int_equal(reserve(B, 2, RBLK_PR_WRITE_ALL_REGISTRANTS), OK);
	assert_int_equal(enrol(B, 2, 0), OK);
	assert_rights("rrwr");
	assert_int_equal(enrol(C, 2, 0), OK);
	assert_rights("wwww");
}

static void to_preempt_the_holder_takes_its_reservation(void **state)
{
	assert_int_equal(reserve(B, 2, RBLK_PR_WRITE_HOLDER), OK);
	assert_int_equal(preempt(A, 1, 0, RBLK_PR_WRITE_HOLDER), INVALID);
	assert_int_equal(preempt(A, 1, 2, RBLK_PR_NONE), INVALID);
	assert_int_equal(preempt(A, 1, 2, RBLK_PR_ACCESS_REGISTRANTS), OK);
	assert_rights("w---");
	assert_int_equal(preempt(B, 2, 1, RBLK_PR_WRITE_HOLDER), CONFLICT);

	assert_int_equal(preempt(A, 1, 1, RBLK_PR_WRITE_HOLDER), OK);
	assert_rights("wrrr");
}

static void to_preempt_another_only_unregisters_it(void **state)
{
	assert_int_equal(reserve(B, 2, RBLK_PR_WRITE_REGISTRANTS), OK);
	assert_int_equal(preempt(C, 2, 7, RBLK_PR_ACCESS_HOLDER), CONFLICT);
	assert_int_equal(preempt(C, 2, 1, RBLK_PR_ACCESS_HOLDER), OK);
	assert_rights("rwwr");
	assert_true(rblk_pr_has_holder(&pr, ID(B)));
}

static void where_all_hold_it_token_0_preempts_all(void **state)
{
	assert_int_equal(reserve(A, 1, RBLK_PR_WRITE_ALL_REGISTRANTS), OK);
	assert_int_equal(preempt(B, 2, 1, RBLK_PR_ACCESS_HOLDER), OK);
	assert_rights("rwwr");
	assert_int_equal(preempt(B, 2, 0, RBLK_PR_ACCESS_REGISTRANTS), OK);
	assert_rights("-w--");
}

static void a_clear_leaves_only_the_generation(void **state)
{
	const struct rblk_state_pr cleared = { .generation = htole32(4) };

	assert_int_equal(reserve(A, 1, RBLK_PR_ACCESS_ALL_REGISTRANTS), OK);
	assert_int_equal(ask(C, RBLK_PR_CLEAR, 2, 0, 0, 0), OK);
	assert_memory_equal(&pr, &cleared, sizeof(pr));
}

static void a_report_has_room_for_all(void **state)
{
	struct rblk_wire_pr_report report = {};

	for (int host = STRANGER; host <= RBLK_MAX_REGISTRANTS; host++)
		assert_int_equal(enrol(host, 0, host), OK);
	assert_int_equal(enrol(200, 0, 200), RBLK_CONTROL_NO_RESOURCES);
	assert_int_equal(enrol(A, 1, 100), OK);
	assert_int_equal(reserve(A, 100, RBLK_PR_ACCESS_HOLDER), OK);

	rblk_pr_report(&pr, &report);
	assert_int_equal(le64toh(report.holders_token), 100);
	assert_int_equal(le32toh(report.nr_tokens), RBLK_MAX_REGISTRANTS);
	assert_int_equal(le64toh(report.tokens[RBLK_MAX_REGISTRANTS - 1]), RBLK_MAX_REGISTRANTS);
}

#define CASE(name)	cmocka_unit_test_setup(name, start_afresh)

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(each_type_leaves_its_rights),
		CASE(a_host_must_give_its_token),
		CASE(only_the_holder_repeats_or_releases),
		CASE(a_reservation_goes_with_its_last_holder),
		CASE(to_preempt_the_holder_takes_its_reservation),
		CASE(to_preempt_another_only_unregisters_it),
		CASE(where_all_hold_it_token_0_preempts_all),
		CASE(a_clear_leaves_only_the_generation),
		CASE(a_report_has_room_for_all),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
