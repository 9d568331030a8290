/* SPDX-License-Identifier: GPL-2.0 */
/* Findings, as Documentation/admin/doctor.rst describes them. */
#ifndef RBLK_DOCTOR_REPORT_H
#define RBLK_DOCTOR_REPORT_H

#include "doctor/pile.h"
#include "util/list.h"

/* From best to worst. */
enum status { STATUS_OK, STATUS_UNKNOWN, STATUS_WARNING, STATUS_ERROR, NR_STATUSES };

struct measurement {
	const char *name;
	long long value;
};

/* Its texts are printable ASCII. All but the commands and the values belong to the pile. */
struct finding {
	enum status status;
	const char *check;
	const char *subject;		/* or NULL, and likewise the cause and the remedy */
	const char *message;
	const char *cause;
	const char *remedy;
	struct strings commands;
	struct measurement *values;
	size_t nr_values;
};

/* It starts zeroed. report_explain() and the like add to the latest finding. */
struct report {
	struct finding *findings;
	size_t nr_findings;
	unsigned int counts[NR_STATUSES];
	const char *target;		/* NULL without ADDR */
	const char *failed_step;	/* the first that was not passed, or NULL */
};

__printf(5, 6)
void report_add(struct report *report, enum status status, const char *check, const char *subject,
		const char *fmt, ...);

/* Every finding that is not ok needs this, and at least one command. */
void report_explain(struct report *report, const char *cause, const char *remedy);

/* Any name in it must have been through shell_word(). */
__printf(2, 3) void report_command(struct report *report, const char *fmt, ...);

void report_value(struct report *report, const char *name, long long value);

/* Says that @what cannot be read, and names a @command that may tell more. */
void report_unreadable(struct report *report, const char *check, const char *subject,
		       const char *what, const char *cause, const char *command);

/* Returns @name so that a shell takes it for one word of text. */
const char *shell_word(const char *name);

const char *status_name(enum status status);

void report_free(struct report *report);
int report_exit_status(const struct report *report);
void report_print_text(const struct report *report);
void report_print_json(const struct report *report);

#endif
