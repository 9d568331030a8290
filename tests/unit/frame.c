// SPDX-License-Identifier: GPL-2.0
/* Private data. The fuzzer shows that nothing bad is taken; here is what is answered. */
#include "lib/unit.h"

#include <common/frame.c>

/* InfiniBand and RoCE pad an accept to this. */
#define PADDED	196

static u16 version;

static enum rblk_reject_reason ask(u32 magic, u16 oldest, u16 newest, u16 kind, size_t length)
{
	struct rblk_wire_connect taken, sent = {
		.magic		= cpu_to_le32(magic),
		.version_min	= cpu_to_le16(oldest),
		.version_max	= cpu_to_le16(newest),
		.kind		= cpu_to_le16(kind),
	};
	u8 data[PADDED] = {};

	memcpy(data, &sent, sizeof(sent));
	return rblk_parse_connect(data, length, &taken, &version);
}

static enum rblk_reject_reason offer(u16 oldest, u16 newest, u16 kind)
{
	return ask(RBLK_MAGIC, oldest, newest, kind, sizeof(struct rblk_wire_connect));
}

static bool accepted_at(u16 chosen, size_t length)
{
	struct rblk_wire_accept sent = { cpu_to_le32(RBLK_MAGIC), cpu_to_le16(chosen) };
	u8 data[PADDED] = {};

	memcpy(data, &sent, sizeof(sent));
	return rblk_parse_accept(data, length);
}

static void a_newer_peer_gets_our_newest_version(void **state)
{
	assert_int_equal(offer(RBLK_VERSION_MIN, RBLK_VERSION_MAX + 1, RBLK_QUEUE_CONTROL), 0);
	assert_int_equal(version, RBLK_VERSION_MAX);
	assert_int_equal(offer(0, UINT16_MAX, RBLK_QUEUE_IO), 0);
	assert_int_equal(version, RBLK_VERSION_MAX);
}

/* Even for a kind of queue that only its own version has. */
static void a_peer_with_no_version_in_common_is_told_so(void **state)
{
	assert_int_equal(offer(RBLK_VERSION_MAX + 1, UINT16_MAX, RBLK_QUEUE_IO + 1),
			 RBLK_REJECT_VERSION);
	assert_int_equal(offer(0, RBLK_VERSION_MIN - 1, RBLK_QUEUE_CONTROL), RBLK_REJECT_VERSION);
}

static void any_other_bad_request_is_malformed(void **state)
{
	const size_t size = sizeof(struct rblk_wire_connect);

	assert_int_equal(ask(RBLK_MAGIC, 0, UINT16_MAX, RBLK_QUEUE_IO, PADDED), 0);
	assert_int_equal(ask(RBLK_MAGIC, 0, UINT16_MAX, RBLK_QUEUE_IO, size - 1),
			 RBLK_REJECT_MALFORMED);
	assert_int_equal(ask(~RBLK_MAGIC, 0, 0, RBLK_QUEUE_IO, size), RBLK_REJECT_MALFORMED);
	assert_int_equal(offer(0, UINT16_MAX, RBLK_QUEUE_IO + 1), RBLK_REJECT_MALFORMED);
}

static void an_accept_must_choose_a_version_of_ours(void **state)
{
	assert_true(accepted_at(RBLK_VERSION_MIN, sizeof(struct rblk_wire_accept)));
	assert_true(accepted_at(RBLK_VERSION_MAX, PADDED));
	assert_false(accepted_at(RBLK_VERSION_MIN - 1, PADDED));
	assert_false(accepted_at(RBLK_VERSION_MAX + 1, PADDED));
}

/* rdma_consumer_reject_data() gives NULL when the peer's CM refused by itself. */
static void missing_data_is_not_read(void **state)
{
	struct rblk_wire_connect request;
	struct rblk_wire_reject reject;

	assert_int_equal(rblk_parse_connect(NULL, PADDED, &request, &version),
			 RBLK_REJECT_MALFORMED);
	assert_false(rblk_parse_accept(NULL, PADDED));
	assert_false(rblk_parse_reject(NULL, PADDED, &reject));
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test(a_newer_peer_gets_our_newest_version),
		cmocka_unit_test(a_peer_with_no_version_in_common_is_told_so),
		cmocka_unit_test(any_other_bad_request_is_malformed),
		cmocka_unit_test(an_accept_must_choose_a_version_of_ours),
		cmocka_unit_test(missing_data_is_not_read),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
