/* SPDX-License-Identifier: GPL-2.0 */
/* What must hold of each parser of a peer's input, whatever it is given. */
#ifndef RBLK_PROPERTIES_H
#define RBLK_PROPERTIES_H

#include <common/acl.h>
#include <common/attached.h>
#include <common/validate.h>
#include <common/spec.h>
#include <uapi/rblk_roster.h>
#include <uapi/rblk_state.h>

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool is_true, const char *text, const char *file, int line)
{
	if (is_true)
		return;
	fprintf(stderr, "%s:%d: false: %s\n", file, line, text);
	abort();
}

/* An I/O message, and the disk that it is for. */
struct commands_input {
	u64 size;
	u16 block_shift;
	u16 read_only;
	u32 payload_length;
	struct rblk_wire_command wires[RBLK_MAX_ENTRIES];
};

struct trailer_input {
	u32 length;
	struct rblk_wire_trailer trailer;
};

/* The start of a state file. */
struct state_input {
	struct rblk_state_head head;
	u8 body[sizeof(struct rblk_state_disk) + sizeof(struct rblk_state_lineage) +
		sizeof(struct rblk_state_pr) + 7 * sizeof(struct rblk_state_host)];
};

/* The start of a roster. */
struct roster_input {
	struct rblk_roster_head head;
	struct rblk_roster_host hosts[7];
};

/* Each returns whether the parser took the input. */
bool check_spec(const u8 *data, size_t size);
bool check_spec_parts(const u8 *data, size_t size);
bool check_private_data(const u8 *data, size_t size);
bool check_trailer(const u8 *data, size_t size);
bool check_attach(const u8 *data, size_t size);
bool check_attached(const u8 *data, size_t size);
bool check_commands(const u8 *data, size_t size);
bool check_acl(const u8 *data, size_t size);
bool check_state(const u8 *data, size_t size);
bool check_petition(const u8 *data, size_t size);
bool check_roster(const u8 *data, size_t size);
bool check_ban(const u8 *data, size_t size);
bool check_pr(const u8 *data, size_t size);

#endif
