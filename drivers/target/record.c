// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping an export's state file up to date. Each change takes a version, and
 * whoever depends on it watches for that version to be recorded. Only workers
 * touch the file, so its path means the same whoever asked.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bsearch.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include <common/reason.h>
#include <common/state-format.h>

#include "attachment.h"
#include "export.h"
#include "loans.h"
#include "locks.h"
#include "record.h"
#include "seal.h"
#include "state-file.h"

#define RBLKT_RECORD_RETRY	(5 * HZ)

static u64 rblkt_record_gather(struct rblkt_export *export, struct rblk_state *state)
{
	const struct rblkt_attachment *attachment;
	struct rblk_state_host *host = state->hosts;
	u64 version;

	rblkt_take_lock();
	list_for_each_entry(attachment, &export->record.hosts, record_entry) {
		export_uuid(host->uuid, &attachment->uuid);
		export_uuid(host->host_id, &attachment->host_id);
		memcpy(host->name, attachment->host, RBLK_NAME_SIZE);
		host->flags = cpu_to_le32((attachment->read_only ? RBLK_STATE_HOST_READ_ONLY : 0) |
					  (attachment->exclusive ? RBLK_STATE_HOST_EXCLUSIVE : 0) |
					  (attachment->outdated ? RBLK_STATE_HOST_OUTDATED : 0));
		host->stamp = cpu_to_le32(attachment->stamp);
		host->pr_done = cpu_to_le64(attachment->pr_done);
		host++;
	}
	state->pr = export->pr;
	version = export->record.version;
	rblkt_drop_lock();

	state->disk = export->seal;
	state->lineage = export->record.lineage;
	state->head.nr_hosts = cpu_to_le32(host - state->hosts);
	state->head.incarnation = cpu_to_le64(atomic64_read(&export->incarnation));
	return version;
}

static int rblkt_record(struct rblkt_export *export, u32 flags, struct rblk_reason *why)
{
	struct rblk_state *state = kvzalloc(sizeof(*state), GFP_KERNEL);
	u64 version = READ_ONCE(export->record.version);
	int err;

	if (state) {
		version = rblkt_record_gather(export, state);
		state->head.flags = cpu_to_le32(flags);
		err = rblkt_state_write(export->id, state, export->record.synced ?
					RBLKT_WRITE_CHANGES : RBLKT_WRITE_ALL, why);
		export->record.synced = !err;
		kvfree(state);
	} else {
		err = rblk_explain(why, -ENOMEM, "out of memory");
	}

	rblkt_take_lock();
	export->record.version_tried = version;
	if (!err)
		export->record.version_recorded = version;
	rblkt_drop_lock();
	wake_up_all(&export->changed);
	return err;
}

static void rblkt_record_work(struct work_struct *work)
{
	struct rblkt_export *export = container_of(work, struct rblkt_export, record.work.work);
	struct rblk_reason why;

	if (!rblkt_record(export, 0, &why))
		return;
	/* The file may still name a host that has been revoked. */
	pr_err_ratelimited("%s: %s\n", rblkt_export_name(export), why.text);
	queue_delayed_work(export->admin_wq, &export->record.work, RBLKT_RECORD_RETRY);
}

void rblkt_record_init(struct rblkt_record *record)
{
	INIT_DELAYED_WORK(&record->work, rblkt_record_work);
	INIT_LIST_HEAD(&record->hosts);
}

void rblkt_record_add(struct rblkt_attachment *attachment)
{
	lockdep_assert_held(&rblkt_lock);

	list_add_tail(&attachment->record_entry, &attachment->export->record.hosts);
}

/* The last takes its place, so that the rest of the file stays as it is. */
void rblkt_record_remove(struct rblkt_attachment *attachment)
{
	struct list_head *last = attachment->export->record.hosts.prev;

	lockdep_assert_held(&rblkt_lock);

	if (last != &attachment->record_entry)
		list_move(last, &attachment->record_entry);
	list_del(&attachment->record_entry);
}

/* Returns the version that will have the attachments as they are now. */
u64 rblkt_record_soon(struct rblkt_export *export)
{
	lockdep_assert_held(&rblkt_lock);

	if (!export->has_state_file)
		return 0;
	WRITE_ONCE(export->record.version, export->record.version + 1);
	mod_delayed_work(export->admin_wq, &export->record.work, 0);
	return export->record.version;
}

/* What to tell a host that must wait for @version. */
enum rblk_control_status rblkt_record_status(const struct rblkt_export *export, u64 version,
					     struct rblk_wire_held *held)
{
	lockdep_assert_held(&rblkt_lock);

	if (export->record.version_recorded >= version)
		return RBLK_CONTROL_OK;
	if (export->record.version_tried >= version)
		return RBLK_CONTROL_CANNOT_RECORD;
	held->cause = cpu_to_le32(RBLK_CAUSE_RECORDING);
	return RBLK_CONTROL_TRY_AGAIN;
}

/* Hosts that shared the export cannot all keep it once it is not shared. */
static int rblkt_check_sharing(const struct rblkt_export *export,
			       const struct rblk_state *state, struct rblk_reason *why)
{
	unsigned int i, count = le32_to_cpu(state->head.nr_hosts);

	if (export->settings.shared || count == 1)
		return 0;
	for (i = 0; i < count; i++)
		if (!(le32_to_cpu(state->hosts[i].flags) & RBLK_STATE_HOST_READ_ONLY))
			return rblk_explain(why, -EUSERS,
					    "%u hosts that shared this disk are waiting for it, so it must be shared again",
					    count);
	return 0;
}

static int rblkt_uuid_compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uuid_t));
}

