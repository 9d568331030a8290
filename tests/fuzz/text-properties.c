// SPDX-License-Identifier: GPL-2.0
/* The properties of the parsers of text: SPECs, allow lists and petitions. */
#include <ctype.h>

#include "pool/petition.h"
#include "properties.h"

static void require_reason(const struct rblk_reason *why)
{
	size_t i, length = strnlen(why->text, sizeof(why->text));

	REQUIRE(length > 0 && length < sizeof(why->text));
	for (i = 0; i < length; i++)
		REQUIRE(isprint((unsigned char)why->text[i]));
}

/* Safe in a path, a log and a uevent; or empty. */
static void require_plain(const char *word, size_t size, const char *punctuation)
{
	REQUIRE(strnlen(word, size) < size);
	for (; *word; word++)
		REQUIRE(isalnum((unsigned char)*word) || strchr(punctuation, *word));
}

static void require_path(const struct rblk_path_spec *path)
{
	REQUIRE(path->target.host[0] && path->target.port);
	require_plain(path->target.host, RBLK_HOST_SIZE, "._-:%");
	require_plain(path->source.host, RBLK_HOST_SIZE, "._-:%");
}

static void require_spec(const struct rblk_spec *spec)
{
	unsigned int i;

	REQUIRE(spec->nr_paths >= 1 && spec->nr_paths <= RBLK_MAX_PATHS);
	for (i = 0; i < spec->nr_paths; i++)
		require_path(&spec->paths[i]);
	require_plain(spec->export, RBLK_NAME_SIZE, "._-");
	require_plain(spec->key, RBLK_NAME_SIZE, "._-");
	require_plain(spec->id, RBLK_ID_SIZE, "._-:");
	REQUIRE(spec->connect_timeout >= 1 && spec->connect_timeout <= RBLK_SPEC_MAX_TIMEOUT);
	REQUIRE(spec->depth >= 1 && spec->depth <= RBLK_SPEC_MAX_DEPTH);
	REQUIRE(spec->queues <= RBLK_SPEC_MAX_QUEUES);
	REQUIRE(spec->poll_queues < RBLK_SPEC_MAX_QUEUES);
	REQUIRE(spec->inline_size <= RBLK_SPEC_MAX_INLINE && spec->inline_size % 512 == 0);
	REQUIRE(spec->max_io >= 65536 && spec->max_io <= 1 << 20 && spec->max_io % 4096 == 0);
	REQUIRE(spec->tos <= RBLK_DEFAULT_TOS);
	REQUIRE(spec->policy.no_path <= RBLK_SPEC_MAX_NO_PATH);
	REQUIRE(spec->policy.cache_loss < RBLK_NR_CACHE_LOSSES);
	REQUIRE(spec->policy.replay_mib >= RBLK_SPEC_MIN_REPLAY_MIB &&
		spec->policy.replay_mib <= RBLK_SPEC_MAX_REPLAY_MIB);
}

/* On the heap and no longer than need be, so that ASan sees a read past its end. */
static char *as_text(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	REQUIRE(text);
	return text;
}

bool check_spec(const u8 *data, size_t size)
{
	char *text = as_text(data, size);
	struct rblk_reason why = {};
	struct rblk_spec spec;
	int err = rblk_spec_parse(text, &spec, &why);

	free(text);
	require_plain(spec.name, RBLK_NAME_SIZE, "._-");
	if (err) {
		require_reason(&why);
		return false;
	}
	require_spec(&spec);
	REQUIRE(isalnum((unsigned char)spec.export[0]) && isalnum((unsigned char)spec.name[0]));
	return true;
}

/* What discover and set take. */
bool check_spec_parts(const u8 *data, size_t size)
{
	const struct rblk_policy before = { .no_path = 7 };
	struct rblk_policy policy = before;
	char *text = as_text(data, size);
	struct rblk_reason why = {};
	struct rblk_path_spec path;
	struct rblk_spec spec;
	int err;

	if (rblk_spec_parse_policy(text, &policy, &why))
		REQUIRE(!memcmp(&policy, &before, sizeof(policy)));
	if (!rblk_spec_parse_path(text, &path, &why))
		require_path(&path);

	why.text[0] = '\0';
	err = rblk_spec_parse_target(text, &spec, &why);
	free(text);
	if (err)
		require_reason(&why);
	else
		require_spec(&spec);
	return !err;
}

