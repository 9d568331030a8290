// SPDX-License-Identifier: GPL-2.0
/* The SPEC parser. A new option is one row of options[]. */
#include <common/spec.h>

#define WHITE_SPACE	" \t\n\v\f\r"

/* Room for the longest field: a host in brackets with its port and a source. */
#define FIELD_SIZE	(RBLK_HOST_SIZE + 80)

/* The part of a SPEC that has yet to be read. */
struct cursor {
	const char *next;
	const char *end;
};

struct spec_option {
	const char *name;
	const char *value_name;		/* NULL if it takes no value */
	int (*parse)(const struct spec_option *option, const char *value,
		     void *member, struct rblk_reason *why);
	size_t offset;			/* of its member in struct rblk_spec */
	unsigned int min, max, step;	/* for parse_number() */
};

const char * const rblk_cache_loss_names[RBLK_NR_CACHE_LOSSES] = {
	[RBLK_CACHE_LOSS_REPLAY]	= "replay",
	[RBLK_CACHE_LOSS_FAIL]		= "fail",
	[RBLK_CACHE_LOSS_WRITETHROUGH]	= "writethrough",
};

static int parse_flag(const struct spec_option *option, const char *value,
		      void *member, struct rblk_reason *why)
{
	*(bool *)member = true;
	return 0;
}

static int parse_name(const struct spec_option *option, const char *value,
		      void *member, struct rblk_reason *why)
{
	int err = rblk_name_check(value, why);

	if (!err)
		memcpy(member, value, strlen(value) + 1);
	return err;
}

static int parse_id(const struct spec_option *option, const char *value,
		    void *member, struct rblk_reason *why)
{
	int err = rblk_id_check(value, why);

	if (!err)
		memcpy(member, value, strlen(value) + 1);
	return err;
}

static int parse_number(const struct spec_option *option, const char *value,
			void *member, struct rblk_reason *why)
{
	unsigned int number;

	if (value[strspn(value, "0123456789")] ||
	    kstrtouint(value, 10, &number) ||
	    number < option->min || number > option->max)
		return rblk_explain(why, -EINVAL,
				    "%s must be a number from %u to %u, not '%.32s'",
				    option->name, option->min, option->max, value);
	if (number % option->step)
		return rblk_explain(why, -EINVAL,
				    "%s must be a multiple of %u, not %u",
				    option->name, option->step, number);
	*(unsigned int *)member = number;
	return 0;
}

static int parse_no_path(const struct spec_option *option, const char *value,
			 void *member, struct rblk_reason *why)
{
	if (!strcmp(value, "wait"))
		*(unsigned int *)member = RBLK_NO_PATH_WAIT;
	else if (parse_number(option, value, member, why))
		return rblk_explain(why, -EINVAL,
				    "no_path must be 'wait' or from %u to %u seconds, not '%.32s'",
				    option->min, option->max, value);
	return 0;
}

static int parse_cache_loss(const struct spec_option *option, const char *value,
			    void *member, struct rblk_reason *why)
{
	enum rblk_cache_loss each;

	for (each = 0; each < RBLK_NR_CACHE_LOSSES; each++) {
		if (!strcmp(value, rblk_cache_loss_names[each])) {
			*(enum rblk_cache_loss *)member = each;
			return 0;
		}
	}
	return rblk_explain(why, -EINVAL,
			    "cache_loss must be 'replay', 'fail' or 'writethrough', not '%.32s'",
			    value);
}

static const struct spec_option options[] = {
	{ "ro", NULL, parse_flag, offsetof(struct rblk_spec, read_only) },
	{ "as", "NAME", parse_name, offsetof(struct rblk_spec, name) },
	{ "connect_timeout", "SECONDS", parse_number,
	  offsetof(struct rblk_spec, connect_timeout), 1, RBLK_SPEC_MAX_TIMEOUT, 1 },
	{ "queues", "N", parse_number,
	  offsetof(struct rblk_spec, queues), 1, RBLK_SPEC_MAX_QUEUES, 1 },
	{ "poll_queues", "N", parse_number,
	  offsetof(struct rblk_spec, poll_queues), 0, RBLK_SPEC_MAX_QUEUES - 1, 1 },
	{ "depth", "N", parse_number,
	  offsetof(struct rblk_spec, depth), 1, RBLK_SPEC_MAX_DEPTH, 1 },
	{ "inline", "BYTES", parse_number,
	  offsetof(struct rblk_spec, inline_size), 0, RBLK_SPEC_MAX_INLINE, 512 },
	{ "max_io", "BYTES", parse_number,
	  offsetof(struct rblk_spec, max_io), RBLK_SPEC_MIN_MAX_IO, RBLK_SPEC_MAX_MAX_IO, 4096 },
	{ "id", "ID", parse_id, offsetof(struct rblk_spec, id) },
	{ "key", "NAME", parse_name, offsetof(struct rblk_spec, key) },
	{ "host_id", "NAME", parse_name, offsetof(struct rblk_spec, host_id) },
	{ "checksum", NULL, parse_flag, offsetof(struct rblk_spec, checksum) },
	{ "encrypt", NULL, parse_flag, offsetof(struct rblk_spec, encrypt) },
	{ "tos", "N", parse_number, offsetof(struct rblk_spec, tos), 0, RBLK_MAX_TOS, 1 },
	/* The policy comes last, as it does in struct rblk_spec. */
	{ "no_path", "wait|SECONDS", parse_no_path,
	  offsetof(struct rblk_spec, policy.no_path), 1, RBLK_SPEC_MAX_NO_PATH, 1 },
	{ "cache_loss", "replay|fail|writethrough", parse_cache_loss,
	  offsetof(struct rblk_spec, policy.cache_loss) },
	{ "replay_mib", "MIB", parse_number, offsetof(struct rblk_spec, policy.replay_mib),
	  RBLK_SPEC_MIN_REPLAY_MIB, RBLK_SPEC_MAX_REPLAY_MIB, 1 },
};

