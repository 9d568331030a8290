// SPDX-License-Identifier: GPL-2.0
#include "doctor/report.h"
#include "out/json.h"

#define STATUS_WIDTH	9
#define CHECK_WIDTH	17

static const char *const status_names[NR_STATUSES] = {
	[STATUS_OK]		= "ok",
	[STATUS_UNKNOWN]	= "unknown",
	[STATUS_WARNING]	= "warning",
	[STATUS_ERROR]		= "error",
};

const char *status_name(enum status status)
{
	return status_names[status];
}

/* An interface's name may hold escape sequences, or bytes that are not UTF-8. */
static const char *printable(const char *text)
{
	char *copy;

	if (!text)
		return NULL;
	copy = pile_keep(format("%s", text));
	for (char *byte = copy; *byte; byte++)
		if (*byte < ' ' || *byte > '~')
			*byte = '?';
	return copy;
}

static __printf(1, 0) const char *format_printable(const char *fmt, va_list args)
{
	return printable(pile_keep(vformat(fmt, args)));
}

static struct finding *latest(const struct report *report)
{
	return &report->findings[report->nr_findings - 1];
}

void report_add(struct report *report, enum status status, const char *check, const char *subject,
		const char *fmt, ...)
{
	struct finding finding = { status, printable(check), printable(subject) };
	va_list args;

	va_start(args, fmt);
	finding.message = format_printable(fmt, args);
	va_end(args);
	report->findings = grow(report->findings, report->nr_findings, sizeof(finding));
	report->findings[report->nr_findings++] = finding;
	report->counts[status]++;
}

void report_explain(struct report *report, const char *cause, const char *remedy)
{
	latest(report)->cause = printable(cause);
	latest(report)->remedy = printable(remedy);
}

void report_command(struct report *report, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	strings_add(&latest(report)->commands, format_printable(fmt, args));
	va_end(args);
}

void report_value(struct report *report, const char *name, long long value)
{
	struct finding *finding = latest(report);

	finding->values = grow(finding->values, finding->nr_values, sizeof(*finding->values));
	finding->values[finding->nr_values++] = (struct measurement) { name, value };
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
	return pile_keep(shell_quote(name));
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

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->nr_findings; i++) {
		strings_free(&report->findings[i].commands);
		free(report->findings[i].values);
	}
	free(report->findings);
}

static void print_finding(const struct finding *finding)
{
	const char *subject = finding->subject ?: "";

	printf("%-*s%-*s%s%s%s\n", STATUS_WIDTH, status_name(finding->status), CHECK_WIDTH,
	       finding->check, subject, *subject ? ": " : "", finding->message);
	if (!finding->cause)
		return;
	printf("%*s  cause: %s\n", STATUS_WIDTH, "", finding->cause);
	printf("%*s  to do: %s\n", STATUS_WIDTH, "", finding->remedy ?: "");
	for (size_t i = 0; i < finding->commands.count; i++)
		printf("%*s    %s\n", STATUS_WIDTH, "", finding->commands.items[i]);
}

void report_print_text(const struct report *report)
{
	const unsigned int *counts = report->counts;

	for (size_t i = 0; i < report->nr_findings; i++)
		print_finding(&report->findings[i]);
	printf("\n%u error%s, %u warning%s, %u unknown, %u ok.\n",
	       counts[STATUS_ERROR], counts[STATUS_ERROR] == 1 ? "" : "s",
	       counts[STATUS_WARNING], counts[STATUS_WARNING] == 1 ? "" : "s",
	       counts[STATUS_UNKNOWN], counts[STATUS_OK]);
	if (report->failed_step)
		printf("The first step to the target that was not passed is %s.\n",
		       report->failed_step);
}

static void describe_finding(struct json_object *object, const struct finding *finding)
{
	struct json_object *commands, *values;

	json_out_text(object, "check", finding->check);
	json_out_text(object, "subject", finding->subject);
	json_out_text(object, "status", status_name(finding->status));
	json_out_text(object, "message", finding->message);
	json_out_text(object, "cause", finding->cause);
	json_out_text(object, "remedy", finding->remedy);
	commands = json_out_array(object, "commands");
	for (size_t i = 0; i < finding->commands.count; i++)
		json_out_text(commands, NULL, finding->commands.items[i]);
	values = json_out_object(object, "values");
	for (size_t i = 0; i < finding->nr_values; i++)
		json_out_number(values, finding->values[i].name, finding->values[i].value);
}

void report_print_json(const struct report *report)
{
	struct json_object *root = json_out_root(), *findings;

	json_out_text(root, "status", status_name(worst_status(report)));
	if (report->target) {
		struct json_object *target = json_out_object(root, "target");

		json_out_text(target, "address", printable(report->target));
		json_out_text(target, "failed_step", report->failed_step);
	} else {
		json_out_null(root, "target");
	}
	findings = json_out_array(root, "findings");
	for (size_t i = 0; i < report->nr_findings; i++)
		describe_finding(json_out_object(findings, NULL), &report->findings[i]);
	json_out_print(root);
}
