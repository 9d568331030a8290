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
	int least_arguments;
	void (*play)(const char *first, char **arguments);
} roles[] = {
	{ "initiator", "ADDR SCRIPT...", 2, play_initiator },
	{ "crowd", "ADDR stall|garble SOURCE,COUNT...", 2, play_crowd },
	{ "target", "ADDR PORT SCRIPT...", 2, play_target },
	{ "meddler", "sector|data", 1, play_meddler },
	{ "vectors", "PAGE", 1, check_vectors },
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	if (sodium_init() < 0)
		errx(1, "cannot start libsodium");
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (argc >= 2 + roles[i].least_arguments && !strcmp(argv[1], roles[i].name)) {
			roles[i].play(argv[2], argv + 3);
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		fprintf(stderr, "usage: rblk-peer %s %s\n", roles[i].name, roles[i].arguments);
	return 2;
}
