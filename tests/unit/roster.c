// SPDX-License-Identifier: GPL-2.0
/* The roster: whom a ban covers, what a full one forgets, and its file. */
#include "lib/unit.h"

#include <common/roster.c>
#include <common/text.c>

#define NOW	1000000

#define HOST(number, text)	(&(struct rblk_host) { { number }, text })
#define NAME(text)		HOST(0, text)
#define ID(number)		HOST(number, "")

static struct rblk_roster roster, decoded;

static struct {
	struct rblk_roster copies[2];
	ssize_t lengths[2];	/* or an errno */
} file;

static int start_afresh(void **state)
{
	memset(&roster, 0, sizeof(roster));
	memset(&file, 0, sizeof(file));
	rblk_roster_enrol(&roster, HOST(1, "localhost"));
	rblk_roster_enrol(&roster, HOST(2, "localhost"));
	rblk_roster_enrol(&roster, HOST(1, "one"));
	rblk_roster_enrol(&roster, HOST(2, "two"));
	rblk_roster_enrol(&roster, NAME("old"));
	return 0;
}

static void a_name_covers_its_ids_and_no_namesake_of_theirs(void **state)
{
	assert_true(rblk_roster_ban(&roster, NAME("ONE"), NOW));
	assert_true(rblk_roster_bans(&roster, HOST(1, "localhost")));
	assert_true(rblk_roster_bans(&roster, HOST(9, "one")));
	assert_false(rblk_roster_bans(&roster, HOST(2, "localhost")));
	assert_int_equal(rblk_roster_standing(&roster, ID(1)), RBLK_STANDING_BANNED);
	assert_int_equal(rblk_roster_standing(&roster, NAME("two")), RBLK_STANDING_FREE);
	assert_false(rblk_roster_ban(&roster, NAME("one"), NOW + 5));

	rblk_roster_enrol(&roster, HOST(3, "two"));
	rblk_roster_ban(&roster, ID(3), NOW);
	assert_int_equal(rblk_roster_standing(&roster, NAME("two")), RBLK_STANDING_PARTLY);
}

static void an_id_covers_no_name(void **state)
{
	assert_true(rblk_roster_ban(&roster, ID(1), NOW));
	assert_true(rblk_roster_bans(&roster, HOST(1, "renamed")));
	assert_false(rblk_roster_bans(&roster, HOST(9, "one")));
	assert_true(rblk_roster_suspects(&roster, HOST(9, "one")));

	assert_true(rblk_roster_lift(&roster, NAME("one")));
	assert_false(rblk_roster_suspects(&roster, HOST(1, "localhost")));
}

static void a_former_name_covers_a_host_until_another_takes_it(void **state)
{
	assert_true(rblk_roster_enrol(&roster, HOST(1, "localhost")));
	assert_string_equal(rblk_roster_name(&roster, ID(1)->id), "localhost");
	rblk_roster_ban(&roster, NAME("one"), NOW);
	assert_true(rblk_roster_bans(&roster, ID(1)));
	rblk_roster_lift(&roster, NAME("one"));

	assert_true(rblk_roster_enrol(&roster, HOST(3, "one")));
	assert_false(rblk_roster_enrol(&roster, HOST(3, "one")));
	rblk_roster_ban(&roster, NAME("one"), NOW + 9);
	assert_false(rblk_roster_bans(&roster, HOST(1, "localhost")));
	assert_true(rblk_roster_has_banned(&roster, HOST(1, "localhost"), NOW));
}

static void a_clone_gives_its_name_back(void **state)
{
	rblk_roster_enrol(&roster, HOST(3, "one"));
	rblk_roster_enrol(&roster, HOST(3, "three"));
	rblk_roster_ban(&roster, NAME("one"), NOW);
	assert_true(rblk_roster_bans(&roster, ID(1)));
	assert_false(rblk_roster_bans(&roster, HOST(3, "three")));
}

static void hosts_with_no_id_are_not_one_host(void **state)
{
	assert_true(rblk_roster_ban(&roster, NAME("old"), NOW));
	assert_true(rblk_roster_bans(&roster, NAME("old")));
	assert_false(rblk_roster_bans(&roster, NAME("older")));
	assert_int_equal(rblk_roster_standing(&roster, ID(0)), RBLK_STANDING_UNKNOWN);
	assert_false(rblk_roster_enrol(&roster, ID(0)));
}

static void a_stranger_is_not_banned(void **state)
{
	assert_false(rblk_roster_ban(&roster, NAME("on"), NOW));
	assert_int_equal(rblk_roster_standing(&roster, NAME("on")), RBLK_STANDING_UNKNOWN);
}

static void a_lifted_ban_still_covers_older_attachments(void **state)
{
	/* The clock stands still, and then goes back. */
	for (u32 now = NOW; now >= NOW - 1; now--) {
		u32 before = rblk_roster_stamp(&roster, now), after;

		rblk_roster_ban(&roster, NAME("one"), now);
		rblk_roster_lift(&roster, NAME("one"));
		after = rblk_roster_stamp(&roster, now);
		assert_true(rblk_roster_has_banned(&roster, HOST(1, "one"), before));
		assert_false(rblk_roster_has_banned(&roster, HOST(1, "one"), after));
		assert_false(rblk_roster_has_banned(&roster, HOST(2, "two"), before));
	}
}

