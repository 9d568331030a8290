// SPDX-License-Identifier: GPL-2.0
/* Names, ids, endpoints and reasons: what is accepted, and what a refusal says. */
#include "lib/unit.h"

#include <common/text.c>

static struct rblk_reason why;

static void assert_refused(int err, const char *words)
{
	assert_int_equal(err, -EINVAL);
	if (!strstr(why.text, words))
		fail_msg("'%s' does not say '%s'", why.text, words);
}

static void assert_endpoint(const char *text, const char *host, unsigned int port)
{
	struct rblk_endpoint endpoint = {};

	assert_int_equal(rblk_endpoint_parse(text, &endpoint, &why), 0);
	assert_string_equal(endpoint.host, host);
	assert_int_equal(endpoint.port, port);
}

static void assert_no_endpoint(const char *text, const char *words)
{
	struct rblk_endpoint endpoint;

	assert_refused(rblk_endpoint_parse(text, &endpoint, &why), words);
}

static void a_name_is_safe_as_a_file_name(void **state)
{
	assert_int_equal(rblk_name_check("0Data_1.old-2", &why), 0);
	assert_refused(rblk_name_check("", &why), "is empty");
	assert_refused(rblk_name_check("..", &why), "must start with a letter or a digit");
	assert_refused(rblk_name_check("-f", &why), "must start with a letter or a digit");
	assert_refused(rblk_name_check("a/b", &why), "any of '._-'");
	assert_refused(rblk_name_check("caf\xe9", &why), "'caf?' may hold only");
}

static void a_name_leaves_room_for_its_end(void **state)
{
	char name[RBLK_NAME_SIZE + 1] = {};

	memset(name, 'a', RBLK_NAME_SIZE - 1);
	assert_int_equal(rblk_name_check(name, &why), 0);
	name[RBLK_NAME_SIZE - 1] = 'a';
	assert_refused(rblk_name_check(name, &why), "is longer than");
}

static void only_an_id_may_hold_a_colon(void **state)
{
	assert_int_equal(rblk_id_check("md:1", &why), 0);
	assert_refused(rblk_name_check("md:1", &why), "may hold only");
}

static void a_peers_name_is_tamed(void **state)
{
	__u8 field[RBLK_NAME_SIZE] = "a/b\n\xff\0hidden";
	char name[RBLK_NAME_SIZE], tamed[RBLK_NAME_SIZE] = "a?b??";

	rblk_name_from_wire(name, field);
	assert_memory_equal(name, tamed, sizeof(name));

	memset(field, 'x', sizeof(field));
	rblk_name_from_wire(name, field);
	assert_int_equal(strlen(name), RBLK_NAME_SIZE - 1);
}

static void an_endpoint_is_split(void **state)
{
	assert_endpoint("192.0.2.1", "192.0.2.1", RBLK_DEFAULT_PORT);
	assert_endpoint("storage-1.example:1", "storage-1.example", 1);
	assert_endpoint("[2001:db8::1]", "2001:db8::1", RBLK_DEFAULT_PORT);
	assert_endpoint("[fe80::1%eth0]:65535", "fe80::1%eth0", 65535);
}

static void a_port_is_a_plain_number_in_range(void **state)
{
	static const char *const texts[] = {
		"a:", "a:0", "a:65536", "a:4294967297", "a:+1", "a: 1", "a:0x10",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_no_endpoint(texts[i], "the port must be a number from 1 to 65535");
}

static void brackets_go_with_ipv6(void **state)
{
	assert_no_endpoint("2001:db8::1", "needs brackets, as in [2001:db8::1]");
	assert_no_endpoint("[192.0.2.1]", "brackets are for an IPv6 address");
	assert_no_endpoint("[fe80::1%]", "brackets are for an IPv6 address");
	assert_no_endpoint("[::1", "lacks its closing ']'");
	assert_no_endpoint("[::1]7340", "only :PORT may follow");
}

static void an_address_must_be_there_and_fit(void **state)
{
	char host[RBLK_HOST_SIZE + 1] = {};

	assert_no_endpoint(":7340", "the address is missing");
	assert_no_endpoint("a b", "neither an address nor a host name");
	memset(host, 'a', RBLK_HOST_SIZE - 1);
	assert_endpoint(host, host, RBLK_DEFAULT_PORT);
	host[RBLK_HOST_SIZE - 1] = 'a';
	assert_no_endpoint(host, "the address is longer than");
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test(a_name_is_safe_as_a_file_name),
		cmocka_unit_test(a_name_leaves_room_for_its_end),
		cmocka_unit_test(only_an_id_may_hold_a_colon),
		cmocka_unit_test(a_peers_name_is_tamed),
		cmocka_unit_test(an_endpoint_is_split),
		cmocka_unit_test(a_port_is_a_plain_number_in_range),
		cmocka_unit_test(brackets_go_with_ipv6),
		cmocka_unit_test(an_address_must_be_there_and_fit),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
