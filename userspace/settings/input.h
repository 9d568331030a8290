/* SPDX-License-Identifier: GPL-2.0 */
/* Where a setting's value comes from. */
#ifndef RBLK_TOOL_SETTINGS_INPUT_H
#define RBLK_TOOL_SETTINGS_INPUT_H

#include <stdbool.h>

#include <uapi/rblk_wire.h>

/*
 * For a user who only looks, a key that is not theirs to read is left out, and so are
 * the addresses of a host name. For any user, so are those that cannot be found.
 */
struct key_gaps {
	bool are_allowed;
	bool own;		/* the key setting has been left out */
	bool of_grant;
	char unresolved[RBLK_NAME_SIZE];	/* such a name, or empty */
};

struct setting_input {
	const char *label;		/* what messages call the setting */
	bool is_stored;			/* it is from a file, and was not typed */
	struct key_gaps *gaps;		/* for a file */

	/* For "rblk set", which takes the names of the keys that these have; or NULL */
	const char *running_key;
	const char *running_allow;
};

#endif
