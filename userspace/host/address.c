// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <ifaddrs.h>

#include "host/address.h"
#include "util/format.h"
#include "util/message.h"

/* Returns the number of bits in the address, or 0 if it is not one. */
static unsigned int parse_address(const char *text, size_t length, struct in6_addr *binary)
{
	char *copy = or_exit(strndup(text, length));
	unsigned int bits = 0;

	if (inet_pton(AF_INET, copy, binary) == 1)
		bits = 32;
	else if (inet_pton(AF_INET6, copy, binary) == 1)
		bits = 128;
	free(copy);
	return bits;
}

static unsigned int address_bits(const char *text, size_t length)
{
	struct in6_addr binary;

	return parse_address(text, length, &binary);
}

static unsigned int parse_decorated(const char *text, struct in6_addr *binary)
{
	text += *text == '[';
	return parse_address(text, strcspn(text, "%]"), binary);
}

bool address_texts_match(const char *a, const char *b)
{
	struct in6_addr binary_a, binary_b;
	unsigned int bits = parse_decorated(a, &binary_a);

	return bits && bits == parse_decorated(b, &binary_b) &&
	       !memcmp(&binary_a, &binary_b, bits / CHAR_BIT);
}

bool address_is_numeric(const char *host)
{
	return address_bits(host, strcspn(host, "%"));
}

static struct in_addr ipv4_of(const struct sockaddr *address)
{
	return ((const struct sockaddr_in *)address)->sin_addr;
}

static const struct in6_addr *ipv6_of(const struct sockaddr *address)
{
	return &((const struct sockaddr_in6 *)address)->sin6_addr;
}

static bool is_wildcard(const struct sockaddr *address)
{
	if (address->sa_family == AF_INET)
		return ipv4_of(address).s_addr == htonl(INADDR_ANY);
	return IN6_IS_ADDR_UNSPECIFIED(ipv6_of(address));
}

static bool is_same(const struct sockaddr *a, const struct sockaddr *b)
{
	if (a->sa_family != b->sa_family)
		return false;
	if (a->sa_family == AF_INET)
		return ipv4_of(a).s_addr == ipv4_of(b).s_addr;
	return IN6_ARE_ADDR_EQUAL(ipv6_of(a), ipv6_of(b));
}

bool address_is_local(const struct sockaddr *address)
{
	struct ifaddrs *interfaces;
	bool found = false;

	if (is_wildcard(address))
		return true;
	if (getifaddrs(&interfaces))
		exit(fail("cannot list this host's addresses: %s", strerror(errno)));
	for (const struct ifaddrs *each = interfaces; each && !found; each = each->ifa_next)
		found = each->ifa_addr && is_same(address, each->ifa_addr);
	freeifaddrs(interfaces);
	return found;
}

/* The resolver would take a mistyped "192.0.2" for 192.0.0.2. */
int address_check(const char *host)
{
	if (!address_is_numeric(host) &&
	    (strchr(host, ':') || !host[strspn(host, "0123456789.")]))
		return misuse("'%s' is not a valid IP address", host);
	return EXIT_SUCCESS;
}

int address_resolve(const struct rblk_endpoint *endpoint, struct addrinfo **addresses)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	int err;

	if (address_check(endpoint->host))
		return EXIT_MISUSE;
	err = getaddrinfo(endpoint->host, NULL, &hints, addresses);
	if (err)
		return fail("cannot resolve '%s': %s", endpoint->host, gai_strerror(err));
	return EXIT_SUCCESS;
}

struct strings address_list(const char *host)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct strings list = {};
	struct addrinfo *found;

	if (getaddrinfo(host, NULL, &hints, &found))
		return list;
	for (const struct addrinfo *each = found; each; each = each->ai_next) {
		char *text = address_format_host(each), *bare = text + (*text == '[');

		bare[strcspn(bare, "%]")] = '\0';
		if (strings_find(&list, bare) < 0)
			strings_add(&list, bare);
		free(text);
	}
	freeaddrinfo(found);
	return list;
}

char *address_format_host(const struct addrinfo *address)
{
	char host[NI_MAXHOST] = "";

	getnameinfo(address->ai_addr, address->ai_addrlen, host, sizeof(host), NULL, 0,
		    NI_NUMERICHOST);
	return format(address->ai_family == AF_INET6 ? "[%s]" : "%s", host);
}

char *address_format(const struct addrinfo *address, unsigned int port)
{
	char *host = address_format_host(address);
	char *text = format("%s:%u", host, port);

	free(host);
	return text;
}
