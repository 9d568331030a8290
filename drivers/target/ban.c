// SPDX-License-Identifier: GPL-2.0
/*
 * A ban takes effect at once, under rblkt_lock, so of two hosts that ban each other only
 * the first succeeds. It is done once it is in the roster's file, and the host's last bio has
 * ended. Nothing here waits under the lock: the same request is made until it is done.
 *
 * The state file of an export that is stopped may still name the host. So an attachment has a
 * stamp, and an export that starts revokes those that are older than a ban, lifted or not.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/sysfs.h>
#include <linux/timekeeping.h>
#include <linux/uuid.h>

#include <common/text.h>
#include <common/validate.h>

#include "attachment.h"
#include "ban.h"
#include "conn.h"
#include "export.h"
#include "locks.h"
#include "rights.h"
#include "roster-file.h"

#define RBLKT_BAN_POLL	(HZ / 100)

/* What is asked, by a node or an administrator. On the asker's stack. */
struct rblkt_ban {
	enum rblk_ban_action action;
	bool may_be_unknown;
	bool is_applied;		/* so that it does not undo a later one while it waits */
	const char *text;		/* a legal name, which may spell an id */
	const char *asker;		/* for the log */
	struct rblk_host subject;
	bool has_io;			/* the subject may still have some in a disk */
	enum rblk_standing standing;
	struct rblk_reason why;		/* of CANNOT_RECORD */
};

static struct rblk_host rblkt_host_from_wire(const u8 *id, const u8 *name)
{
	struct rblk_host host;

	memcpy(host.id, id, sizeof(host.id));
	rblk_name_from_wire(host.name, name);
	return host;
}

/* Under its host's latest name. */
static struct rblk_host rblkt_host_of(const struct rblkt_attachment *attachment)
{
	const char *name = rblk_roster_name(rblkt_roster, attachment->host_id.b);
	struct rblk_host host = {};

	if (!*name)
		name = *attachment->later_name ? attachment->later_name : attachment->host;
	export_uuid(host.id, &attachment->host_id);
	strscpy(host.name, name, sizeof(host.name));
	return host;
}

/* If its name is banned, so is its id from now on, with all that it has attached. */
static void rblkt_enrol_host(const struct rblk_host *host)
{
	struct rblk_host name = {};

	rblkt_roster_enrol(host);
	strscpy(name.name, host->name, sizeof(name.name));
	if (rblk_roster_bans(rblkt_roster, &name) &&
	    rblk_roster_ban(rblkt_roster, &name, ktime_get_real_seconds())) {
		rblkt_roster_record_bans();
		rblkt_bans_enforce();
	}
}

/* For one that a grant has admitted. Enrols it, and returns false if it is banned. */
bool rblkt_meet_host(const u8 id[RBLK_UUID_SIZE], const u8 name[RBLK_NAME_SIZE])
{
	struct rblk_host host = rblkt_host_from_wire(id, name);

	lockdep_assert_held(&rblkt_lock);

	rblkt_enrol_host(&host);
	return !rblk_roster_bans(rblkt_roster, &host);
}

u32 rblkt_ban_stamp(void)
{
	u32 stamp = rblk_roster_stamp(rblkt_roster, ktime_get_real_seconds());

	lockdep_assert_held(&rblkt_lock);

	/* So that the next ban is later, even if the clock is set back. */
	rblkt_roster->head.latest_ban = cpu_to_le32(stamp);
	return stamp;
}

static void rblkt_enforce(struct rblkt_attachment *attachment, void *unused)
{
	struct rblk_host host = rblkt_host_of(attachment);

	if (attachment->banned || !rblk_roster_has_banned(rblkt_roster, &host, attachment->stamp))
		return;
	/* If its export is not running, its connections are ending already. */
	if (attachment->export->state == RBLKT_RUNNING)
		rblkt_attachment_ban(attachment);
}

void rblkt_bans_enforce(void)
{
	rblkt_attachments_visit(rblkt_enforce, NULL);
}

/* For an attachment that has a connection. Bans it, if that name has been banned since it began. */
void rblkt_hear_name(struct rblkt_attachment *attachment, const u8 name[RBLK_NAME_SIZE])
{
	struct rblk_host host = rblkt_host_from_wire(attachment->host_id.b, name);

	lockdep_assert_held(&rblkt_lock);

	strscpy(attachment->later_name, host.name, sizeof(attachment->later_name));
	rblkt_enrol_host(&host);
	rblkt_enforce(attachment, NULL);
}

/* For an export that has just begun to run, before the lock is dropped. */
void rblkt_bans_enforce_on(struct rblkt_export *export)
{
	struct rblkt_attachment *attachment, *next;

	list_for_each_entry_safe(attachment, next, &export->attachments, entry) {
		struct rblk_host host = rblkt_host_of(attachment);

		rblkt_roster_enrol(&host);
		rblkt_enforce(attachment, NULL);
	}
}

