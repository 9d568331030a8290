// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include <common/acl.h>

#include "host/address.h"
#include "host/key.h"
#include "settings/access.h"
#include "util/format.h"
#include "util/list.h"
#include "util/message.h"

#define KEY_OPTION	"+key="
#define RO_OPTION	"+ro"
#define NOBODY		"0.0.0.0"
#define RANGE_FORMS	"takes 'any', a host name, an IP address or ADDR/PREFIX"

/* @text is in the kernel's spelling. */
static bool parse_grant(const char *text, struct rblk_grant *grant)
{
	char *copy = format("%s", text);
	struct rblk_reason why;
	int err = rblk_grant_parse(grant, copy, &why);

	free(copy);
	return !err;
}

static bool names_key(const char *text, const char *name)
{
	struct rblk_grant grant;

	return parse_grant(text, &grant) && !strcmp(grant.key, name);
}

static bool has_key(const struct setting_input *input, const char *name)
{
	return *name && (!strcmp(input->running_key ?: "", name) ||
			 words_have(input->running_allow ?: "", name, names_key));
}

/* @given is a file, or the name of a key that the export has. */
static int add_key(const struct setting_input *input, const char *given, char **text)
{
	char name[RBLK_NAME_SIZE];
	int status;

	if (has_key(input, given)) {
		append(text, "", given);
		return EXIT_SUCCESS;
	}
	status = key_load(given, name);
	if (!status)
		append(text, "", name);
	return status;
}

/* The first message quotes nothing, in case the key itself was put there. */
static int check_key_file(const char *file, size_t length)
{
	char *path = or_exit(strndup(file, length));
	int status = EXIT_SUCCESS;
	struct stat info;

	if (*path != '/')
		status = fail("a key is given by the absolute path of its file");
	else if (!stat(path, &info) && !S_ISREG(info.st_mode))
		status = fail("the key file %s is not a regular file", path);
	free(path);
	return status;
}

static bool must_skip_key(const struct setting_input *input, const char *file, size_t length)
{
	char *path = or_exit(strndup(file, length));
	bool skip = input->gaps->are_allowed && access(path, R_OK) && errno == EACCES;

	free(path);
	return skip;
}

static int add_stored_key(const struct setting_input *input, const char *file, char **text)
{
	if (check_key_file(file, strlen(file)))
		return EXIT_FAILURE;
	input->gaps->own = must_skip_key(input, file, strlen(file));
	return input->gaps->own ? EXIT_SUCCESS : add_key(input, file, text);
}

