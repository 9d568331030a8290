/* SPDX-License-Identifier: GPL-2.0 */
/* Where a setting's value comes from. */
#ifndef RBLK_TOOL_SETTINGS_INPUT_H
#define RBLK_TOOL_SETTINGS_INPUT_H

#include <stdbool.h>

/* For a user who only looks, a key that is not theirs to read is left out. */
struct key_gaps {
	bool are_allowed;
	bool own;		/* the key setting has been left out */
	bool of_grant;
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