static void a_full_roster_forgets_no_ban(void **state)
{
	rblk_roster_ban(&roster, NAME("one"), NOW);
	rblk_roster_ban(&roster, NAME("two"), NOW);
	rblk_roster_lift(&roster, NAME("two"));
	for (int i = 0; i < RBLK_ROSTER_MAX_HOSTS; i++) {
		const struct rblk_host host = { { 0, 1 + i / 256, i % 256 }, "many" };

		assert_true(rblk_roster_enrol(&roster, &host));
	}
	assert_int_equal(rblk_roster_standing(&roster, NAME("old")), RBLK_STANDING_UNKNOWN);
	assert_true(rblk_roster_has_banned(&roster, HOST(2, "two"), NOW));

	rblk_roster_ban(&roster, NAME("many"), NOW);
	rblk_roster_ban(&roster, NAME("two"), NOW);
	assert_false(rblk_roster_enrol(&roster, NAME("more")));
	assert_true(rblk_roster_bans(&roster, HOST(1, "one")));
}

static void a_merge_keeps_the_bans_of_both(void **state)
{
	decoded = roster;
	rblk_roster_ban(&roster, NAME("one"), NOW);
	rblk_roster_enrol(&decoded, HOST(3, "three"));
	rblk_roster_ban(&decoded, NAME("three"), NOW + 50);
	rblk_roster_merge(&roster, &decoded);
	assert_true(rblk_roster_bans(&roster, NAME("one")));
	assert_true(rblk_roster_bans(&roster, NAME("three")));
	assert_int_equal(rblk_roster_stamp(&roster, 0), NOW + 51);
}

static ssize_t read_file(void *unused, void *buffer, size_t size, loff_t position)
{
	size_t copy = position / RBLK_ROSTER_STRIDE;

	if (file.lengths[copy] > 0)
		memcpy(buffer, &file.copies[copy], min(size, file.lengths[copy]));
	return file.lengths[copy];
}

static int decode(void)
{
	return rblk_roster_decode(&decoded, read_file, NULL);
}

static void write_copy(int copy)
{
	rblk_roster_encode(&roster);
	file.copies[copy] = roster;
	file.lengths[copy] = (ssize_t)rblk_roster_length(&roster);
}

static void format_1_is_as_documented(void **state)
{
	const u8 *bytes = (const u8 *)&file.copies[0];

	rblk_roster_ban(&roster, NAME("one"), 0x01020303);
	write_copy(0);
	assert_int_equal(file.lengths[0], 24 + 4 * 88);
	assert_memory_equal(bytes, "rblkrost\x01\0\0\0", 12);
	assert_int_equal(le32toh(roster.head.crc), crc32(0, bytes + 16, 8 + 4 * 88));
	assert_memory_equal(bytes + 16, "\x04\0\0\0\x04\x03\x02\x01", 8);
	assert_string_equal((const char *)bytes + 128, "one");
	assert_memory_equal(bytes + 192, "\x03\0\0\0\x04\x03\x02\x01", 8);
	assert_int_equal(decode(), 0);
	assert_memory_equal(&decoded, &roster, file.lengths[0]);
}

static void damage_is_never_taken_for_no_ban(void **state)
{
	write_copy(0);
	write_copy(1);
	for (ssize_t i = 12; i < file.lengths[0]; i++) {
		((u8 *)&file.copies[0])[i] ^= 1;
		assert_int_equal(decode(), 0);
		assert_memory_equal(&decoded, &roster, file.lengths[0]);
		((u8 *)&file.copies[1])[i] ^= 1;
		assert_int_equal(decode(), -EUCLEAN);
		((u8 *)&file.copies[0])[i] ^= 1;
		((u8 *)&file.copies[1])[i] ^= 1;
	}
	file.lengths[0] = -EIO;
	file.lengths[1] = 0;
	assert_int_equal(decode(), -EIO);
}

static void a_first_write_that_was_cut_short_is_no_file(void **state)
{
	assert_int_equal(decode(), -ENOENT);
	write_copy(0);
	file.lengths[0]--;
	assert_int_equal(decode(), -ENOENT);
}

static void a_later_format_hides_an_older_copy(void **state)
{
	write_copy(0);
	write_copy(1);
	file.copies[0].head.format = htole32(RBLK_ROSTER_FORMAT + 1);
	assert_int_equal(decode(), -EPROTONOSUPPORT);
}

#define CASE(name)	cmocka_unit_test_setup(name, start_afresh)

int main(void)
{
	const struct CMUnitTest cases[] = {
		CASE(a_name_covers_its_ids_and_no_namesake_of_theirs),
		CASE(an_id_covers_no_name),
		CASE(a_former_name_covers_a_host_until_another_takes_it),
		CASE(a_clone_gives_its_name_back),
		CASE(hosts_with_no_id_are_not_one_host),
		CASE(a_stranger_is_not_banned),
		CASE(a_lifted_ban_still_covers_older_attachments),
		CASE(a_full_roster_forgets_no_ban),
		CASE(a_merge_keeps_the_bans_of_both),
		CASE(format_1_is_as_documented),
		CASE(damage_is_never_taken_for_no_ban),
		CASE(a_first_write_that_was_cut_short_is_no_file),
		CASE(a_later_format_hides_an_older_copy),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
