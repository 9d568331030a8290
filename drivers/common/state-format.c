// SPDX-License-Identifier: GPL-2.0
#include <common/pr.h>
#include <common/state-format.h>

#define CHECKED_FROM	offsetof(struct rblk_state_head, incarnation)

/* Each format has only added to what comes before the hosts, and to the end of each. */
struct layout {
	size_t hosts_at;
	size_t host_size;
};

static const struct layout layouts[RBLK_STATE_FORMAT + 1] = {
	[1] = { offsetof(struct rblk_state, disk), offsetof(struct rblk_state_host, host_id) },
	[2] = { offsetof(struct rblk_state, pr), offsetof(struct rblk_state_host, pr_done) },
	[3] = { offsetof(struct rblk_state, hosts), sizeof(struct rblk_state_host) },
};

static_assert(offsetof(struct rblk_state, disk) == 32 &&
	      offsetof(struct rblk_state_host, host_id) == 88, "format 1 is fixed");
static_assert(offsetof(struct rblk_state, pr) == 1480 &&
	      offsetof(struct rblk_state_host, pr_done) == 104, "format 2 is fixed");
static_assert(offsetof(struct rblk_state, hosts) == 2664 && sizeof(struct rblk_state_host) == 112,
	      "format 3 is fixed");
static_assert(sizeof(struct rblk_state) <= RBLK_STATE_STRIDE, "the copies do not overlap");

static const struct layout *layout_of(const struct rblk_state *state)
{
	return &layouts[le32_to_cpu(state->head.format)];
}

static size_t record_length(const struct rblk_state *state)
{
	const struct layout *layout = layout_of(state);

	return layout->hosts_at + le32_to_cpu(state->head.nr_hosts) * layout->host_size;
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
static void migrate(struct rblk_state *state)
{
	const struct layout *old = layout_of(state);
	u8 *hosts = (u8 *)state + old->hosts_at;
	size_t i = le32_to_cpu(state->head.nr_hosts);

	while (i--) {
		struct rblk_state_host host = {};

		memcpy(&host, hosts + i * old->host_size, old->host_size);
		state->hosts[i] = host;
	}
	memset(hosts, 0, offsetof(struct rblk_state, hosts) - old->hosts_at);
	if (le32_to_cpu(state->head.format) == 1)
		state->head.flags &= cpu_to_le32(RBLK_STATE_FLUSHED);
}

static int decode_copy(struct rblk_state *state)
{
	if (le64_to_cpu(state->head.magic) != RBLK_STATE_MAGIC)
		return -EUCLEAN;
	if (le32_to_cpu(state->head.format) > RBLK_STATE_FORMAT)
		return -EPROTONOSUPPORT;
	if (!state->head.format || le32_to_cpu(state->head.nr_hosts) > RBLK_STATE_MAX_HOSTS ||
	    state->head.crc != record_crc(state))
		return -EUCLEAN;
	if (le32_to_cpu(state->head.format) < RBLK_STATE_FORMAT)
		migrate(state);
	return rblk_pr_sound(&state->pr) ? 0 : -EUCLEAN;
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
