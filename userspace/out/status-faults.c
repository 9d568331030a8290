// SPDX-License-Identifier: GPL-2.0
/* status --check. Only what is amiss now counts, so that a host is well again once it is mended. */
#include "out/advice.h"
#include "out/status.h"
#include "util/format.h"

/* Takes over @lines, which may be NULL. Returns whether there were any. */
static bool print_fault(char *lines)
{
	bool is_amiss = lines;

	if (is_amiss)
		puts(lines);
	free(lines);
	return is_amiss;
}

size_t status_print_faults(const struct host_status *status)
{
	size_t count = 0;

	for (size_t i = 0; i < status->pools.count; i++)
		count += print_fault(advice_about_pool(&status->pools.items[i]));
	for (size_t i = 0; i < status->exports.count; i++)
		count += print_fault(advice_about_export(&status->exports.items[i]));
	for (size_t i = 0; i < status->volumes.count; i++)
		count += print_fault(advice_about_volume(&status->volumes.items[i]));
	for (size_t i = 0; i < status->pendings.count; i++) {
		const struct pending *pending = &status->pendings.items[i];

		count += print_fault(format("%s %s is not up%s%s", kind_name(pending->kind),
					    pending->name, pending->reason ? ": " : "",
					    pending->reason ?: ""));
	}
	for (size_t i = 0; i < status->drifts.count; i++) {
		const struct drift *drift = &status->drifts.items[i];

		if (!strcmp(drift->state, drift_cause_names[DRIFT_BAD]))
			count += print_fault(format("%s", drift->message));
	}
	return count;
}