/* They are kept only so that each can be told why. */
static int rblkt_outdate_hosts(struct rblkt_export *export, const struct rblk_state *state)
{
	unsigned int i, count = le32_to_cpu(state->head.nr_hosts);
	struct rblkt_record *record = &export->record;

	pr_warn("%s: its disk was written while it was stopped, so none of its hosts can resume\n",
		rblkt_export_name(export));
	record->outdated = kvmalloc_array(count, sizeof(*record->outdated), GFP_KERNEL);
	if (!record->outdated)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		import_uuid(&record->outdated[i], state->hosts[i].uuid);
	sort(record->outdated, count, sizeof(*record->outdated), rblkt_uuid_compare, NULL);
	record->nr_outdated = count;
	return 0;
}

bool rblkt_record_outdated(const struct rblkt_export *export, const uuid_t *uuid)
{
	return bsearch(uuid, export->record.outdated, export->record.nr_outdated, sizeof(*uuid),
		       rblkt_uuid_compare);
}

void rblkt_record_forget_outdated(struct rblkt_record *record)
{
	kvfree(record->outdated);
	record->outdated = NULL;
	record->nr_outdated = 0;
}

static int rblkt_restore_host(struct rblkt_export *export, const struct rblk_state_host *host)
{
	struct rblkt_attachment *attachment;

	rblkt_take_lock();
	attachment = rblkt_attachment_create(export, host);
	if (attachment)
		attachment->established = true;
	rblkt_drop_lock();
	return attachment ? 0 : -ENOMEM;
}

static int rblkt_restore_hosts(struct rblkt_export *export, const struct rblk_state *state)
{
	unsigned int i, count = le32_to_cpu(state->head.nr_hosts);
	int err = 0;

	rblkt_loans_expect_hosts();
	for (i = 0; i < count && !err; i++)
		err = rblkt_restore_host(export, &state->hosts[i]);
	return err;
}

/* The writes may be its own, through another host to which the export has moved. */
static int rblkt_keep_writers_claim(struct rblkt_export *export, const struct rblk_state *state)
{
	struct rblk_state_host writer = state->hosts[0];
	u32 flags = le32_to_cpu(writer.flags);

	if ((flags & RBLK_STATE_HOST_READ_ONLY) ||
	    (export->settings.shared && !(flags & RBLK_STATE_HOST_EXCLUSIVE)))
		return 0;
	writer.flags |= cpu_to_le32(RBLK_STATE_HOST_OUTDATED);
	return rblkt_restore_host(export, &writer);
}

static int rblkt_record_restore(struct rblkt_export *export,
				const struct rblk_state *state, struct rblk_reason *why)
{
	int err;

	if (!state->head.nr_hosts)
		return 0;
	if (le32_to_cpu(state->head.flags) & RBLK_STATE_FLUSHED)
		atomic64_set(&export->incarnation, le64_to_cpu(state->head.incarnation));

	err = rblkt_check_sharing(export, state, why) ?: rblkt_seal_check(export, state, why);
	if (!err && (le32_to_cpu(state->hosts[0].flags) & RBLK_STATE_HOST_OUTDATED))
		err = -ESTALE;
	if (err == -ESTALE)
		err = rblkt_outdate_hosts(export, state) ?: rblkt_keep_writers_claim(export, state);
	else if (!err)
		err = rblkt_restore_hosts(export, state);
	else
		return err;
	return err ? rblk_explain(why, err, "out of memory") : 0;
}

/* Whether that start of the export was this one, or led to it. */
bool rblkt_record_descends(const struct rblkt_record *record, __le64 instance)
{
	unsigned int i;

	for (i = 0; i < RBLK_STATE_MAX_STARTS && record->lineage.instances[i]; i++)
		if (record->lineage.instances[i] == instance)
			return true;
	return false;
}

static void rblkt_record_inherit(struct rblkt_export *export, const struct rblk_state *state)
{
	const struct rblk_state_lineage *before = &state->lineage;
	struct rblk_state_lineage *lineage = &export->record.lineage;
	bool other_boot = state->disk.boot != export->seal.boot;

	if (!before->family)
		return;
	lineage->family = before->family;
	memcpy(lineage->instances + 1, before->instances,
	       sizeof(before->instances) - sizeof(*before->instances));
	lineage->counts[0].sectors_written = state->disk.sectors_written;
	lineage->counts[0].boot = state->disk.boot;
	memcpy(lineage->counts + other_boot, before->counts,
	       sizeof(before->counts) - other_boot * sizeof(*before->counts));
}

/* For a worker. Gives a starting export its incarnation, and the hosts that may resume. */
int rblkt_record_open(struct rblkt_export *export, struct rblk_reason *why)
{
	struct rblk_state *state;
	int err;

	atomic64_set(&export->incarnation, get_random_u64());
	memset(&export->record.lineage, 0, sizeof(export->record.lineage));
	export->record.lineage.family = export->instance;
	export->record.lineage.instances[0] = export->instance;
	export->record.synced = false;
	memset(&export->pr, 0, sizeof(export->pr));
	export->pr_version = 0;
	if (!export->has_state_file)
		return 0;
	state = kvmalloc(sizeof(*state), GFP_KERNEL);
	if (!state)
		return rblk_explain(why, -ENOMEM, "out of memory");

	rblkt_seal_describe(export);
	err = rblkt_state_read(export->id, state, why) ?: rblkt_record_restore(export, state, why);
	if (!err) {
		rblkt_record_inherit(export, state);
		export->pr = state->pr;
		/* This takes out the marks of an orderly stop, before any host can write. */
		err = rblkt_record(export, 0, why);
	}
	kvfree(state);
	return err;
}

/* For a worker, once the export has no connection and the record's work is cancelled. */
int rblkt_record_close(struct rblkt_export *export, u32 flags, struct rblk_reason *why)
{
	return export->has_state_file ? rblkt_record(export, flags, why) : 0;
}
