// SPDX-License-Identifier: GPL-2.0
/* A new option is one row of options[]. */
#include "attr.h"
#include "command.h"
#include "message.h"
#include "path.h"
#include "setting.h"
#include "state.h"
#include "system.h"

/* What NAME stands for. */
struct subject {
	const char *noun;
	struct json_object *(*read_all)(void);
	int (*write)(const char *name, const char *option, const char *text);
};

struct change;

/* Both this parse and the subject's write return an exit status. */
struct set_option {
	const char *name;
	const struct subject *subject;
	int (*parse)(struct change *change, const char *value);
	bool repeatable;
};

struct change {
	const struct set_option *option;
	struct json_object *export;	/* the one named NAME, or NULL; valid while parsing */
	char *text;			/* the value, as the kernel takes it */
};

static int parse_policy(struct change *change, const char *value)
{
	char *assignment = format("%s=%s", change->option->name, value);
	struct rblk_policy policy = {};
	struct rblk_reason why;
	int err;

	err = rblk_spec_parse_policy(assignment, &policy, &why);
	free(assignment);
	if (err)
		return misuse("%s", why.text);
	change->text = or_exit(strndup(value, trimmed_length(value)));
	return EXIT_SUCCESS;
}

static int parse_path(struct change *change, const char *value, struct rblk_path_spec *path)
{
	struct rblk_reason why;

	if (rblk_spec_parse_path(value, path, &why))
		return misuse("%s: %s", change->option->name, why.text);
	return EXIT_SUCCESS;
}

static int parse_new_path(struct change *change, const char *value)
{
	struct rblk_path_spec path;

	return parse_path(change, value, &path) ?: path_resolve_first(&path, &change->text);
}

/* attach may have settled on any of a name's addresses. */
static int parse_old_path(struct change *change, const char *value)
{
	struct rblk_path_spec path;

	return parse_path(change, value, &path) ?: path_resolve(&path, &change->text);
}

static int parse_allow(struct change *change, const char *value)
{
	return setting_add_allowed(change->export, change->option->name, value, &change->text);
}

/* It takes a word to remove the key, lest a script's unset variable do it. */
static int parse_key(struct change *change, const char *value)
{
	if (strcmp(value, "none"))
		return setting_add_key(change->export, value, &change->text);
	change->text = format("%s", "");
	return EXIT_SUCCESS;
}

static int parse_lease(struct change *change, const char *value)
{
	return setting_parse_lease(change->option->name, value, &change->text);
}

static const struct subject volume = { "volume", state_read_volumes, set_volume_option };
static const struct subject export = { "export", state_read_exports, set_export_option };

static const struct set_option options[] = {
	{ "no_path",		&volume, parse_policy },
	{ "cache_loss",		&volume, parse_policy },
	{ "add_path",		&volume, parse_new_path, .repeatable = true },
	{ "remove_path",	&volume, parse_old_path, .repeatable = true },
	{ "allow",		&export, parse_allow },
	{ "key",		&export, parse_key },
	{ "lease",		&export, parse_lease },
};

static const struct set_option *find_option(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (!strncmp(options[i].name, name, length) && !options[i].name[length])
			return &options[i];
	return NULL;
}

static void name_options(const struct subject *subject)
{
	char *names = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (options[i].subject == subject)
			append(&names, ", ", options[i].name);
	note("%s options: %s", subject->noun, names);
	free(names);
}

static int explain_unknown(const char *name, int length)
{
	note("'%.*s' is not an option that can be set", length, name);
	name_options(&volume);
	name_options(&export);
	return EXIT_MISUSE;
}

/* @seen has one flag for each row of options[]. */
static int parse_change(const char *word, bool *seen, struct change *change)
{
	size_t length = strcspn(word, "=");
	const struct set_option *option = find_option(word, length);

	if (!option)
		return explain_unknown(word, length);
	if (!word[length] || !word[length + 1])
		return misuse("option %s needs a value; see 'rblk set --help'", option->name);
	if (seen[option - options] && !option->repeatable)
		return misuse("option %s is given twice", option->name);
	seen[option - options] = true;
	change->option = option;
	return option->parse(change, word + length + 1);
}

static int parse_changes(const char *name, const struct values *words, struct change *changes)
{
	struct json_object *exports = state_read_exports();
	bool seen[ARRAY_SIZE(options)] = {};
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < words->count && !status; i++) {
		changes[i].export = state_find(exports, "name", name);
		status = parse_change(words->items[i], seen, &changes[i]);
	}
	json_object_put(exports);
	return status;
}

static int require_subjects(const char *name, const struct change *changes)
{
	int status = EXIT_SUCCESS;

	for (const struct change *change = changes; change->option && !status; change++) {
		const struct subject *subject = change->option->subject;
		struct json_object *all = subject->read_all();

		if (!state_find(all, "name", name))
			status = fail("no %s is named %s, and only %ss have %s", subject->noun,
				      name, subject->noun, change->option->name);
		json_object_put(all);
	}
	return status;
}

static int apply_changes(const char *name, const struct values *words,
			 const struct change *changes)
{
	for (size_t i = 0; changes[i].option; i++) {
		const struct set_option *option = changes[i].option;

		if (!option->subject->write(name, option->name, changes[i].text))
			continue;
		if (i)
			note("only the options before %s were set", words->items[i]);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}

static int run_set(const struct arguments *args)
{
	const char *name = args->operands[0];
	struct rblk_reason why;
	struct change *changes;
	int status;

	if (rblk_name_check(name, &why))
		return misuse("%s", why.text);

	/* An empty change ends the list. */
	changes = or_exit(calloc(args->rest.count + 1, sizeof(*changes)));
	status = parse_changes(name, &args->rest, changes) ?:
		 require_root("set") ?:
		 require_subjects(name, changes) ?:
		 apply_changes(name, &args->rest, changes);
	for (size_t i = 0; i < args->rest.count; i++)
		free(changes[i].text);
	free(changes);
	return status;
}

const struct command set_command = {
	.name = "set",
	.operands = { "NAME", "OPTION=VALUE..." },
	.summary = "change a live volume or export",
	.details = "Change the volume or the export NAME, during an outage too. Every option is\n"
		   "checked first, then they are set in order.\n\n"
		   "Of a volume:\n"
		   "  no_path=wait|SECONDS      how long I/O waits while no path is up\n"
		   "  cache_loss=fail|writethrough\n"
		   "                            fail if the target's crash may have lost writes,\n"
		   "                            or make each write durable so that it cannot\n"
		   "  add_path=PATH             add ADDR[:PORT][@SOURCE] (repeatable)\n"
		   "  remove_path=PATH          remove one, but not the last (repeatable)\n\n"
		   "Of an export:\n"
		   "  allow=GRANT[,GRANT...]    replace the grants, each RANGE[+key=FILE][+ro]\n"
		   "  key=FILE|none             the key of every grant that has none of its own\n"
		   "  lease=SECONDS             how long a silent host keeps others out\n\n"
		   "A host that loses its grant is disconnected at once. In place of FILE, give the\n"
		   "name that status shows for a key that the export already has.",
	.run = run_set,
};