/* It takes a word to remove the key, lest a script's unset variable do it. */
int access_parse_key(const struct setting_input *input, const char *given, char **text)
{
	if (key_is_none(given))
		return EXIT_SUCCESS;
	return input->is_stored ? add_stored_key(input, given, text) : add_key(input, given, text);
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

const char *access_find_key_file(const char *grant, size_t *length)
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

bool access_grants_have_keys(const char *grants)
{
	char *copy = format("%s", grants);
	bool all = true;

	for (char *rest = copy; rest && all;)
		all = strstr(strsep(&rest, ","), KEY_OPTION);
	free(copy);
	return all;
}

static int add_options(const struct setting_input *input, char *options, char **text)
{
	bool read_only = cut_read_only(&options);
	size_t size = strlen(KEY_OPTION);
	int status = EXIT_SUCCESS;

	if (*options) {
		if (strncmp(options, KEY_OPTION, size) || !options[size])
			return misuse("%s: only +key=FILE and +ro may follow a range, not '%.*s'",
				      input->label, (int)strcspn(options, "="), options);
		append(text, "", KEY_OPTION);
		status = add_key(input, options + size, text);
	}
	if (read_only)
		append(text, "", RO_OPTION);
	return status;
}

static bool parse_numeric_range(const char *text, struct rblk_range *range)
{
	return rblk_range_parse(range, text) && range->family != AF_UNSPEC;
}

static int add_range(const char *label, const char *range, const char *options, char **text)
{
	append_word(text, range);
	append(text, "", options);
	if (words_count(*text) > RBLK_MAX_GRANTS)
		return misuse("%s takes at most %d items", label, RBLK_MAX_GRANTS);
	return EXIT_SUCCESS;
}

static bool is_host_name(const char *text)
{
	struct rblk_reason why;

	return !rblk_name_check(text, &why) && text[strspn(text, "0123456789.")];
}

/* To leave the grant out could give its host the wider rights of another. */
static int add_gap(const struct setting_input *input, const char *host, char **text)
{
	input->gaps->of_grant = true;
	if (!input->gaps->are_allowed)
		snprintf(input->gaps->unresolved, sizeof(input->gaps->unresolved), "%s", host);
	return add_range(input->label, NOBODY, "", text);
}

/* A grant for each of its addresses, as they are now */
static int add_host(const struct setting_input *input, const char *host, const char *options,
		    char **text)
{
	struct strings addresses = {};
	int status = EXIT_SUCCESS;

	if (!input->is_stored || !input->gaps->are_allowed)
		addresses = address_list(host);
	if (!addresses.count && input->is_stored)
		return add_gap(input, host, text);
	if (!addresses.count)
		return fail("%s " RANGE_FORMS ", and no host is called '%s'", input->label, host);
	for (size_t i = 0; i < addresses.count && !status; i++)
		status = add_range(input->label, addresses.items[i], options, text);
	strings_free(&addresses);
	return status;
}

static int add_grant(const struct setting_input *input, char *grant, char **text)
{
	size_t length = strcspn(grant, "+");
	char *range = or_exit(strndup(grant, length)), *options = NULL;
	struct rblk_range parsed;
	bool is_range = rblk_range_parse(&parsed, range);
	int status;

	if (is_range || is_host_name(range))
		status = add_options(input, grant + length, &options);
	else
		status = misuse("%s " RANGE_FORMS ", not '%s'", input->label, range);
	if (!status)
		status = is_range ? add_range(input->label, range, options ?: "", text) :
				    add_host(input, range, options ?: "", text);
	free(options);
	free(range);
	return status;
}

int access_require_resolved(const struct key_gaps *gaps)
{
	if (*gaps->unresolved)
		return fail("cannot resolve '%s', which it allows", gaps->unresolved);
	return EXIT_SUCCESS;
}

/*
 * Is it far wider than its address suggests, as when a digit of its prefix is lost?
 * A host's own ADDR/PREFIX, as ip(8) shows it, is not.
 */
static bool is_suspect(const char *text)
{
	struct rblk_range range;
	unsigned int bits;

	if (!parse_numeric_range(text, &range))
		return false;
	bits = range.family == AF_INET ? 32 : 128;
	/* No site has more than a /8 of IPv4, or a /32 of IPv6. */
	if (range.prefix >= bits / 4)
		return false;
	for (unsigned int bit = range.prefix; bit < bits; bit++)
		if (range.address.s6_addr[bit / CHAR_BIT] & (0x80 >> bit % CHAR_BIT))
			return true;
	return false;
}

static int refuse_slip(const char *label, const char *grant)
{
	char *range = or_exit(strndup(grant, strcspn(grant, "+")));
	int status = EXIT_SUCCESS;

	if (is_suspect(range))
		status = misuse("%s: %s has bits beyond its prefix, and would admit %s", label,
				range, "far more than one site; is a digit of the prefix missing?");
	else if (!strcmp(range, "0.0.0.0") || !strcmp(range, "::"))
		status = misuse("%s: no host has the address %s; 'any' admits all", label, range);
	free(range);
	return status;
}

static int add_typed_grants(const struct setting_input *input, char *grants, char **text)
{
	int status = EXIT_SUCCESS;

	while (grants && !status) {
		char *grant = trim(strsep(&grants, ","));

		status = refuse_slip(input->label, grant) ?: add_grant(input, grant, text);
	}
	return status;
}

/* It keeps its meaning even if it looks mistyped. */
static int add_stored_grant(const struct setting_input *input, char *grant, char **text)
{
	size_t length = 0;
	const char *file = access_find_key_file(grant, &length);

	if (file && check_key_file(file, length))
		return EXIT_FAILURE;
	if (file && must_skip_key(input, file, length)) {
		input->gaps->of_grant = true;
		*strchr(grant, '+') = '\0';
	}
	for (char *c = grant; *c; c++)
		if (!file || c < file || c >= file + length)
			*c = tolower((unsigned char)*c);
	return add_grant(input, grant, text);
}

int access_parse_grants(const struct setting_input *input, const char *given, char **text)
{
	char *copy = format("%s", given);
	int status = input->is_stored ? add_stored_grant(input, copy, text) :
					add_typed_grants(input, copy, text);

	free(copy);
	return status;
}

bool access_grants_match(const char *a, const char *b)
{
	struct rblk_grant grant_a, grant_b;

	return parse_grant(a, &grant_a) && parse_grant(b, &grant_b) &&
	       rblk_grant_same(&grant_a, &grant_b);
}
