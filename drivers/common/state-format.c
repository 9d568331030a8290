// SPDX-License-Identifier: GPL-2.0
#include <common/state-format.h>

#define FORMAT_1_HOST_SIZE	offsetof(struct rblk_state_host, host_id)
#define CHECKED_FROM		offsetof(struct rblk_state_head, incarnation)

static_assert(sizeof(struct rblk_state_head) == 32, "the head is the same in every format");
static_assert(FORMAT_1_HOST_SIZE == 88, "format 1 is fixed");
static_assert(offsetof(struct rblk_state, hosts) == 1480 && sizeof(struct rblk_state_host) == 104,
	      "format 2 is fixed");
static_assert(sizeof(struct rblk_state) <= RBLK_STATE_STRIDE, "the copies do not overlap");

static size_t record_length(const struct rblk_state *state)
{
	size_t count = le32_to_cpu(state->head.nr_hosts);

	if (le32_to_cpu(state->head.format) == 1)
		return sizeof(state->head) + count * FORMAT_1_HOST_SIZE;
	return offsetof(struct rblk_state, hosts) + count * sizeof(*state->hosts);
}

static __le32 record_crc(const struct rblk_state *state)
{
	return cpu_to_le32(~crc32_le(~0, (const u8 *)state + CHECKED_FROM,
				     record_length(state) - CHECKED_FROM));
}

size_t rblk_state_encode(struct rblk_state *state)
{
	state->head.magic = cpu_to_le64(RBLK_STATE_MAGIC);
	state->head.format = cpu_to_le32(RBLK_STATE_FORMAT);
	state->head.crc = record_crc(state);
	return record_length(state);
}

/* From the last host back, since each moves further on. */
static void migrate_format_1(struct rblk_state *state)
{
	const u8 *hosts = (const u8 *)state + sizeof(state->head);
	size_t i = le32_to_cpu(state->head.nr_hosts);

	while (i--) {
		struct rblk_state_host host = {};

		memcpy(&host, hosts + i * FORMAT_1_HOST_SIZE, FORMAT_1_HOST_SIZE);
		state->hosts[i] = host;
	}
	memset(&state->disk, 0, sizeof(state->disk));
	memset(&state->lineage, 0, sizeof(state->lineage));
	state->head.flags &= cpu_to_le32(RBLK_STATE_FLUSHED);
}

static int decode_copy(struct rblk_state *state)
{
	if (le64_to_cpu(state->head.magic) != RBLK_STATE_MAGIC)
		return -EUCLEAN;
	if (le32_to_cpu(state->head.format) > RBLK_STATE_FORMAT)
		return -EPROTONOSUPPORT;
	if (le32_to_cpu(state->head.nr_hosts) > RBLK_STATE_MAX_HOSTS ||
	    state->head.crc != record_crc(state))
		return -EUCLEAN;
	if (le32_to_cpu(state->head.format) == 1)
		migrate_format_1(state);
	return 0;
}

int rblk_state_decode(struct rblk_state *state,
		      ssize_t (*read)(void *file, void *buffer, size_t size, loff_t position),
		      void *file)
{
	int copy, worst = -EUCLEAN;

	for (copy = 0; copy < RBLK_STATE_COPIES; copy++) {
		ssize_t length;
		int err;

		memset(state, 0, sizeof(*state));
		length = read(file, state, sizeof(*state), copy * RBLK_STATE_STRIDE);
		err = length < 0 ? length : decode_copy(state);
		/* A later release's file must not be read by what is left of an older copy. */
		if (!err || err == -EPROTONOSUPPORT)
			return err;
		if (err != -EUCLEAN)
			worst = err;
	}
	return worst;
}
