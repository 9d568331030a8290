// SPDX-License-Identifier: GPL-2.0
#include "host/address.h"
#include "host/path.h"
#include "util/format.h"
#include "util/message.h"

static const struct addrinfo *first_of_family(const struct addrinfo *addresses, int family)
{
	while (addresses && addresses->ai_family != family)
		addresses = addresses->ai_next;
	return addresses;
}

/* Adds nothing if there are @sources, but none that can reach @target. */
static void add_choice(char **choices, const struct addrinfo *target, unsigned int port,
		       const struct addrinfo *sources)
{
	const struct addrinfo *source = first_of_family(sources, target->ai_family);
	char *choice;

	if (sources && !source)
		return;
	choice = address_format(target, port);
	if (source) {
		char *host = address_format_host(source);

		append(&choice, "@", host);
		free(host);
	}
	append_word(choices, choice);
	free(choice);
}

static int resolve_target(const struct rblk_path_spec *path, const struct addrinfo *sources,
			  char **choices)
{
	struct addrinfo *targets;
	int status = address_resolve(&path->target, &targets);

	if (status)
		return status;
	for (const struct addrinfo *target = targets; target; target = target->ai_next)
		add_choice(choices, target, path->target.port, sources);
	freeaddrinfo(targets);
	if (!*choices)
		return misuse("%s and its source %s must both be IPv4, or both IPv6",
			      path->target.host, path->source.host);
	return EXIT_SUCCESS;
}

int path_resolve(const struct rblk_path_spec *path, char **choices)
{
	struct addrinfo *sources;
	int status;

	if (!*path->source.host)
		return resolve_target(path, NULL, choices);
	status = address_resolve(&path->source, &sources);
	if (status)
		return status;
	status = resolve_target(path, sources, choices);
	freeaddrinfo(sources);
	return status;
}

int path_resolve_first(const struct rblk_path_spec *path, char **choice)
{
	int status = path_resolve(path, choice);

	if (!status)
		*strchrnul(*choice, ' ') = '\0';
	return status;
}

bool path_texts_match(const char *text_a, const char *text_b)
{
	struct rblk_path_spec a, b;
	struct rblk_reason why;

	if (rblk_spec_parse_path(text_a, &a, &why) || rblk_spec_parse_path(text_b, &b, &why))
		return false;
	return a.target.port == b.target.port &&
	       address_texts_match(a.target.host, b.target.host) &&
	       (*a.source.host ? address_texts_match(a.source.host, b.source.host) :
				 !*b.source.host);
}
