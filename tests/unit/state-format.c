// SPDX-License-Identifier: GPL-2.0
/* The state file: every format, and which copy is believed after damage. */
#include <zlib.h>

#include "lib/unit.h"

#include <common/pr.c>
#include <common/state-format.c>

/* image.state, from tests/first-release/samples/crashed.tar.gz.base64 */
static const struct {
	u8 head[32];
	u8 hosts[2][88];
} first_release = {
	"rblkstat\x01\0\0\0\x0a\x60\xf6\x7b\x57\xf0\x39\xb9\xa6\x8d\xee\xc6\0\0\0\0\x02",
	{ "\xd9\x98\x8e\x8e\xc1\x36\x43\xe2\xb7\xa6\x05\x78\x36\x82\x5c\x1dnode",
	  "\xba\xdb\x6a\x2c\x0c\x96\x44\xb4\x8a\x97\xb5\x6b\xc8\x8e\x1b\x4anode" },
};

static const struct rblk_state zeroes;
static struct rblk_state written, decoded;

static struct {
	u8 copies[RBLK_STATE_COPIES][RBLK_STATE_STRIDE];
	ssize_t lengths[RBLK_STATE_COPIES];	/* or an errno */
} file;

static ssize_t read_file(void *unused, void *buffer, size_t size, loff_t position)
{
	size_t copy = position / RBLK_STATE_STRIDE;

	assert_int_equal(position % RBLK_STATE_STRIDE, 0);
	if (file.lengths[copy] > 0)
		memcpy(buffer, file.copies[copy], min(size, file.lengths[copy]));
	return file.lengths[copy];
}

static int decode(void)
{
	return rblk_state_decode(&decoded, read_file, NULL);
}

static void put_copy(int copy, const void *record, size_t length)
{
	memcpy(file.copies[copy], record, length);
	file.lengths[copy] = (ssize_t)length;
}

static int remove_file(void **state)
{
	memset(&file, 0, sizeof(file));
	return 0;
}

static void fill(unsigned int nr_hosts, u64 incarnation)
{
	memset(&written, 0, sizeof(written));
	written.head.incarnation = htole64(incarnation);
	written.head.flags = htole32(RBLK_STATE_FLUSHED | RBLK_STATE_SEALED);
	written.head.nr_hosts = htole32(nr_hosts);
	memset(&written.disk, 'd', sizeof(written.disk));
	memset(&written.lineage, 'l', sizeof(written.lineage));
	written.pr = (struct rblk_state_pr) {
		.generation = htole32(9), .type = htole32(RBLK_PR_WRITE_HOLDER),
		.nr_registrants = htole32(1), .holder = "h", .registrants = { { "h", htole64(5) } },
	};
	for (unsigned int i = 0; i < nr_hosts; i++)
		memset(&written.hosts[i], (int)(1 + i % 251), sizeof(*written.hosts));
}

static void write_copy(int copy, unsigned int nr_hosts, u64 incarnation)
{
	fill(nr_hosts, incarnation);
	put_copy(copy, &written, rblk_state_encode(&written));
}

static __le32 zlib_crc(const u8 *record, size_t length)
{
	return htole32(crc32(0, record + 16, length - 16));
}

static void what_is_written_is_read_back(void **state)
{
	static const unsigned int counts[] = { 0, 1, RBLK_STATE_MAX_HOSTS };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		write_copy(0, counts[i], 7);
		assert_int_equal(decode(), 0);
		assert_memory_equal(&decoded, &written, sizeof(written));
	}
}

static void format_3_is_as_documented(void **state)
{
	write_copy(0, 3, 7);
	assert_int_equal(file.lengths[0], 2664 + 3 * 112);
	assert_memory_equal(file.copies[0], "rblkstat\x03\0\0\0", 12);
	assert_memory_equal(file.copies[0] + 1480, "\x09\0\0\0\x01\0\0\0\x01\0\0\0\0\0\0\0h", 17);
	assert_memory_equal(file.copies[0] + 1528, "\x05\0\0\0\0\0\0\0", 8);
	assert_int_equal(written.head.crc, zlib_crc(file.copies[0], file.lengths[0]));
}

static void the_first_releases_file_is_read(void **state)
{
	put_copy(0, &first_release, sizeof(first_release));
	assert_int_equal(decode(), 0);
	assert_int_equal(le64toh(decoded.head.incarnation), 0xc6ee8da6b939f057);
	assert_int_equal(le32toh(decoded.head.nr_hosts), 2);
	assert_memory_equal(&decoded.disk, &zeroes, sizeof(decoded.disk));
	assert_memory_equal(&decoded.lineage, &zeroes, sizeof(decoded.lineage));
	for (int i = 0; i < 2; i++) {
		assert_memory_equal(decoded.hosts[i].uuid, first_release.hosts[i], RBLK_UUID_SIZE);
		assert_string_equal((char *)decoded.hosts[i].name, "node");
		assert_memory_equal(decoded.hosts[i].host_id, &zeroes, RBLK_UUID_SIZE);
	}
}

