// SPDX-License-Identifier: GPL-2.0
/* The target for libFuzzer. An input's first byte picks the parser. */
#include "properties.h"

int fuzz_one(const u8 *data, size_t size) __asm__("LLVMFuzzerTestOneInput");

int fuzz_one(const u8 *data, size_t size)
{
	static bool (* const checks[])(const u8 *, size_t) = {
		check_spec, check_spec_parts, check_private_data, check_trailer,
		check_attach, check_attached, check_commands, check_acl, check_state,
		check_petition, check_roster, check_ban, check_pr,
	};

	if (size)
		checks[data[0] % ARRAY_SIZE(checks)](data + 1, size - 1);
	return 0;
}
