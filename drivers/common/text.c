// SPDX-License-Identifier: GPL-2.0
/*
 * Names, endpoints and reasons. Characters are classed by explicit sets, since
 * the kernel's ctype takes Latin-1 for letters and libc's follows the locale.
 */
#include <common/text.h>

#define DIGITS		"0123456789"
#define LETTERS		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARS	LETTERS DIGITS "._-"
#define IPV6_CHARS	DIGITS "abcdefABCDEF:."
#define MAX_PORT	65535

int rblk_explain_as(struct rblk_reason *why, enum rblk_reason_code code, int err,
		    const char *fmt, ...)
{
	va_list args;
	char *c;

	why->code = code;
	va_start(args, fmt);
	vsnprintf(why->text, sizeof(why->text), fmt, args);
	va_end(args);

	for (c = why->text; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	return err;
}
EXPORT_SYMBOL_GPL(rblk_explain_as);

static int check_word(const char *what, const char *word, size_t size,
		      const char *legal, struct rblk_reason *why)
{
	size_t length = strlen(word);

	if (!length)
		return rblk_explain(why, -EINVAL, "the %s is empty", what);
	if (length >= size)
		return rblk_explain(why, -EINVAL,
				    "the %s '%.16s...' is longer than %zu characters",
				    what, word, size - 1);
	if (!strchr(LETTERS DIGITS, word[0]))
		return rblk_explain(why, -EINVAL,
				    "the %s '%.64s' must start with a letter or a digit",
				    what, word);
	if (strspn(word, legal) != length)
		return rblk_explain(why, -EINVAL,
				    "the %s '%.64s' may hold only letters, digits and any of '%s'",
				    what, word, legal + strlen(LETTERS DIGITS));
	return 0;
}

int rblk_name_check(const char *name, struct rblk_reason *why)
{
	return check_word("name", name, RBLK_NAME_SIZE, NAME_CHARS, why);
}
EXPORT_SYMBOL_GPL(rblk_name_check);

int rblk_id_check(const char *id, struct rblk_reason *why)
{
	return check_word("id", id, RBLK_ID_SIZE, NAME_CHARS ":", why);
}
EXPORT_SYMBOL_GPL(rblk_id_check);

void rblk_text_from_wire(char *text, const __u8 *field, size_t size)
{
	size_t i;

	memset(text, 0, size);
	for (i = 0; i < size - 1 && field[i]; i++)
		text[i] = (char)(strchr(NAME_CHARS, field[i]) ? field[i] : '?');
}
EXPORT_SYMBOL_GPL(rblk_text_from_wire);

static int copy_host(struct rblk_endpoint *endpoint, const char *host,
		     size_t length, struct rblk_reason *why)
{
	if (!length)
		return rblk_explain(why, -EINVAL, "the address is missing");
	if (length >= sizeof(endpoint->host))
		return rblk_explain(why, -EINVAL,
				    "the address is longer than %d characters",
				    RBLK_HOST_SIZE - 1);
	memcpy(endpoint->host, host, length);
	endpoint->host[length] = '\0';
	return 0;
}

/* @text is what follows the address: nothing, or ":PORT". */
static int parse_port(const char *text, struct rblk_endpoint *endpoint,
		      struct rblk_reason *why)
{
	unsigned int port;

	endpoint->port = RBLK_DEFAULT_PORT;
	if (!*text)
		return 0;
	if (*text != ':')
		return rblk_explain(why, -EINVAL,
				    "only :PORT may follow the address, not '%.32s'",
				    text);
	text++;
	if (text[strspn(text, DIGITS)] || kstrtouint(text, 10, &port) ||
	    port < 1 || port > MAX_PORT)
		return rblk_explain(why, -EINVAL,
				    "the port must be a number from 1 to %d, not '%.32s'",
				    MAX_PORT, text);
	endpoint->port = port;
	return 0;
}

/* Only the shape: whoever resolves the address has the last word. */
static bool looks_like_ipv6(const char *host)
{
	const char *rest = host + strspn(host, IPV6_CHARS);

	if (*rest == '%' && rest[1])
		rest += 1 + strspn(rest + 1, NAME_CHARS);
	return !*rest && strchr(host, ':');
}

static int parse_bracketed(const char *text, struct rblk_endpoint *endpoint,
			   struct rblk_reason *why)
{
	const char *bracket = strchr(text, ']');
	int err;

	if (!bracket)
		return rblk_explain(why, -EINVAL,
				    "the address '%.64s' lacks its closing ']'",
				    text);
	err = copy_host(endpoint, text + 1, bracket - text - 1, why);
	if (err)
		return err;
	if (!looks_like_ipv6(endpoint->host))
		return rblk_explain(why, -EINVAL,
				    "brackets are for an IPv6 address, and '%.64s' is not one",
				    endpoint->host);
	return parse_port(bracket + 1, endpoint, why);
}

static int parse_bare(const char *text, struct rblk_endpoint *endpoint,
		      struct rblk_reason *why)
{
	size_t length = strcspn(text, ":");
	int err;

	if (strchr(text, ':') != strrchr(text, ':'))
		return rblk_explain(why, -EINVAL,
				    "an IPv6 address needs brackets, as in [%.64s]",
				    text);
	err = copy_host(endpoint, text, length, why);
	if (err)
		return err;
	if (strspn(endpoint->host, NAME_CHARS) != length)
		return rblk_explain(why, -EINVAL,
				    "'%.64s' is neither an address nor a host name",
				    endpoint->host);
	return parse_port(text + length, endpoint, why);
}

int rblk_endpoint_parse(const char *text, struct rblk_endpoint *endpoint,
			struct rblk_reason *why)
{
	if (*text == '[')
		return parse_bracketed(text, endpoint, why);
	return parse_bare(text, endpoint, why);
}
EXPORT_SYMBOL_GPL(rblk_endpoint_parse);
