// SPDX-License-Identifier: GPL-2.0
#include "config/setting.h"
#include "host/address.h"
#include "host/key.h"
#include "kernel/state.h"
#include "util/message.h"

#define MAX_ALLOWED	32
#define KEY_OPTION	"+key="
#define RO_OPTION	"+ro"

static int count_words(const char *words)
{
	int count = 1;

	for (; *words; words++)
		count += *words == ' ';
	return count;
}

static bool has_key(struct json_object *export, const char *name)
{
	struct json_object *grants = json_object_object_get(export, "allow");
	size_t length = strlen(name);

	for (size_t i = 0; grants && i < json_object_array_length(grants); i++) {
		const char *key = strstr(state_item(grants, i), KEY_OPTION);

		if (!key)
			continue;
		key += strlen(KEY_OPTION);
		if (strcspn(key, "+") == length && !strncmp(key, name, length))
			return true;
	}
	return length && !strcmp(state_text(export, "key"), name);
}

int setting_add_key(struct json_object *export, const char *given, char **text)
{
	char name[RBLK_NAME_SIZE];
	int status;

	if (has_key(export, given)) {
		append(text, "", given);
		return EXIT_SUCCESS;
	}
	status = key_load(given, name);
	if (!status)
		append(text, "", name);
	return status;
}

/* Only the ends of @options are searched, since a file's name may hold a '+'. */
static bool cut_read_only(char **options)
{
	size_t length = strlen(*options), size = strlen(RO_OPTION);

	if (!strncmp(*options, RO_OPTION "+", size + 1))
		*options += size;
	else if (length >= size && !strcmp(*options + length - size, RO_OPTION))
		(*options)[length - size] = '\0';
	else
		return false;
	return true;
}

const char *setting_find_key_file(const char *grant, size_t *length)
{
	const char *file = strcasestr(grant, KEY_OPTION);
	size_t size = strlen(RO_OPTION);

	if (!file)
		return NULL;
	file += strlen(KEY_OPTION);
	*length = strlen(file);
	if (*length >= size && !strcasecmp(file + *length - size, RO_OPTION))
		*length -= size;
	return file;
}

static int add_options(struct json_object *export, const char *label, char *options, char **text)
{
	bool read_only = cut_read_only(&options);
	size_t size = strlen(KEY_OPTION);
	int status = EXIT_SUCCESS;

	if (*options) {
		if (strncmp(options, KEY_OPTION, size) || !options[size])
			return misuse("%s: only +key=FILE and +ro may follow a range, not '%.*s'",
				      label, (int)strcspn(options, "="), options);
		append(text, "", KEY_OPTION);
		status = setting_add_key(export, options + size, text);
	}
	if (read_only)
		append(text, "", RO_OPTION);
	return status;
}

static int add_range(const char *label, const char *range, char **text)
{
	if (strcmp(range, "any") && !address_is_range(range))
		return misuse("%s takes 'any', an IP address or ADDR/PREFIX, not '%s'",
			      label, range);
	append_word(text, range);
	if (count_words(*text) > MAX_ALLOWED)
		return misuse("%s takes at most %d items", label, MAX_ALLOWED);
	return EXIT_SUCCESS;
}

static int add_grant(struct json_object *export, const char *label, char *grant, char **text)
{
	size_t length = strcspn(grant, "+");
	char *range = or_exit(strndup(grant, length));
	int status;

	status = add_range(label, range, text) ?: add_options(export, label, grant + length, text);
	free(range);
	return status;
}

static int refuse_slip(const char *label, const char *grant)
{
	char *range = or_exit(strndup(grant, strcspn(grant, "+")));
	int status = EXIT_SUCCESS;

	if (address_is_range(range) && address_range_is_suspect(range))
		status = misuse("%s: %s has bits beyond its prefix, and would admit %s", label,
				range, "far more than one site; is a digit of the prefix missing?");
	else if (!strcmp(range, "0.0.0.0") || !strcmp(range, "::"))
		status = misuse("%s: no host has the address %s; 'any' admits all", label, range);
	free(range);
	return status;
}

int setting_add_allowed(struct json_object *export, const char *label, const char *given,
			char **text)
{
	char *copy = format("%s", given);
	int status = EXIT_SUCCESS;

	for (char *rest = copy; rest && !status;) {
		char *grant = trim(strsep(&rest, ","));

		status = refuse_slip(label, grant) ?: add_grant(export, label, grant, text);
	}
	free(copy);
	return status;
}

int setting_add_stored_grant(const char *given, char **text)
{
	char *grant = format("%s", given);
	int status = add_grant(NULL, "allow", grant, text);

	free(grant);
	return status;
}

int setting_parse_lease(const char *label, const char *given, char **text)
{
	const char *digits = strcasecmp(given, "none") ? given : __stringify(RBLK_NO_LEASE);
	unsigned int seconds;

	if (digits[strspn(digits, "0123456789")] || kstrtouint(digits, 10, &seconds) ||
	    (seconds != RBLK_NO_LEASE && seconds < RBLK_MIN_LEASE) || seconds > RBLK_MAX_LEASE)
		return misuse("%s must be from %d to %d seconds, or 'none', not '%s'",
			      label, RBLK_MIN_LEASE, RBLK_MAX_LEASE, given);
	*text = format("%u", seconds);
	return EXIT_SUCCESS;
}
