// SPDX-License-Identifier: GPL-2.0
/*
 * usage: rblk-properties PARSER SEED ROUNDS
 *
 * Each round makes a legal input at random, which the parser must take. It is
 * then spoilt, a little more each time, and the properties must go on holding.
 */
#include <err.h>

#include "properties.h"

#define SPOILINGS	8

union input {
	u8 bytes[RBLK_SPEC_MAX + 64];
	char text[RBLK_SPEC_MAX + 64];
	struct roster_input roster;
	struct rblk_wire_ban ban;
	struct rblk_wire_pr prs[24];
	struct rblk_wire_connect connect;
	struct trailer_input trailer;
	struct rblk_wire_attach attach;
	struct rblk_wire_attached attached;
	struct commands_input commands;
	struct state_input state;
};

static unsigned int between(unsigned int least, unsigned int most)
{
	return least + (unsigned int)random() % (most - least + 1);
}

static void make_name(char *name)
{
	static const char characters[] = "azAZ09._-";
	unsigned int i, length = between(1, RBLK_NAME_SIZE - 1);

	for (i = 0; i < length; i++)
		name[i] = characters[between(0, i ? sizeof(characters) - 2 : 5)];
	name[length] = '\0';
}

static const char *any_path(void)
{
	static const char * const paths[] = {
		"192.0.2.1", "192.0.2.1:65535", "storage.example@192.0.2.2", "[2001:db8::1]",
		"[fe80::1%ib0]:1@[fe80::2%ib0]",
	};

	return paths[between(0, ARRAY_SIZE(paths) - 1)];
}

static size_t make_spec(union input *input)
{
	unsigned int depth = between(1, 256), tos = between(0, 255), no_path = between(1, 86400);
	char export[RBLK_NAME_SIZE], key[RBLK_NAME_SIZE];
	bool checksum = between(0, 1);
	struct rblk_reason why;
	struct rblk_spec spec;

	make_name(export);
	make_name(key);
	snprintf(input->text, sizeof(input->text),
		 "%s+%s/%s,depth=%u%s,key=%s,tos=%u,no_path=%u,inline=%u,id=a:b,ro\r\n", any_path(),
		 any_path(), export, depth, checksum ? ",checksum" : "", key, tos, no_path,
		 512 * between(0, 32));

	REQUIRE(!rblk_spec_parse(input->text, &spec, &why));
	REQUIRE(spec.nr_paths == 2 && !strcmp(spec.name, export) && !strcmp(spec.key, key));
	REQUIRE(spec.depth == depth && spec.tos == tos && spec.policy.no_path == no_path);
	REQUIRE(spec.checksum == checksum && spec.read_only);
	return strlen(input->text);
}

static size_t make_target(union input *input)
{
	return snprintf(input->text, sizeof(input->text), "%s,key=k,connect_timeout=%u",
			any_path(), between(1, 3600));
}

static size_t make_connect(union input *input)
{
	input->connect.magic = htole32(RBLK_MAGIC);
	input->connect.version_min = htole16(between(0, 1));
	input->connect.version_max = htole16(between(1, 9));
	input->connect.kind = htole16(between(RBLK_QUEUE_CONTROL, RBLK_QUEUE_IO));
	return sizeof(input->connect) + between(0, 36);
}

static size_t make_trailer(union input *input)
{
	unsigned int payload = 512 * between(0, 64), entries = between(1, 16);

	input->trailer.trailer.payload_length = htole32(payload);
	input->trailer.trailer.nr_entries = htole16(entries);
	input->trailer.length = payload + entries * sizeof(struct rblk_wire_command);
	return sizeof(input->trailer);
}

static size_t make_attach(union input *input)
{
	make_name((char *)input->attach.export_name);
	make_name((char *)input->attach.host_name);
	input->attach.flags = htole32(between(0, 15));
	return sizeof(input->attach);
}