static void require_grant(const struct rblk_grant *grant)
{
	const struct rblk_range *range = &grant->range;
	struct sockaddr_storage own = { .ss_family = range->family };

	require_plain(grant->key, RBLK_NAME_SIZE, "._-");
	if (range->family == AF_INET) {
		REQUIRE(range->prefix <= 32);
		((struct sockaddr_in *)&own)->sin_addr.s_addr = range->address.s6_addr32[0];
	} else if (range->family == AF_INET6) {
		REQUIRE(range->prefix <= 128);
		((struct sockaddr_in6 *)&own)->sin6_addr = range->address;
	} else {
		REQUIRE(range->family == AF_UNSPEC && !range->prefix);
	}
	REQUIRE(rblk_range_covers(range, &own));
}

/* What is shown is one line, which parses back as the same list. */
static void require_round_trip(const struct rblk_acl *acl)
{
	char shown[RBLK_ACL_TEXT_SIZE];
	int length = rblk_acl_show(acl, shown);
	struct rblk_reason why;
	struct rblk_acl again;
	unsigned int i;

	REQUIRE(length == (int)strlen(shown) && strchr(shown, '\n') == shown + length - 1);
	REQUIRE(!rblk_acl_parse(&again, shown, &why) && again.count == acl->count);
	for (i = 0; i < acl->count; i++)
		REQUIRE(rblk_grant_same(&again.grants[i], &acl->grants[i]));
}

bool check_acl(const u8 *data, size_t size)
{
	char *text = as_text(data, size);
	bool key_lost = strstr(text, "+key="), ro_lost = strstr(text, "+ro");
	struct rblk_reason why = {};
	struct rblk_acl acl;
	int err = rblk_acl_parse(&acl, text, &why);
	unsigned int i;

	free(text);
	if (err) {
		require_reason(&why);
		return false;
	}

	REQUIRE(acl.count <= RBLK_MAX_GRANTS);
	for (i = 0; i < acl.count; i++) {
		require_grant(&acl.grants[i]);
		key_lost &= !acl.grants[i].key[0];
		ro_lost &= !acl.grants[i].read_only;
	}
	/* No restriction that was written has been passed over. */
	REQUIRE(!key_lost && !ro_lost);
	require_round_trip(&acl);
	return true;
}

/* LVM takes it for neither an option nor a path. */
static void require_name(const char name[RBLK_NAME_SIZE])
{
	require_plain(name, RBLK_NAME_SIZE, "._-");
	REQUIRE(!*name || isalnum((unsigned char)*name));
}

static void require_petition(const struct petition *petition)
{
	bool needs_size = petition->verb == VERB_RESIZE || *petition->pool;

	REQUIRE(petition->verb < NR_VERBS && *petition->name);
	require_name(petition->name);
	require_name(petition->boot);
	require_name(petition->pool);
	require_name(petition->from);
	require_name(petition->to);
	REQUIRE(needs_size ? petition->size >= 1 << 20 && petition->size <= 1ULL << 60 :
			     !petition->size);
	REQUIRE(petition->freeze <= 60);
	REQUIRE(!*petition->to == (petition->verb != VERB_SNAPSHOT));
}

bool check_petition(const u8 *data, size_t size)
{
	struct rblk_wire_petition wire = {};
	char *text = as_text(data, size);
	struct petition petition, again;
	struct rblk_reason why = {};
	int err = petition_parse(text, &petition, &why);

	/* The kernel gives it to the monitor as one line among others. */
	memcpy(wire.text, text, min(strlen(text), sizeof(wire.text)));
	if (rblkt_petition_legal(&wire))
		REQUIRE(strlen(text) < sizeof(wire.text) && !strpbrk(text, "\n\r\033"));
	else
		REQUIRE(err);
	free(text);
	if (err) {
		require_reason(&why);
		return false;
	}
	require_petition(&petition);
	petition_format(&petition, (char *)wire.text);
	REQUIRE(!petition_parse((char *)wire.text, &again, &why));
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the parser zeroes the padding */
	REQUIRE(!memcmp(&petition, &again, sizeof(again)));
	return true;
}
