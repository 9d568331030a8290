/* SPDX-License-Identifier: GPL-2.0 */
/* An export's persistent reservation. */
#ifndef RBLK_TOOL_KERNEL_RESERVATION_H
#define RBLK_TOOL_KERNEL_RESERVATION_H

#include "util/field.h"

/* Each of these owns its strings. */
struct registrant {
	char *host;	/* "" if the target has forgotten its name */
	char *key;	/* as text, since JSON's numbers may have fewer than 64 bits */
	bool holds;
};

struct reservation {
	char *type;	/* NULL if there is none */
	struct registrant *registrants;
	size_t count;
};

extern const struct field registrant_fields[];

/* It is empty unless the export runs. */
struct reservation reservation_read(const char *export_name);
void reservation_free(struct reservation *reservation);

#endif
