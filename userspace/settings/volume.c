// SPDX-License-Identifier: GPL-2.0
#include "host/key.h"
#include "host/path.h"
#include "settings/volume.h"
#include "util/format.h"
#include "util/message.h"

static bool ro_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->read_only && !shown->read_only;
}

static bool id_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return *spec->id && strcmp(spec->id, shown->id);
}

static bool key_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return strcmp(spec->key, shown->key);
}

static bool host_id_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return *shown->host_id && strcmp(spec->host_id, shown->host_id_name);
}

static bool checksum_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->checksum != shown->checksum;
}

static bool encrypt_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->encrypt != shown->encrypt;
}

static bool tos_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->tos != (shown->tos.is_set ? shown->tos.value : RBLK_DEFAULT_TOS);
}

static char *format_no_path(const struct rblk_spec *spec)
{
	return spec->policy.no_path ? format("%u", spec->policy.no_path) : format("wait");
}

static bool no_path_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->policy.no_path != shown->no_path;
}

static char *format_cache_loss(const struct rblk_spec *spec)
{
	return format("%s", rblk_cache_loss_names[spec->policy.cache_loss]);
}

static bool cache_loss_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	enum rblk_cache_loss wanted = spec->policy.cache_loss;

	/* Between an upgrade and the next reload, the module may have the old default. */
	if (wanted == RBLK_CACHE_LOSS_REPLAY && !shown->replay_mib.is_set)
		wanted = RBLK_CACHE_LOSS_FAIL;
	return strcmp(rblk_cache_loss_names[wanted], shown->cache_loss);
}

static char *format_replay_mib(const struct rblk_spec *spec)
{
	return format("%u", spec->policy.replay_mib);
}

static bool replay_mib_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return shown->replay_mib.is_set && spec->policy.replay_mib != shown->replay_mib.value;
}

static bool queues_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->queues && spec->queues < shown->queues;
}

static bool poll_queues_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->poll_queues < shown->poll_queues;
}

static bool depth_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->depth < shown->depth;
}

static bool inline_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return spec->inline_size < shown->inline_size;
}

static bool max_io_differs(const struct rblk_spec *spec, const struct volume_settings *shown)
{
	return shown->max_io.is_set && spec->max_io < shown->max_io.value;
}

