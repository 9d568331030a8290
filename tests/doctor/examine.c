// SPDX-License-Identifier: GPL-2.0
/* usage: rblk-examine ROOT json|text|lines. Runs the doctor on the made-up host in ROOT. */
#include <common/text.h>

#include "canned.h"
#include "doctor/gather.h"
#include "doctor/judge.h"
#include "util/message.h"

const char *canned_root;

/* A test gives an errno by name, since the numbers differ between architectures. */
static const struct {
	const char *name;
	int number;
} errnos[] = {
	{ "ECONNREFUSED",	ECONNREFUSED },
	{ "ECONNRESET",		ECONNRESET },
	{ "EHOSTUNREACH",	EHOSTUNREACH },
	{ "EKEYREJECTED",	EKEYREJECTED },
	{ "ENETUNREACH",	ENETUNREACH },
	{ "ENOBUFS",		ENOBUFS },
	{ "ENODEV",		ENODEV },
	{ "ENOKEY",		ENOKEY },
	{ "EPROTO",		EPROTO },
	{ "EPROTONOSUPPORT",	EPROTONOSUPPORT },
	{ "ETIMEDOUT",		ETIMEDOUT },
};

static const struct attempt *read_attempt(void)
{
	const char *dir = canned_path("attempt");
	struct attempt *attempt = pile_alloc(1, sizeof(*attempt));

	*attempt = (struct attempt) {
		.address = sysfs_text(dir, "address"),
		.tos = sysfs_has(dir, "tos") ? sysfs_number(dir, "tos") : RBLK_DEFAULT_TOS,
		.has_key = sysfs_has(dir, "key"),
		.lacks_cluster_key = sysfs_has(dir, "no_cluster_key"),
		.obstacle = sysfs_has(dir, "not_root") ? NOT_ROOT :
			    sysfs_has(dir, "no_module") ? NO_MODULE : NO_OBSTACLE,
		.code = canned_number(dir, "code"),
		.reason = sysfs_text(dir, "reason"),
		.nr_exports = canned_number(dir, "exports"),
		.nr_keyless = canned_number(dir, "keyless"),
	};
	for (size_t i = 0; i < ARRAY_SIZE(errnos); i++)
		if (sysfs_has(dir, errnos[i].name))
			attempt->err = -errnos[i].number;
	return attempt->address ? attempt : NULL;
}

/* For a shell to match, which is much quicker than starting jq each time. */
static void print_line(const struct finding *finding)
{
	printf("%s %s %s: %s | %s | %s | ", status_name(finding->status), finding->check,
	       finding->subject ?: "", finding->message, finding->cause ?: "",
	       finding->remedy ?: "");
	for (size_t i = 0; i < finding->commands.count; i++)
		printf("%s%s", i ? "; " : "", finding->commands.items[i]);
	printf(" | {");
	for (size_t i = 0; i < finding->nr_values; i++)
		printf("%s\"%s\":%lld", i ? "," : "", finding->values[i].name,
		       finding->values[i].value);
	puts("}");
}

int main(int argc, char **argv)
{
	struct report report;

	if (argc != 3)
		return misuse("usage: rblk-examine ROOT json|text|lines");
	canned_root = argv[1];
	report = judge(gather(canned_root, read_attempt()));
	if (!strcmp(argv[2], "json"))
		report_print_json(&report);
	else if (!strcmp(argv[2], "text"))
		report_print_text(&report);
	else
		for (size_t i = 0; i < report.nr_findings; i++)
			print_line(&report.findings[i]);
	report_free(&report);
	pile_free_all();
	return report_exit_status(&report);
}
