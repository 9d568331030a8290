// SPDX-License-Identifier: GPL-2.0
/* Nodes and targets are upgraded apart: add words, but never change what one means. */
#include <stddef.h>

#include <common/text.h>

#include "pool/petition.h"
#include "util/size.h"

#define FOR(verb)	(1U << VERB_##verb)
#define MEMBER(name)	offsetof(struct petition, name)

enum word_type { WORD_NAME, WORD_NUMBER, WORD_FLAG };

static const char *const verbs[NR_VERBS] = {
	[VERB_CREATE] = "create",
	[VERB_SNAPSHOT] = "snapshot",
	[VERB_RESIZE] = "resize",
	[VERB_DESTROY] = "destroy",
};

static const struct word {
	const char *name;
	enum word_type type;
	size_t offset;
	unsigned int verbs;
} words[] = {
	{ "name", WORD_NAME, MEMBER(name), ~0U },
	{ "boot", WORD_NAME, MEMBER(boot), ~0U },
	{ "pool", WORD_NAME, MEMBER(pool), FOR(CREATE) },
	{ "from", WORD_NAME, MEMBER(from), FOR(CREATE) },
	{ "to", WORD_NAME, MEMBER(to), FOR(SNAPSHOT) },
	{ "size", WORD_NUMBER, MEMBER(size), FOR(CREATE) | FOR(RESIZE) },
	{ "freeze", WORD_NUMBER, MEMBER(freeze), FOR(SNAPSHOT) },
	{ "temporary", WORD_FLAG, MEMBER(temporary), FOR(CREATE) },
	{ "if-exists", WORD_FLAG, MEMBER(if_exists), FOR(DESTROY) },
	{ "unattached", WORD_FLAG, MEMBER(unattached), FOR(CREATE) | FOR(DESTROY) },
};

static int check_size(unsigned long long size, struct rblk_reason *why)
{
	if (size < MIN_SIZE || size > MAX_SIZE)
		return rblk_explain(why, -EINVAL, "the size must be from 1M to 1024P");
	return 0;
}

static int check_create(const struct petition *petition, struct rblk_reason *why)
{
	if (*petition->from ? *petition->pool || petition->size : !*petition->pool)
		return rblk_explain(why, -EINVAL,
				    "a volume needs either a pool and a size, or a snapshot");
	return *petition->from ? 0 : check_size(petition->size, why);
}

static int check_snapshot(const struct petition *petition, struct rblk_reason *why)
{
	if (!*petition->to || !strcmp(petition->to, petition->name))
		return rblk_explain(why, -EINVAL, "a snapshot needs a name of its own");
	if (petition->freeze > MAX_FREEZE_SECONDS)
		return rblk_explain(why, -EINVAL, "a freeze lasts at most %d seconds",
				    MAX_FREEZE_SECONDS);
	return 0;
}

int petition_check(const struct petition *petition, struct rblk_reason *why)
{
	if (!*petition->name)
		return rblk_explain(why, -EINVAL, "the volume's name is missing");
	if (petition->verb == VERB_CREATE)
		return check_create(petition, why);
	if (petition->verb == VERB_SNAPSHOT)
		return check_snapshot(petition, why);
	return petition->verb == VERB_RESIZE ? check_size(petition->size, why) : 0;
}

static int parse_value(const struct word *word, const char *value, void *member,
		       struct rblk_reason *why)
{
	bool is_flag = word->type == WORD_FLAG;

	if (is_flag != !value)
		return rblk_explain(why, -EINVAL, "%s takes %s value", word->name,
				    value ? "no" : "a");
	if (!value) {
		*(bool *)member = true;
	} else if (word->type == WORD_NAME) {
		if (rblk_name_check(value, why))
			return -EINVAL;
		memcpy(member, value, strlen(value) + 1);
	} else {
		if (!*value || value[strspn(value, "0123456789")])
			return rblk_explain(why, -EINVAL, "%s must be a number", word->name);
		/* One that overflows comes out too large for any word. */
		*(unsigned long long *)member = strtoull(value, NULL, 10);
	}
	return 0;
}

/* @seen has a bit for each row of words[]. */
static int parse_word(char *text, struct petition *petition, unsigned int *seen,
		      struct rblk_reason *why)
{
	const char *name = strsep(&text, "=");

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (strcmp(name, words[i].name) || !(words[i].verbs & 1U << petition->verb))
			continue;
		if (*seen & 1U << i)
			return rblk_explain(why, -EINVAL, "%s is given twice", name);
		*seen |= 1U << i;
		return parse_value(&words[i], text, (char *)petition + words[i].offset, why);
	}
	return rblk_explain(why, -EINVAL, "this target's %s knows no '%.32s'",
			    verbs[petition->verb], name);
}

int petition_parse(const char *text, struct petition *petition, struct rblk_reason *why)
{
	char copy[RBLK_PETITION_SIZE], *rest = copy;
	unsigned int seen = 0;
	const char *verb;
	int err = 0;

	memset(petition, 0, sizeof(*petition));
	if (snprintf(copy, sizeof(copy), "%s", text) >= RBLK_PETITION_SIZE)
		return rblk_explain(why, -EINVAL, "the request is too long");
	verb = strsep(&rest, " ");
	while (strcmp(verb, verbs[petition->verb]))
		if (++petition->verb == NR_VERBS)
			return rblk_explain(why, -EINVAL, "this target cannot '%.32s'", verb);

	while (rest && !err)
		err = parse_word(strsep(&rest, " "), petition, &seen, why);
	return err ?: petition_check(petition, why);
}

void petition_format(const struct petition *petition, char text[RBLK_PETITION_SIZE])
{
	char *end = stpcpy(text, verbs[petition->verb]);

	for (const struct word *word = words; word < words + ARRAY_SIZE(words); word++) {
		const void *member = (const char *)petition + word->offset;
		size_t room = text + RBLK_PETITION_SIZE - end;

		if (word->type == WORD_NAME && *(const char *)member)
			snprintf(end, room, " %s=%s", word->name, (const char *)member);
		else if (word->type == WORD_NUMBER && *(const unsigned long long *)member)
			snprintf(end, room, " %s=%llu", word->name,
				 *(const unsigned long long *)member);
		else if (word->type == WORD_FLAG && *(const bool *)member)
			snprintf(end, room, " %s", word->name);
		end += strlen(end);
	}
}
