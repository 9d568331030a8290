/* SPDX-License-Identifier: GPL-2.0 */
/* Where the time of an export's or a volume's requests went. */
#ifndef RBLK_TOOL_TIME_SPENT_H
#define RBLK_TOOL_TIME_SPENT_H

#include <json.h>

struct time_spent {
	double total_ns;
	double disk_ns;
	double queued_ns;
	double fabric_ns;	/* the rest */
};

struct time_spent time_spent_read(struct json_object *stats);
struct time_spent time_spent_between(struct time_spent before, struct time_spent after);

#endif
