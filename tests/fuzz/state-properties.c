// SPDX-License-Identifier: GPL-2.0
/* The properties of the state file's decoder. */
#include <common/state-format.h>

#include "properties.h"

#define CHECKED_FROM	offsetof(struct rblk_state_head, incarnation)

/* A file that has only its first copy. */
struct file {
	const void *data;
	size_t size;
};

static struct rblk_state first, second;

static ssize_t read_file(void *opaque, void *buffer, size_t size, loff_t position)
{
	const struct file *file = opaque;

	size = position ? 0 : min(size, file->size);
	memcpy(buffer, file->data, size);
	return (ssize_t)size;
}

static int decode(struct rblk_state *state, const void *data, size_t size)
{
	return rblk_state_decode(state, read_file, &(struct file) { data, size });
}

/* In numbers, so that a change to the structures cannot move a released format unseen. */
static size_t host_offset(const struct rblk_state_head *head, size_t index)
{
	if (le32toh(head->format) == 1)
		return 32 + index * 88;
	return le32toh(head->format) == 2 ? 1480 + index * 104 : 2664 + index * 112;
}

/* Whatever is taken has the hosts that its format puts there, and survives being written. */
static bool check_file(const u8 *data, size_t size)
{
	int err = decode(&first, data, size);
	size_t count = le32toh(first.head.nr_hosts), length;
	bool is_format_1 = le32toh(first.head.format) == 1;

	REQUIRE(!err || err == -EUCLEAN || err == -EPROTONOSUPPORT);
	if (err)
		return false;

	REQUIRE(size >= 8 && !memcmp(data, "rblkstat", 8) && count <= RBLK_STATE_MAX_HOSTS);
	REQUIRE(!is_format_1 || !(le32toh(first.head.flags) & RBLK_STATE_SEALED));
	for (size_t i = 0; i < count; i++) {
		size_t at = host_offset(&first.head, i);

		REQUIRE(at + 88 > size || !memcmp(&first.hosts[i], data + at, 88));
	}
	length = rblk_state_encode(&first);
	REQUIRE(!decode(&second, &first, length) && !memcmp(&first, &second, length));
	return true;
}

/* No mutation keeps a CRC right, so each input is also tried with that mended. */
bool check_state(const u8 *data, size_t size)
{
	struct state_input mended = {};
	size_t count, length;

	check_file(data, size);

	memcpy(&mended, data, min(size, sizeof(mended)));
	count = le32toh(mended.head.nr_hosts);
	length = host_offset(&mended.head, count);
	if (length > sizeof(mended))
		return false;
	mended.head.crc = htole32(~crc32_le(~0, (const u8 *)&mended + CHECKED_FROM,
					    length - CHECKED_FROM));
	return check_file((const u8 *)&mended, length);
}