static struct cursor trim(const char *text)
{
	struct cursor cursor;

	cursor.next = text + strspn(text, WHITE_SPACE);
	cursor.end = cursor.next + strlen(cursor.next);
	while (cursor.end > cursor.next && strchr(WHITE_SPACE, cursor.end[-1]))
		cursor.end--;
	return cursor;
}

/* Copies the text before @separator to @field, and stops on the separator. */
static int take_field(struct cursor *cursor, char separator, char *field,
		      struct rblk_reason *why)
{
	const char *stop = memchr(cursor->next, separator, cursor->end - cursor->next);
	size_t length = (stop ?: cursor->end) - cursor->next;

	if (length >= FIELD_SIZE) {
		rblk_explain(why, -EINVAL, "'%.16s...' is too long", cursor->next);
		return -EINVAL;
	}
	memcpy(field, cursor->next, length);
	field[length] = '\0';
	cursor->next += length;
	return 0;
}

static bool skip_separator(struct cursor *cursor)
{
	if (cursor->next == cursor->end)
		return false;
	cursor->next++;
	return true;
}

static int parse_source(const char *text, struct rblk_endpoint *source,
			struct rblk_reason *why)
{
	const char *bracket = strchr(text, ']');

	if (bracket ? bracket[1] : *text != '[' && strchr(text, ':'))
		return rblk_explain(why, -EINVAL,
				    "a source is an address with no port, and IPv6 goes in brackets; '%.64s' is not",
				    text);
	return rblk_endpoint_parse(text, source, why);
}

static int parse_path(struct cursor *cursor, struct rblk_path_spec *path,
		      struct rblk_reason *why)
{
	char field[FIELD_SIZE];
	char *source;
	int err;

	memset(path, 0, sizeof(*path));
	err = take_field(cursor, '+', field, why);
	if (err)
		return err;
	source = strchr(field, '@');
	if (source)
		*source++ = '\0';
	err = rblk_endpoint_parse(field, &path->target, why);
	return err || !source ? err : parse_source(source, &path->source, why);
}

int rblk_spec_parse_path(const char *text, struct rblk_path_spec *path,
			 struct rblk_reason *why)
{
	struct cursor cursor = trim(text);
	int err = parse_path(&cursor, path, why);

	if (!err && skip_separator(&cursor))
		return rblk_explain(why, -EINVAL, "give one path at a time, without '+'");
	return err;
}

static int parse_paths(struct cursor *cursor, struct rblk_spec *spec,
		       struct rblk_reason *why)
{
	struct cursor paths = { cursor->next, strchr(cursor->next, '/') };
	int err;

	if (!paths.end)
		return rblk_explain(why, -EINVAL,
				    "expected ADDR[:PORT]/NAME[,OPTION...], not '%.64s'",
				    cursor->next);
	cursor->next = paths.end + 1;
	do {
		if (spec->nr_paths == RBLK_MAX_PATHS)
			return rblk_explain(why, -EINVAL,
					    "a volume can have at most %d paths",
					    RBLK_MAX_PATHS);
		err = parse_path(&paths, &spec->paths[spec->nr_paths++], why);
	} while (!err && skip_separator(&paths));
	return err;
}

static int parse_export(struct cursor *cursor, struct rblk_spec *spec,
			struct rblk_reason *why)
{
	char field[FIELD_SIZE];
	int err;

	err = take_field(cursor, ',', field, why);
	if (!err)
		err = parse_name(NULL, field, spec->export, why);
	if (!err)
		memcpy(spec->name, spec->export, sizeof(spec->name));
	return err;
}