const struct volume_setting volume_setting_table[] = {
	{
		.name = "ro",
		.field = { "read_only", FLAG_FIELD(struct volume_settings, read_only) },
		.differs = ro_differs,
		.is_limit = true,
		.help = "attach read-only",
	}, {
		.name = "as",
		.value_name = "NAME",
		.help = "local name (default: the export's)",
	}, {
		.name = "id",
		.field = { "id", TEXT_FIELD(struct volume_settings, id) },
		.differs = id_differs,
		.value_name = "ID",
		.help = "refuse an export whose disk has another id",
	}, {
		.name = "key",
		.field = { "key", OPTIONAL_TEXT_FIELD(struct volume_settings, key) },
		.change = CHANGE_KEY,
		.differs = key_differs,
		.value_name = "NAME",
		.help = "use the logon key " RBLK_KEY_PREFIX "NAME, in place of --key",
		.set_value_name = "FILE",
		.set_help = "reconnect with this key, once the target takes it",
	}, {
		.name = "host_id",
		.field = { "host_id", OPTIONAL_TEXT_FIELD(struct volume_settings, host_id),
			   .may_be_absent = true },
		.differs = host_id_differs,
		.value_name = "NAME",
		.help = "who this host is (default: from its hardware)",
	}, {
		.name = "host_id_name",
		.field = { "host_id_name",
			   OPTIONAL_TEXT_FIELD(struct volume_settings, host_id_name),
			   .may_be_absent = true },
	}, {
		.name = "checksum",
		.field = { "checksum", FLAG_FIELD(struct volume_settings, checksum) },
		.differs = checksum_differs,
		.help = "check every message and all data with CRC32C",
		.is_in_status = true,
	}, {
		.name = "encrypt",
		.field = { "encrypt", FLAG_FIELD(struct volume_settings, encrypt),
			   .may_be_absent = true },
		.differs = encrypt_differs,
		.help = "refuse an export that does not encrypt",
		.is_in_status = true,
	}, {
		.name = "tos",
		.field = { "tos", OPTIONAL_NUMBER_FIELD(struct volume_settings, tos) },
		.differs = tos_differs,
		.value_name = "N",
		.help = "type of service, which picks the traffic class",
		.is_in_status = true,
	}, {
		.name = "no_path",
		.field = { "no_path", LIMIT_FIELD(struct volume_settings, no_path) },
		.change = CHANGE_POLICY,
		.differs = no_path_differs,
		.format = format_no_path,
		.value_name = "wait|SECONDS",
		.help = "how long I/O waits for a path (default: wait)",
		.set_help = "how long I/O waits while no path is up",
	}, {
		.name = "cache_loss",
		.field = { "cache_loss", TEXT_FIELD(struct volume_settings, cache_loss) },
		.change = CHANGE_POLICY,
		.differs = cache_loss_differs,
		.format = format_cache_loss,
		.value_name = "replay|fail|writethrough",
		.help = "if the target's crash may lose writes: write them\n"
			"again (the default), fail, or make each durable",
		.set_help = "if the target's crash may lose writes: write them\n"
			    "again, fail, or make each durable",
	}, {
		.name = "replay_mib",
		.field = { "replay_mib", OPTIONAL_NUMBER_FIELD(struct volume_settings, replay_mib),
			   .may_be_absent = true },
		.change = CHANGE_POLICY,
		.differs = replay_mib_differs,
		.format = format_replay_mib,
		.value_name = "MIB",
		.help = "most memory for writes to replay (default "
			__stringify(RBLK_DEFAULT_REPLAY_MIB) ")",
		.set_help = "most memory for writes to replay",
	}, {
		.name = "connect_timeout",
		.value_name = "SECONDS",
		.help = "when to give up (default " __stringify(RBLK_DEFAULT_CONNECT_TIMEOUT) ")",
	}, {
		.name = "queues",
		.field = { "queues", NUMBER_FIELD(struct volume_settings, queues) },
		.differs = queues_differs,
		.is_limit = true,
		.value_name = "N",
		.help = "I/O queues (default: one for each CPU, at most 16)",
	}, {
		.name = "poll_queues",
		.field = { "poll_queues", NUMBER_FIELD(struct volume_settings, poll_queues) },
		.differs = poll_queues_differs,
		.is_limit = true,
		.value_name = "N",
		.help = "more queues, for io_uring's polled I/O (default 0)",
	}, {
		.name = "depth",
		.field = { "depth", NUMBER_FIELD(struct volume_settings, depth) },
		.differs = depth_differs,
		.is_limit = true,
		.value_name = "N",
		.help = "requests in flight on each queue (default "
			__stringify(RBLK_DEFAULT_DEPTH) ")",
	}, {
		.name = "inline",
		.field = { "inline", NUMBER_FIELD(struct volume_settings, inline_size) },
		.differs = inline_differs,
		.is_limit = true,
		.value_name = "BYTES",
		.help = "largest I/O sent in a message (default "
			__stringify(RBLK_DEFAULT_INLINE) ")",
	}, {
		.name = "max_io",
		.field = { "max_io", OPTIONAL_NUMBER_FIELD(struct volume_settings, max_io),
			   .may_be_absent = true },
		.differs = max_io_differs,
		.is_limit = true,
		.value_name = "BYTES",
		.help = "largest request (default: what all paths take)",
	}, {
		.name = "add_path",
		.change = CHANGE_ADD_PATH,
		.value_name = "PATH",
		.set_help = "add ADDR[:PORT][@SOURCE] (repeatable)",
	}, {
		.name = "remove_path",
		.change = CHANGE_REMOVE_PATH,
		.value_name = "PATH",
		.set_help = "remove one, but not the last (repeatable)",
	},
	{}
};

const struct volume_setting *volume_setting_find_live(const char *word)
{
	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->change && rblk_spec_names_option(word, setting->name))
			return setting;
	return NULL;
}

static int parse_policy(const char *name, const char *given, char **text)
{
	char *assignment = format("%s=%s", name, given);
	struct rblk_policy policy = {};
	struct rblk_reason why;
	int err;

	err = rblk_spec_parse_policy(assignment, &policy, &why);
	free(assignment);
	if (err)
		return misuse("%s", why.text);
	*text = or_exit(strndup(given, trimmed_length(given)));
	return EXIT_SUCCESS;
}

static int parse_key(const char *given, char **text)
{
	char name[RBLK_NAME_SIZE];
	int status;

	if (key_is_none(given))
		return fail("a volume cannot give up its key; detach it, and attach it again");
	status = key_load(given, name);
	if (status)
		return status;
	key_keep_first(name);
	*text = format("%s", name);
	return EXIT_SUCCESS;
}

int volume_setting_parse(const struct volume_setting *setting, const char *given, char **choices)
{
	struct rblk_path_spec path;
	struct rblk_reason why;

	if (setting->change == CHANGE_POLICY)
		return parse_policy(setting->name, given, choices);
	if (setting->change == CHANGE_KEY)
		return parse_key(given, choices);
	if (rblk_spec_parse_path(given, &path, &why))
		return misuse("%s: %s", setting->name, why.text);
	/* attach may have settled on any of a name's addresses. */
	if (setting->change == CHANGE_REMOVE_PATH)
		return path_resolve(&path, choices);
	return path_resolve_first(&path, choices);
}

void volume_settings_free(struct volume_settings *settings)
{
	for (const struct volume_setting *setting = volume_setting_table; setting->name; setting++)
		if (setting->field.name)
			field_free(&setting->field, settings);
}
