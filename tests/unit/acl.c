// SPDX-License-Identifier: GPL-2.0
/* Allow lists: what is accepted, how it is shown, and what it gives a host. */
#include "lib/unit.h"

#include <common/acl.c>
#include <common/text.c>

static struct rblk_reason why;
static struct rblk_acl acl;

static int parse(const char *text)
{
	char *copy = strdup(text);
	int err = rblk_acl_parse(&acl, copy, &why);

	free(copy);
	return err;
}

static void assert_shown(const char *text, const char *expected)
{
	char shown[RBLK_ACL_TEXT_SIZE];

	assert_int_equal(parse(text), 0);
	assert_int_equal(rblk_acl_show(&acl, shown), strlen(expected));
	assert_string_equal(shown, expected);
}

static void assert_refused(const char *text, const char *words)
{
	assert_int_equal(parse(text), -EINVAL);
	if (!strstr(why.text, words))
		fail_msg("'%s' does not say '%s'", why.text, words);
}

static struct sockaddr_storage address_of(const char *text)
{
	struct sockaddr_storage address = { .ss_family = strchr(text, ':') ? AF_INET6 : AF_INET };
	void *bits = &((struct sockaddr_in *)&address)->sin_addr;

	if (address.ss_family == AF_INET6)
		bits = &((struct sockaddr_in6 *)&address)->sin6_addr;
	assert_int_equal(inet_pton(address.ss_family, text, bits), 1);
	return address;
}

static bool covers(const char *list, const char *host)
{
	struct sockaddr_storage peer = address_of(host);

	assert_int_equal(parse(list), 0);
	return rblk_acl_covers(&acl, &peer);
}

/* Of a host that has proved @key, or with "" none. */
static enum rblk_right right_of(const char *list, const char *host, const char *key)
{
	struct sockaddr_storage peer = address_of(host);
	bool key_matches[RBLK_MAX_GRANTS] = {};

	assert_int_equal(parse(list), 0);
	for (unsigned int i = 0; i < acl.count; i++)
		key_matches[i] = !strcmp(acl.grants[i].key, key);
	return rblk_acl_right(&acl, &peer, key_matches);
}

static void a_list_is_shown_in_one_spelling(void **state)
{
	assert_shown(" ,\n", "\n");
	assert_shown("ANY,192.0.2.1\t2001:DB8:0::1\r\n", "any 192.0.2.1/32 2001:db8::1/128\n");
	assert_shown("192.0.2.9/024+ro+key=site+ro", "192.0.2.9/24+key=site+ro\n");
}

static void a_mistyped_range_admits_nobody(void **state)
{
	static const char *const texts[] = {
		"192.0.2", "192.0.2.1ro", "192.0.2.1-ro", "192.0.2.1/", "192.0.2.1/33", "/8",
		"192.0.2.1/-0", "192.0.2.1/256", "192.0.2.1/4294967296", "192.0.2.1/8/8",
		"::/129", "[::1]", "fe80::1%eth0", "any/0", "storage.example", "+ro",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_refused(texts[i], "is not 'any', an address or ADDR/PREFIX");
}

static void a_mistyped_option_is_not_ignored(void **state)
{
	assert_refused("any+rw", "not '+rw'");
	assert_refused("any+RO", "not '+RO'");
	assert_refused("any+", "not '+'");
	assert_refused("any+key=a+key=b", "not '+key=b'");
	assert_refused("any+key=", "the name is empty");
	assert_refused("any+key=/etc/key", "must start with a letter or a digit");
}

static void the_longest_list_fits_and_no_longer_one(void **state)
{
	char key[RBLK_NAME_SIZE] = {}, text[RBLK_ACL_TEXT_SIZE];
	int length = 0;

	memset(key, 'k', sizeof(key) - 1);
	for (int i = 0; i < RBLK_MAX_GRANTS; i++)
		length += sprintf(text + length, "%s/128+key=%s+ro ",
				  "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff", key);
	text[length - 1] = '\n';
	assert_shown(text, text);
	sprintf(text + length, "any");
	assert_refused(text, "at most 32 address ranges");
}

static void a_range_ends_at_its_prefix(void **state)
{
	assert_true(covers("192.0.2.128/25", "192.0.2.255"));
	assert_false(covers("192.0.2.128/25", "192.0.2.127"));
	assert_true(covers("192.0.2.77/24", "192.0.2.1"));
	assert_false(covers("192.0.2.1", "192.0.2.0"));
	assert_true(covers("2001:db8::/127", "2001:db8::1"));
	assert_false(covers("2001:db8::/127", "2001:db8::2"));
	assert_false(covers("", "192.0.2.1"));
}

static void only_any_covers_both_families(void **state)
{
	struct sockaddr_storage v4 = address_of("32.1.13.184"), v6 = address_of("2001:db8::");

	assert_true(covers("any", "192.0.2.1"));
	assert_true(covers("any", "2001:db8::1"));
	assert_false(covers("0.0.0.0/0", "2001:db8::1"));
	assert_false(covers("::/0", "192.0.2.1"));
	/* These two have the same bits. */
	assert_false(rblk_same_host(&v4, &v6));
	assert_true(rblk_same_host(&v6, &v6));
}

static void the_longest_prefix_decides(void **state)
{
	assert_int_equal(right_of("any+ro 192.0.2.1", "192.0.2.1", ""), RBLK_MAY_WRITE);
	assert_int_equal(right_of("192.0.2.1 any+ro", "192.0.2.1", ""), RBLK_MAY_WRITE);
	assert_int_equal(right_of("192.0.2.1 any+ro", "192.0.2.2", ""), RBLK_MAY_READ);
	assert_int_equal(right_of("192.0.2.1+ro any", "192.0.2.1", ""), RBLK_MAY_READ);
	assert_int_equal(right_of("192.0.2.1", "192.0.2.2", ""), RBLK_NO_RIGHT);
}

static void between_equals_the_lesser_right_wins(void **state)
{
	assert_int_equal(right_of("any any+ro", "192.0.2.1", ""), RBLK_MAY_READ);
	assert_int_equal(right_of("any+ro any", "192.0.2.1", ""), RBLK_MAY_READ);
}

static void only_grants_with_the_proved_key_count(void **state)
{
	const char *list = "any+key=write 192.0.2.1+key=read+ro";

	assert_int_equal(right_of(list, "192.0.2.1", "write"), RBLK_MAY_WRITE);
	assert_int_equal(right_of(list, "192.0.2.1", "read"), RBLK_MAY_READ);
	assert_int_equal(right_of(list, "192.0.2.1", ""), RBLK_NO_RIGHT);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test(a_list_is_shown_in_one_spelling),
		cmocka_unit_test(a_mistyped_range_admits_nobody),
		cmocka_unit_test(a_mistyped_option_is_not_ignored),
		cmocka_unit_test(the_longest_list_fits_and_no_longer_one),
		cmocka_unit_test(a_range_ends_at_its_prefix),
		cmocka_unit_test(only_any_covers_both_families),
		cmocka_unit_test(the_longest_prefix_decides),
		cmocka_unit_test(between_equals_the_lesser_right_wins),
		cmocka_unit_test(only_grants_with_the_proved_key_count),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