static size_t make_attached(union input *input)
{
	const struct rblk_limits limits = {
		between(1, 4), between(1, 56), 4096 * between(16, 256), between(0, 16384), 32768
	};

	input->attached.limits = rblk_limits_to_wire(&limits);
	input->attached.silence_ms = htole32(between(100, 600000));
	input->attached.disk.sectors = htole64((u64)random() << 20);
	input->attached.disk.logical_block_size = htole32(512 << between(0, 3));
	input->attached.disk.physical_block_size = htole32(4096);
	make_name((char *)input->attached.disk_id);
	return sizeof(input->attached);
}

/* Half of them end at the disk's last sector. */
static size_t make_commands(union input *input)
{
	struct commands_input *message = &input->commands;
	unsigned int i, count = between(1, 4);

	message->size = 8ULL * between(4, 1 << 30);
	message->block_shift = between(0, 3);
	for (i = 0; i < count; i++) {
		struct rblk_wire_command *wire = &message->wires[i];
		unsigned int length = 4096 * between(1, 2);

		wire->op = between(RBLK_OP_READ, RBLK_OP_WRITE_ZEROES);
		wire->tag = htole16(between(0, 55));
		if (wire->op == RBLK_OP_FLUSH)
			continue;
		wire->flags = wire->op <= RBLK_OP_WRITE ? between(0, RBLK_COMMAND_REGISTERED) : 0;
		wire->length = htole32(length);
		wire->sector = htole64(between(0, 1) * (message->size - length / 512));
		message->payload_length += rblkt_payload_length(wire);
	}
	return offsetof(struct commands_input, wires) + count * sizeof(*message->wires);
}

static size_t make_acl(union input *input)
{
	unsigned int i, count = between(1, 6);
	char key[RBLK_NAME_SIZE], range[64];
	int length = 0;

	for (i = 0; i < count; i++) {
		bool has_key = between(0, 1);

		if (!between(0, 4))
			snprintf(range, sizeof(range), "any");
		else if (between(0, 1))
			snprintf(range, sizeof(range), "192.0.2.%u/%u", between(0, 255),
				 between(0, 32));
		else
			snprintf(range, sizeof(range), "2001:db8::%x/%u", between(0, 0xffff),
				 between(0, 128));
		make_name(key);
		length += snprintf(input->text + length, sizeof(input->text) - length, "%s%s%s%s%c",
				   range, has_key ? "+key=" : "", has_key ? key : "",
				   between(0, 1) ? "+ro" : "", "\n, "[between(0, 2)]);
	}
	return length;
}

/* check_state() adds the CRC. */
static size_t make_state(union input *input)
{
	struct state_input *state = &input->state;
	size_t i;

	state->head.magic = htole64(RBLK_STATE_MAGIC);
	state->head.format = htole32(between(1, RBLK_STATE_FORMAT));
	state->head.flags = htole32(between(0, 3));
	state->head.nr_hosts = htole32(between(0, 7));
	for (i = 0; i < sizeof(state->body); i++)
		state->body[i] = between(0, 255);
	/* Format 3 has its reservation there, which random bytes would make unsound. */
	if (le32toh(state->head.format) == 3)
		memset(state->body + 1480 - sizeof(state->head), 0, sizeof(struct rblk_state_pr));
	return between(sizeof(state->head), sizeof(*state));
}

/* check_roster() adds the CRC. */
static size_t make_roster(union input *input)
{
	struct roster_input *roster = &input->roster;

	roster->head.magic = htole64(RBLK_ROSTER_MAGIC);
	roster->head.format = htole32(RBLK_ROSTER_FORMAT);
	roster->head.nr_hosts = htole32(between(0, ARRAY_SIZE(roster->hosts)));
	for (size_t i = 0; i < ARRAY_SIZE(roster->hosts); i++) {
		roster->hosts[i].id[0] = between(0, 3);
		roster->hosts[i].name[0] = between('a', 'd');
		roster->hosts[i].flags = htole32(between(0, 3));
	}
	return sizeof(*roster);
}

static size_t make_ban(union input *input)
{
	input->ban.action = htole32(between(0, RBLK_BAN_LIFT));
	input->ban.flags = htole32(between(0, RBLK_BAN_MAY_BE_UNKNOWN));
	make_name((char *)input->ban.subject);
	return sizeof(input->ban);
}

