// SPDX-License-Identifier: GPL-2.0
/*
 * Either end of the protocol, for tests: it does what the modules never would.
 * It is written from Documentation/dev/protocol.rst, and shares nothing with them
 * but the wire header. Each role's file says what it takes and prints, and
 * script.h how a fault is written.
 */
#include <err.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "roles.h"
#include "script.h"

static const struct role {
	const char *name;
	const char *arguments;
	void (*play)(const char *host, char **arguments);
} roles[] = {
	{ "initiator", "SCRIPT...", play_initiator },
	{ "crowd", "stall|garble SOURCE,COUNT...", play_crowd },
	{ "target", "PORT SCRIPT...", play_target },
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (sodium_init() < 0)
		errx(1, "cannot start libsodium");
	for (size_t i = 0; argc > 3 && i < ARRAY_SIZE(roles); i++) {
		if (!strcmp(argv[1], roles[i].name)) {
			roles[i].play(argv[2], argv + 3);
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		fprintf(stderr, "usage: rblk-peer %s ADDR %s\n", roles[i].name, roles[i].arguments);
	return 2;
}
