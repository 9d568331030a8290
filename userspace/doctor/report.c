// SPDX-License-Identifier: GPL-2.0
#include "doctor/report.h"
#include "kernel/state.h"
#include "out/output.h"

#define STATUS_WIDTH	9
#define CHECK_WIDTH	17

static const char *const status_names[NR_STATUSES] = {
	[STATUS_OK]		= "ok",
	[STATUS_UNKNOWN]	= "unknown",
	[STATUS_WARNING]	= "warning",
	[STATUS_ERROR]		= "error",
};

/* An interface's name may hold escape sequences, or bytes that are not UTF-8. */
static struct json_object *new_text(const char *text)
{
	char *copy;

	if (!text)
		return NULL;
	copy = pool_keep(format("%s", text));
	for (char *byte = copy; *byte; byte++)
		if (*byte < ' ' || *byte > '~')
			*byte = '?';
	return or_exit(json_object_new_string(copy));
}

static __printf(1, 0) struct json_object *new_formatted(const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	return new_text(pool_keep(or_exit(text)));
}

void report_add(struct report *report, enum status status, const char *check, const char *subject,
		const char *fmt, ...)
{
	struct json_object *finding = or_exit(json_object_new_object());
	va_list args;

	json_object_object_add(finding, "check", new_text(check));
	json_object_object_add(finding, "subject", new_text(subject));
	json_object_object_add(finding, "status", new_text(status_names[status]));
	va_start(args, fmt);
	json_object_object_add(finding, "message", new_formatted(fmt, args));
	va_end(args);
	json_object_object_add(finding, "cause", NULL);
	json_object_object_add(finding, "remedy", NULL);
	json_object_object_add(finding, "commands", or_exit(json_object_new_array()));
	json_object_object_add(finding, "values", or_exit(json_object_new_object()));

	json_object_array_add(report->findings, finding);
	report->latest = finding;
	report->counts[status]++;
}

void report_explain(struct report *report, const char *cause, const char *remedy)
{
	json_object_object_add(report->latest, "cause", new_text(cause));
	json_object_object_add(report->latest, "remedy", new_text(remedy));
}

void report_command(struct report *report, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	json_object_array_add(json_object_object_get(report->latest, "commands"),
			      new_formatted(fmt, args));
	va_end(args);
}

void report_value(struct report *report, const char *key, long long value)
{
	json_object_object_add(json_object_object_get(report->latest, "values"), key,
			       or_exit(json_object_new_int64(value)));
}

void report_unreadable(struct report *report, const char *check, const char *subject,
		       const char *what, const char *cause, const char *command)
{
	report_add(report, STATUS_UNKNOWN, check, subject, "cannot read %s", what);
	report_explain(report, cause, "look for it by hand");
	report_command(report, "%s", command);
}

const char *shell_word(const char *name)
{
	return pool_keep(shell_quote(name));
}

static enum status worst_status(const struct report *report)
{
	enum status worst = STATUS_ERROR;

	while (worst != STATUS_OK && !report->counts[worst])
		worst--;
	return worst;
}

int report_exit_status(const struct report *report)
{
	return report->counts[STATUS_ERROR] || report->failed_step ? EXIT_FAILURE : EXIT_SUCCESS;
}

static void print_finding(struct json_object *finding)
{
	struct json_object *commands = json_object_object_get(finding, "commands");
	const char *subject = state_text(finding, "subject");

	printf("%-*s%-*s%s%s%s\n", STATUS_WIDTH, state_text(finding, "status"), CHECK_WIDTH,
	       state_text(finding, "check"), subject, *subject ? ": " : "",
	       state_text(finding, "message"));
	if (!*state_text(finding, "cause"))
		return;
	printf("%*s  cause: %s\n", STATUS_WIDTH, "", state_text(finding, "cause"));
	printf("%*s  to do: %s\n", STATUS_WIDTH, "", state_text(finding, "remedy"));
	for (size_t i = 0; i < json_object_array_length(commands); i++)
		printf("%*s    %s\n", STATUS_WIDTH, "", state_item(commands, i));
}

void report_print_text(const struct report *report)
{
	const unsigned int *counts = report->counts;

	for (size_t i = 0; i < json_object_array_length(report->findings); i++)
		print_finding(json_object_array_get_idx(report->findings, i));
	printf("\n%u error%s, %u warning%s, %u unknown, %u ok.\n",
	       counts[STATUS_ERROR], counts[STATUS_ERROR] == 1 ? "" : "s",
	       counts[STATUS_WARNING], counts[STATUS_WARNING] == 1 ? "" : "s",
	       counts[STATUS_UNKNOWN], counts[STATUS_OK]);
	if (report->failed_step)
		printf("The first step to the target that was not passed is %s.\n",
		       report->failed_step);
}

void report_print_json(const struct report *report)
{
	struct json_object *root = output_new_root();
	struct json_object *target = NULL;

	if (report->target) {
		target = or_exit(json_object_new_object());
		json_object_object_add(target, "address", new_text(report->target));
		json_object_object_add(target, "failed_step", new_text(report->failed_step));
	}
	json_object_object_add(root, "status", new_text(status_names[worst_status(report)]));
	json_object_object_add(root, "target", target);
	json_object_object_add(root, "findings", json_object_get(report->findings));
	output_json(root);
	json_object_put(root);
}