/* Flags have dashes, so people type them here too. */
bool rblk_spec_names_option(const char *given, const char *known)
{
	while (*known && *known == (*given == '-' ? '_' : *given)) {
		known++;
		given++;
	}
	return !*known && (!*given || *given == '=');
}

static const struct spec_option *find_option(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(options); i++)
		if (rblk_spec_names_option(name, options[i].name))
			return &options[i];
	return NULL;
}

static void explain_unknown(const char *name, struct rblk_reason *why)
{
	char known[RBLK_REASON_SIZE] = "";
	size_t i;

	if (!*name) {
		rblk_explain(why, -EINVAL, "an option is missing after ','");
		return;
	}
	for (i = 0; i < ARRAY_SIZE(options); i++) {
		size_t used = strlen(known);

		snprintf(known + used, sizeof(known) - used, "%s%s",
			 i ? ", " : "", options[i].name);
	}
	rblk_explain(why, -EINVAL, "unknown option '%.32s'; the options are %s",
		     name, known);
}

/* Cuts @field at its '=', and leaves in *@value what follows. */
static int split_option(char *field, const struct spec_option **option,
			const char **value, struct rblk_reason *why)
{
	char *equals = strchr(field, '=');

	if (equals)
		*equals = '\0';
	*value = equals ? equals + 1 : "";
	*option = find_option(field);
	if (!*option) {
		explain_unknown(field, why);
		return -EINVAL;
	}

	if (!(*option)->value_name && equals)
		return rblk_explain(why, -EINVAL, "option %s takes no value", field);
	if ((*option)->value_name && !**value)
		return rblk_explain(why, -EINVAL, "option %s needs a value, as in %s=%s",
				    field, field, (*option)->value_name);
	return 0;
}

/* @seen has one flag for each row of options[]. */
static int parse_option(struct cursor *cursor, struct rblk_spec *spec,
			bool *seen, struct rblk_reason *why)
{
	const struct spec_option *option;
	char field[FIELD_SIZE];
	const char *value;

	if (take_field(cursor, ',', field, why) ||
	    split_option(field, &option, &value, why))
		return -EINVAL;
	if (seen[option - options])
		return rblk_explain(why, -EINVAL, "option %s is given twice", field);
	seen[option - options] = true;
	return option->parse(option, value, (char *)spec + option->offset, why);
}

int rblk_spec_parse_policy(const char *text, struct rblk_policy *policy,
			   struct rblk_reason *why)
{
	const size_t start = offsetof(struct rblk_spec, policy);
	struct cursor cursor = trim(text);
	const struct spec_option *option;
	char field[FIELD_SIZE];
	const char *value;

	if (take_field(&cursor, '\0', field, why) ||
	    split_option(field, &option, &value, why))
		return -EINVAL;
	if (option->offset < start)
		return rblk_explain(why, -EINVAL,
				    "%s is fixed while the volume is attached", field);
	return option->parse(option, value, (char *)policy + option->offset - start, why);
}

static int parse_options(struct cursor *cursor, struct rblk_spec *spec,
			 struct rblk_reason *why)
{
	bool seen[ARRAY_SIZE(options)] = {};
	int err = 0;

	while (!err && skip_separator(cursor))
		err = parse_option(cursor, spec, seen, why);
	return err;
}

static int begin(const struct cursor *cursor, struct rblk_spec *spec,
		 struct rblk_reason *why)
{
	memset(spec, 0, sizeof(*spec));
	spec->connect_timeout = RBLK_DEFAULT_CONNECT_TIMEOUT;
	spec->depth = RBLK_DEFAULT_DEPTH;
	spec->inline_size = RBLK_DEFAULT_INLINE;
	spec->max_io = RBLK_SPEC_MAX_MAX_IO;
	spec->tos = RBLK_DEFAULT_TOS;
	spec->policy.replay_mib = RBLK_DEFAULT_REPLAY_MIB;

	if (cursor->end - cursor->next > RBLK_SPEC_MAX)
		return rblk_explain(why, -EINVAL, "the SPEC is longer than %d characters",
				    RBLK_SPEC_MAX);
	return 0;
}

/* Even on failure, spec->name is a legal name or else empty. */
int rblk_spec_parse(const char *text, struct rblk_spec *spec,
		    struct rblk_reason *why)
{
	struct cursor cursor = trim(text);

	return begin(&cursor, spec, why) ?: parse_paths(&cursor, spec, why) ?:
	       parse_export(&cursor, spec, why) ?: parse_options(&cursor, spec, why);
}

int rblk_spec_parse_target(const char *text, struct rblk_spec *spec,
			   struct rblk_reason *why)
{
	struct cursor cursor = trim(text);
	char field[FIELD_SIZE];

	return begin(&cursor, spec, why) ?: take_field(&cursor, ',', field, why) ?:
	       rblk_spec_parse_path(field, &spec->paths[spec->nr_paths++], why) ?:
	       parse_options(&cursor, spec, why);
}