/* A full roster may have forgotten a host that is still attached. */
static void rblkt_recall(struct rblkt_attachment *attachment, void *context)
{
	const struct rblk_host *subject = context;
	struct rblk_host host = rblkt_host_of(attachment);

	if (*subject->name ? !strcasecmp(host.name, subject->name) :
			     !memcmp(host.id, subject->id, sizeof(host.id)))
		rblkt_roster_enrol(&host);
}

static void rblkt_look_for_io(struct rblkt_attachment *attachment, void *context)
{
	struct rblkt_ban *ban = context;
	struct rblk_host host;

	if (!attachment->nr_conns ||
	    (!attachment->banned && attachment->export->state == RBLKT_RUNNING))
		return;
	host = rblkt_host_of(attachment);
	ban->has_io |= rblk_roster_links(rblkt_roster, &ban->subject, &host);
}

/* What spells an id is never taken for a name, which any host could choose. */
static void rblkt_find_subject(struct rblkt_ban *ban)
{
	uuid_t id;

	if (strlen(ban->text) == UUID_STRING_LEN && !uuid_parse(ban->text, &id))
		export_uuid(ban->subject.id, &id);
	else
		strscpy(ban->subject.name, ban->text, sizeof(ban->subject.name));
}

static void rblkt_ban_apply(struct rblkt_ban *ban)
{
	if (ban->action == RBLK_BAN_LIFT && rblk_roster_lift(rblkt_roster, &ban->subject)) {
		pr_notice("%s is unfenced, by %s\n", ban->text, ban->asker);
		rblkt_roster_record_bans();
	}
	if (ban->action != RBLK_BAN_IMPOSE)
		return;
	if (ban->may_be_unknown &&
	    rblk_roster_standing(rblkt_roster, &ban->subject) == RBLK_STANDING_UNKNOWN)
		rblkt_roster_enrol(&ban->subject);
	if (rblk_roster_ban(rblkt_roster, &ban->subject, ktime_get_real_seconds())) {
		pr_notice("%s is fenced, by %s\n", ban->text, ban->asker);
		rblkt_roster_record_bans();
		rblkt_bans_enforce();
	}
}

/* Returns OK with the standing, TRY_AGAIN, UNKNOWN_HOST or CANNOT_RECORD. */
static enum rblk_control_status rblkt_ban_step(struct rblkt_ban *ban)
{
	enum rblk_control_status status;

	lockdep_assert_held(&rblkt_lock);

	rblkt_attachments_visit(rblkt_recall, &ban->subject);
	if (!ban->is_applied)
		rblkt_ban_apply(ban);
	ban->is_applied = true;
	ban->standing = rblk_roster_standing(rblkt_roster, &ban->subject);
	if (ban->standing == RBLK_STANDING_UNKNOWN)
		return ban->may_be_unknown && ban->action != RBLK_BAN_IMPOSE ?
		       RBLK_CONTROL_OK : RBLK_CONTROL_UNKNOWN_HOST;

	status = rblkt_roster_status(&ban->why);
	ban->has_io = false;
	if (ban->standing == RBLK_STANDING_BANNED)
		rblkt_attachments_visit(rblkt_look_for_io, ban);
	if (ban->standing == RBLK_STANDING_BANNED && (ban->has_io || status != RBLK_CONTROL_OK))
		ban->standing = RBLK_STANDING_PARTLY;

	if (ban->action == RBLK_BAN_INQUIRE)
		return RBLK_CONTROL_OK;
	if (ban->action == RBLK_BAN_IMPOSE && ban->has_io)
		return RBLK_CONTROL_TRY_AGAIN;
	return status;
}

/* Only with a key, since without one any user of the node could ask. */
static enum rblk_control_status rblkt_may_ban(struct rblkt_conn *conn,
					      const struct rblk_wire_control *request)
{
	enum rblk_control_status status, refusal = RBLK_CONTROL_NO_EXPORT;
	struct rblkt_export *export = NULL;

	while ((export = rblkt_export_after(export))) {
		if (!export->settings.fencing || export->settings.read_only ||
		    !rblkt_listen_covers(&export->settings.listen, &conn->local))
			continue;
		status = rblkt_authenticate(&export->settings.allow, &export->keys, conn, request);
		if (status == RBLK_CONTROL_OK && !conn->key)
			status = RBLK_CONTROL_NEEDS_KEY;
		if (status == RBLK_CONTROL_OK && rblkt_right(export, conn) == RBLK_MAY_WRITE)
			return status;
		refusal = rblkt_better_refusal(refusal, status);
	}
	return refusal;
}

