// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include <common/spec.h>

#include "util/format.h"
#include "util/slip.h"

#define MAX_WORD	RBLK_NAME_SIZE

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped with the next. */
static unsigned int edit_distance(const char *a, const char *b)
{
	unsigned char cost[MAX_WORD + 1][MAX_WORD + 1] = {};
	size_t length_a = strnlen(a, MAX_WORD), length_b = strnlen(b, MAX_WORD);

	for (size_t i = 0; i <= length_a; i++) {
		for (size_t j = 0; j <= length_b; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			cost[i][j] = min(min(cost[i - 1][j], cost[i][j - 1]) + 1,
					 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = min(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[length_a][length_b];
}

void slip_consider(struct guess *guess, const char *candidate)
{
	unsigned int distance = edit_distance(guess->typed, candidate);
	size_t length = strlen(guess->typed);
	bool is_near = distance <= (length + 1) / 3 ||
		       (length > 2 && skip_prefix(candidate, guess->typed));

	if (is_near && (!guess->best || distance < guess->distance)) {
		guess->best = candidate;
		guess->distance = distance;
		guess->is_tied = false;
	} else if (is_near && distance == guess->distance && strcmp(candidate, guess->best)) {
		guess->is_tied = true;
	}
}

/* Cuts @text at the start of the export's name, and returns that, or NULL. */
static char *split_at_name(char *text)
{
	char *name = strchr(text, '/');

	if (!name) {
		/* As for scp, unless that is a port or the end of an IPv6 address. */
		name = strrchr(text, ':');
		if (!name || !isalpha((unsigned char)name[1]) || strchr(name, ']'))
			return NULL;
	}
	*name++ = '\0';
	return name + strspn(name, "/");
}

static char *mend_paths(char *text)
{
	char *paths = NULL;

	while (text) {
		char *path = trim(strsep(&text, ",+"));
		size_t length = strlen(path);

		if (length && path[length - 1] == ':')
			path[length - 1] = '\0';
		append(&paths, "+", path);
	}
	return paths;
}

static const char *mend_option(const char *option)
{
	if (!strcmp(option, "readonly") || !strcmp(option, "read-only") ||
	    !strcmp(option, "read_only"))
		return "ro";
	return strcmp(option, "rw") && strcmp(option, "defaults") ? option : "";
}

/* A port or a source after the name goes back to the path. */
static void add_name_and_options(char **spec, char *rest)
{
	char *name = trim(strsep(&rest, ","));
	char *stray = name + strcspn(name, ":@/");

	if (strcmp(stray, "/"))
		append(spec, "", stray);
	*stray = '\0';
	append(spec, "/", name);
	while (rest) {
		const char *option = mend_option(trim(strsep(&rest, ",")));

		if (*option)
			append(spec, ",", option);
	}
}

static bool is_sound(const char *text)
{
	struct rblk_reason why;
	struct rblk_spec spec;

	return !rblk_spec_parse(text, &spec, &why) && strcspn(text, ",") > strcspn(text, "/");
}

char *slip_mend_spec(const char *typed)
{
	const char *scheme = strstr(typed, "://");
	char *copy = format("%s", scheme ? scheme + strlen("://") : typed);
	char *name = is_sound(typed) ? NULL : split_at_name(copy);
	char *spec = NULL;

	if (name) {
		spec = mend_paths(copy);
		add_name_and_options(&spec, name);
	}
	if (spec && !is_sound(spec)) {
		free(spec);
		spec = NULL;
	}
	free(copy);
	return spec;
}