static size_t make_pr(union input *input)
{
	for (size_t i = 0; i < ARRAY_SIZE(input->prs); i++) {
		input->prs[i] = (struct rblk_wire_pr) {
			.serial		= htole64(between(0, 3)),
			.token		= htole64(between(0, 2)),
			.other_token	= htole64(between(0, 2)),
			.action		= htole32(between(RBLK_PR_REGISTER, RBLK_PR_CLEAR)),
			.type		= htole32(between(1, RBLK_PR_ACCESS_ALL_REGISTRANTS)),
		};
	}
	return sizeof(input->prs);
}

static size_t make_petition(union input *input)
{
	unsigned long long size = (unsigned long long)between(1, 1 << 30) << between(20, 30);
	char name[RBLK_NAME_SIZE], other[RBLK_NAME_SIZE], *text = input->text;
	size_t room = sizeof(input->text);

	make_name(name);
	make_name(other);
	switch (between(0, 4)) {
	case 0:
		return snprintf(text, room, "create size=%llu name=%s pool=%s", size, name, other);
	case 1:
		return snprintf(text, room, "create name=%s from=%s temporary boot=%s", name, other,
				other);
	case 2:
		return snprintf(text, room, "snapshot name=%s to=copy freeze=%u", name,
				between(0, 60));
	case 3:
		return snprintf(text, room, "resize name=%s size=%llu", name, size);
	default:
		return snprintf(text, room, "destroy if-exists name=%s unattached", name);
	}
}

/* Returns the new size. */
static size_t spoil(union input *input, size_t size)
{
	static const char delimiters[] = "+/,=@[]:%\n 09";
	size_t at = between(0, size - 1);

	switch (between(0, 5)) {
	case 0:
		return at + 1;
	case 1:
		memset(input->bytes + at, 0xff, min(between(1, 8), size - at));
		return size;
	case 2:
		input->text[at] = delimiters[between(0, sizeof(delimiters) - 1)];
		return size;
	case 3:
		size = between(size, sizeof(*input));
		memset(input->bytes + at, input->bytes[at], size - at);
		return size;
	default:
		input->bytes[at] ^= 1 << between(0, 7);
		return size;
	}
}

static const struct parser {
	const char *name;
	size_t (*make)(union input *input);
	bool (*check)(const u8 *data, size_t size);
} parsers[] = {
	{ "spec", make_spec, check_spec },
	{ "target", make_target, check_spec_parts },
	{ "connect", make_connect, check_private_data },
	{ "trailer", make_trailer, check_trailer },
	{ "attach", make_attach, check_attach },
	{ "attached", make_attached, check_attached },
	{ "commands", make_commands, check_commands },
	{ "acl", make_acl, check_acl },
	{ "state", make_state, check_state },
	{ "petition", make_petition, check_petition },
	{ "roster", make_roster, check_roster },
	{ "ban", make_ban, check_ban },
	{ "pr", make_pr, check_pr },
};

static void run(const struct parser *parser, unsigned long rounds)
{
	unsigned long taken = 0, refused = 0;
	union input input;

	while (rounds--) {
		unsigned int i;
		size_t size;

		memset(&input, 0, sizeof(input));
		size = parser->make(&input);
		REQUIRE(parser->check(input.bytes, size));
		for (i = 0; i < SPOILINGS; i++) {
			size = spoil(&input, size);
			*(parser->check(input.bytes, size) ? &taken : &refused) += 1;
		}
	}
	printf("of the spoilt inputs, %lu were taken and %lu refused\n", taken, refused);
	REQUIRE(taken && refused);
}

int main(int argc, char **argv)
{
	size_t i;

	for (i = 0; argc == 4 && i < ARRAY_SIZE(parsers); i++) {
		if (strcmp(argv[1], parsers[i].name))
			continue;
		srandom(strtoul(argv[2], NULL, 10));
		run(&parsers[i], strtoul(argv[3], NULL, 10));
		return 0;
	}
	errx(2, "usage: rblk-properties PARSER SEED ROUNDS");
}
