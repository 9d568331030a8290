/* SPDX-License-Identifier: GPL-2.0 */
/* IP addresses and host names. */
#ifndef RBLK_TOOL_ADDRESS_H
#define RBLK_TOOL_ADDRESS_H

#include <netdb.h>

#include <common/text.h>

#include "util/list.h"

/* Is it an IPv4 address in dotted quads, or an IPv6 address? */
bool address_is_numeric(const char *host);

/* Are both numeric and the same, however they are spelled? Brackets and %scope are ignored. */
bool address_texts_match(const char *a, const char *b);

/* Is it a wildcard, or on one of this host's interfaces? */
bool address_is_local(const struct sockaddr *address);

/* Refuses what is neither an address nor a host name. Returns an exit status. */
int address_check(const char *host);

/*
 * Looks up a host name or a numeric address. Returns an exit status; on
 * success the caller passes *@addresses to freeaddrinfo().
 */
int address_resolve(const struct rblk_endpoint *endpoint, struct addrinfo **addresses);

/* Every address of that host, with no brackets or scope; none if it cannot be resolved */
struct strings address_list(const char *host);

/* Returns the numeric ADDR:PORT that the modules take, for the caller to free. */
char *address_format(const struct addrinfo *address, unsigned int port);

/* Likewise, without a port. */
char *address_format_host(const struct addrinfo *address);

#endif