/* Leaves in @written what that format could hold. */
static void write_old_copy(u32 format, size_t hosts_at, size_t host_size)
{
	const size_t length = hosts_at + RBLK_STATE_MAX_HOSTS * host_size;
	u8 *record = file.copies[0];

	write_copy(0, RBLK_STATE_MAX_HOSTS, 7);
	written.head.format = htole32(format);
	memset((u8 *)&written + hosts_at, 0, offsetof(struct rblk_state, hosts) - hosts_at);
	for (size_t i = 0; i < RBLK_STATE_MAX_HOSTS; i++) {
		memcpy(record + hosts_at + i * host_size, &written.hosts[i], host_size);
		memset((u8 *)&written.hosts[i] + host_size, 0, sizeof(*written.hosts) - host_size);
	}
	written.head.crc = zlib_crc(record, length);
	memcpy(record, &written.head, sizeof(written.head));
	file.lengths[0] = (ssize_t)length;
}

static void format_1_keeps_every_host_and_has_no_seal(void **state)
{
	write_old_copy(1, 32, 88);
	written.head.flags = htole32(RBLK_STATE_FLUSHED);
	assert_int_equal(decode(), 0);
	assert_memory_equal(&decoded, &written, sizeof(written));
}

static void format_2_keeps_all_and_has_no_reservation(void **state)
{
	write_old_copy(2, 1480, 104);
	assert_int_equal(decode(), 0);
	assert_memory_equal(&decoded, &written, sizeof(written));
}

static void an_impossible_reservation_is_damage(void **state)
{
	fill(1, 7);
	written.pr.nr_registrants = htole32(RBLK_MAX_REGISTRANTS + 1);
	put_copy(0, &written, rblk_state_encode(&written));
	assert_int_equal(decode(), -EUCLEAN);
}

/* A format that has grown looks like a later release's. */
static void damage_to_any_byte_is_seen(void **state)
{
	write_copy(0, 2, 7);
	for (ssize_t at = 0; at < file.lengths[0]; at++) {
		bool in_format = at >= 8 && at < 12;

		file.copies[0][at] ^= 0x80;
		assert_int_equal(decode(), in_format ? -EPROTONOSUPPORT : -EUCLEAN);
		file.copies[0][at] ^= 0x80;
	}
}

static void a_short_file_is_not_made_whole_by_old_bytes(void **state)
{
	assert_int_equal(decode(), -EUCLEAN);
	write_copy(0, 2, 7);
	assert_int_equal(decode(), 0);
	file.lengths[0]--;
	assert_int_equal(decode(), -EUCLEAN);
}

static void the_first_whole_copy_counts(void **state)
{
	write_copy(0, 1, 8);
	write_copy(1, 2, 7);
	assert_int_equal(decode(), 0);
	assert_int_equal(le64toh(decoded.head.incarnation), 8);

	file.copies[0][40] ^= 1;
	assert_int_equal(decode(), 0);
	assert_memory_equal(&decoded, &written, sizeof(written));
}

static void a_later_format_hides_an_older_copy(void **state)
{
	write_copy(0, 1, 8);
	write_copy(1, 1, 7);
	file.copies[0][8] = RBLK_STATE_FORMAT + 1;
	assert_int_equal(decode(), -EPROTONOSUPPORT);
}

/* Or the target would start without the hosts that the file may still name. */
static void an_unreadable_copy_is_not_taken_for_a_missing_one(void **state)
{
	file.lengths[0] = -EIO;
	assert_int_equal(decode(), -EIO);
	write_copy(1, 1, 7);
	assert_int_equal(decode(), 0);
}

int main(void)
{
	const struct CMUnitTest cases[] = {
		cmocka_unit_test_setup(what_is_written_is_read_back, remove_file),
		cmocka_unit_test_setup(format_3_is_as_documented, remove_file),
		cmocka_unit_test_setup(the_first_releases_file_is_read, remove_file),
		cmocka_unit_test_setup(format_1_keeps_every_host_and_has_no_seal, remove_file),
		cmocka_unit_test_setup(format_2_keeps_all_and_has_no_reservation, remove_file),
		cmocka_unit_test_setup(an_impossible_reservation_is_damage, remove_file),
		cmocka_unit_test_setup(damage_to_any_byte_is_seen, remove_file),
		cmocka_unit_test_setup(a_short_file_is_not_made_whole_by_old_bytes, remove_file),
		cmocka_unit_test_setup(the_first_whole_copy_counts, remove_file),
		cmocka_unit_test_setup(a_later_format_hides_an_older_copy, remove_file),
		cmocka_unit_test_setup(an_unreadable_copy_is_not_taken_for_a_missing_one,
				       remove_file),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
