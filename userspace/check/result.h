/* SPDX-License-Identifier: GPL-2.0 */
/* What a check has found, as text and as JSON. */
#ifndef RBLK_CHECK_RESULT_H
#define RBLK_CHECK_RESULT_H

#include "check/ramp.h"
#include "check/tape.h"

#define NR_STEPS	6

struct result {
	const char *volume;
	struct step steps[NR_STEPS];
	const struct drive *drive;	/* or NULL, and then the rest is unused */
	double compression;
	struct trace trace;
};

/* Judges and prints it. Returns the exit status. */
int result_report(const struct result *result, bool as_json);

#endif