static enum rblk_control_status rblkt_ban_if_entitled(struct rblkt_ban *ban,
						      const struct rblk_host *asker)
{
	const struct rblk_host *subject = &ban->subject;

	if (ban->action != RBLK_BAN_INQUIRE && rblk_roster_suspects(rblkt_roster, asker))
		return RBLK_CONTROL_BANNED;
	rblkt_enrol_host(asker);
	/* It could never be told that this was done. */
	if (ban->action == RBLK_BAN_IMPOSE &&
	    ((*subject->name && !strcasecmp(subject->name, asker->name)) ||
	     rblk_roster_links(rblkt_roster, subject, asker)))
		return RBLK_CONTROL_ONESELF;
	return rblkt_ban_step(ban);
}

enum rblk_control_status rblkt_ban_for_host(struct rblkt_conn *conn,
					    const struct rblk_wire_control *request,
					    struct rblk_wire_control *answer)
{
	const struct rblk_wire_ban *wire = &request->ban;
	struct rblk_host asker = rblkt_host_from_wire(wire->host_id, wire->host_name);
	struct rblkt_ban ban = {
		.action		= le32_to_cpu(wire->action),
		.may_be_unknown	= le32_to_cpu(wire->flags) & RBLK_BAN_MAY_BE_UNKNOWN,
		.text		= (const char *)wire->subject,
		.asker		= asker.name,
		.is_applied	= !memcmp(wire, &conn->awaited_ban, sizeof(*wire)),
	};
	enum rblk_control_status status;

	if (!(conn->features & RBLK_FEATURE_BANS) || conn->attachment || !rblkt_ban_legal(wire))
		return RBLK_CONTROL_INVALID;
	rblkt_find_subject(&ban);

	rblkt_take_lock();
	status = rblkt_may_ban(conn, request);
	if (status == RBLK_CONTROL_OK)
		status = rblkt_ban_if_entitled(&ban, &asker);
	rblkt_drop_lock();
	conn->awaited_ban = status == RBLK_CONTROL_TRY_AGAIN ? *wire : (struct rblk_wire_ban) {};
	if (status == RBLK_CONTROL_OK)
		answer->standing = cpu_to_le32(ban.standing);
	return status;
}

static int rblkt_ban_await(struct rblkt_ban *ban, struct rblk_reason *why)
{
	enum rblk_control_status status;

	for (;;) {
		rblkt_take_lock();
		status = rblkt_ban_step(ban);
		rblkt_drop_lock();
		if (status != RBLK_CONTROL_TRY_AGAIN)
			break;
		if (fatal_signal_pending(current))
			return rblk_explain(why, -EINTR, "interrupted before it was done");
		schedule_timeout_killable(RBLKT_BAN_POLL);
	}
	if (status == RBLK_CONTROL_UNKNOWN_HOST)
		return rblk_explain(why, -ESRCH, "this target has met no host of that name or id");
	if (status == RBLK_CONTROL_CANNOT_RECORD)
		return rblk_explain(why, -EIO, "that is done, but would not outlast a restart: %s",
				    ban->why.text);
	if (ban->action == RBLK_BAN_IMPOSE && ban->standing == RBLK_STANDING_FREE)
		return rblk_explain(why, -ECANCELED, "it was unfenced before that was done");
	return 0;
}

/* @text is HOST, and then perhaps the word "unknown". */
int rblkt_ban_for_admin(enum rblk_ban_action action, char *text, enum rblk_standing *standing,
			struct rblk_reason *why)
{
	struct rblkt_ban ban = { .action = action, .asker = "this host" };
	int err;

	text = strim(text);
	ban.text = strsep(&text, " \t");
	ban.may_be_unknown = text;
	if (text && strcmp(skip_spaces(text), "unknown"))
		return rblk_explain(why, -EINVAL, "only 'unknown' may follow the host");
	err = rblk_name_check(ban.text, why) ?: rblkt_roster_load(why);
	if (err)
		return err;
	rblkt_find_subject(&ban);
	err = rblkt_ban_await(&ban, why);
	*standing = ban.standing;
	return err;
}

/* A line for each name, which is empty for a host that is known only by its id. */
ssize_t rblkt_bans_show(char *page)
{
	struct rblk_reason why;
	int length = rblkt_roster_load(&why);

	rblkt_take_lock();
	for (u32 i = 0; i < le32_to_cpu(rblkt_roster->head.nr_hosts) && length >= 0; i++) {
		const struct rblk_roster_host *entry = &rblkt_roster->hosts[i];

		if (!(le32_to_cpu(entry->flags) & RBLK_ROSTER_BANNED))
			continue;
		if (length + RBLK_NAME_SIZE < SZ_4K)
			length += sysfs_emit_at(page, length, "%s\n", entry->name);
		else
			length = -EFBIG;
	}
	rblkt_drop_lock();
	return length;
}
