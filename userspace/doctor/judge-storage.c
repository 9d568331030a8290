// SPDX-License-Identifier: GPL-2.0
/* What ails the exports and volumes themselves. Of a healthy one, nothing is said. */
#include "doctor/judge.h"

static void judge_state_dir(struct report *report, const struct facts *facts)
{
	if (!facts->is_state_volatile)
		return;
	report_add(report, STATUS_WARNING, "state_dir", facts->state_dir,
		   "it is in memory, so every attached volume will fail when this host reboots");
	report_explain(report, "the target records there which hosts may resume",
		       "mount a disk there, or load rblk_target with another state_dir=");
	report_command(report, "findmnt --target %s", shell_word(facts->state_dir));
}

static void judge_export(struct report *report, const struct export *export)
{
	if (!export->is_gone)
		return;
	report_add(report, STATUS_ERROR, "export", export->name,
		   "its disk is gone, and its hosts get I/O errors");
	report_explain(report, "the disk was pulled, has died, or has other media in it",
		       "see what the kernel says, and put it back; 'rblk status' says what then");
	report_command(report, "dmesg --level=err,warn");
}

static void judge_volume(struct report *report, const struct volume *volume)
{
	if (volume->has_failed) {
		report_add(report, STATUS_ERROR, "volume", volume->name, "it has failed");
		report_explain(report, volume->error && *volume->error ? volume->error : "unknown",
			       "unmount it, detach it, and attach it again");
		report_command(report, "rblk detach %s", shell_word(volume->name));
	} else if (volume->is_gone) {
		report_add(report, STATUS_ERROR, "volume", volume->name,
			   "the target's disk is gone, and I/O fails");
		report_explain(report, "that disk was pulled, has died, or has other media in it",
			       "ask on the target, and put it back");
		report_command(report, "rblk doctor");
	}
}

static void judge_path(struct report *report, const struct facts *facts, const struct flow *flow)
{
	if (!flow->is_down)
		return;
	report_add(report, STATUS_WARNING, "path", flow->volume, "the path %s is down",
		   flow->address);
	if (blame_subnet(report, facts, flow))
		return;
	report_explain(report, flow->error && *flow->error ? flow->error : "it has had no answer",
		       "find the step at which it stops");
	report_command(report, "rblk doctor %s", shell_word(flow->address));
}

void judge_storage(struct report *report, const struct facts *facts)
{
	const struct export *export;
	const struct volume *volume;
	const struct flow *flow;

	judge_state_dir(report, facts);
	for (export = facts->exports; export; export = export->next)
		judge_export(report, export);
	for (volume = facts->volumes; volume; volume = volume->next)
		judge_volume(report, volume);
	for (flow = facts->flows; flow; flow = flow->next)
		judge_path(report, facts, flow);
}
