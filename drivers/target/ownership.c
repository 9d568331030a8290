// SPDX-License-Identifier: GPL-2.0
/*
 * When an attachment gives way to a newcomer. A writer may have dirty data, so it
 * does only if somebody asked for that: by a takeover, by giving the export a
 * lease, or by being its own host and no longer having it. Never to a reader.
 */
#include <common/text.h>
#include <core/auth.h>

#include "attachment.h"
#include "conn.h"
#include "export.h"
#include "locks.h"
#include "ownership.h"
#include "record.h"

#define RBLKT_FOR_EVER		UINT_MAX
/* Longer than a live host's connection is silent, should two hosts have one id. */
#define RBLKT_ABANDONED_MS	6000U
#define RBLKT_CONTEST_GAP	(5 * HZ)

/* Returns 0 if it has none. */
unsigned int rblkt_lease_ms(const struct rblkt_attachment *holder)
{
	unsigned int seconds = holder->export->settings.lease;

	if (seconds == RBLK_NO_LEASE && holder->read_only)
		seconds = RBLK_DEFAULT_LEASE;
	return seconds * MSEC_PER_SEC;
}

/*
 * A writer from before the export was shared stays alone until it has heard of that.
 * Or it might miss the sharing altogether, and replay its writes over another's.
 */
static bool rblkt_takes_anyone(const struct rblkt_export *export)
{
	const struct rblkt_attachment *first;

	if (!export->settings.shared || list_empty(&export->attachments))
		return export->settings.shared;
	first = list_first_entry(&export->attachments, struct rblkt_attachment, entry);
	return !first->exclusive || first->leaving;
}

static bool rblkt_excludes(const struct rblkt_attachment *holder, bool read_only)
{
	return !holder->leaving && !rblkt_takes_anyone(holder->export) &&
	       !(holder->read_only && read_only);
}

/* If not, the export's many readers or sharers need not be asked one by one. */
static bool rblkt_any_may_exclude(const struct rblkt_export *export, bool read_only)
{
	return !rblkt_takes_anyone(export) &&
	       (!read_only || export->nr_writers > export->nr_leaving_writers);
}

static void rblkt_name_holder(const struct rblkt_attachment *holder, struct rblk_wire_held *held)
{
	memcpy(held->host_name, holder->host, RBLK_NAME_SIZE);
	held->flags = cpu_to_le32(holder->read_only ? RBLK_ATTACH_READ_ONLY : 0);
	held->silent_ms = cpu_to_le32(rblkt_silent_ms(holder));
}

void rblkt_list_holders(const struct rblkt_export *export, struct rblk_wire_listing *listing)
{
	bool has_writer = export->nr_writers > export->nr_leaving_writers;
	const struct rblkt_attachment *each;

	lockdep_assert_held(&rblkt_lock);

	listing->nr_holders = cpu_to_le32(export->nr_attachments - export->nr_leaving);
	list_for_each_entry(each, &export->attachments, entry) {
		if (!each->leaving && each->read_only != has_writer) {
			rblkt_name_holder(each, &listing->holder);
			return;
		}
	}
}

/* Tells a host that was revoked who has the export now, if anyone. */
void rblkt_name_successor(const struct rblkt_export *export, bool read_only,
			  struct rblk_wire_held *held)
{
	const struct rblkt_attachment *each, *latest = NULL;

	lockdep_assert_held(&rblkt_lock);

	if (!rblkt_any_may_exclude(export, read_only))
		return;
	list_for_each_entry(each, &export->attachments, entry)
		if (rblkt_excludes(each, read_only) &&
		    (!latest || rblkt_silent_ms(each) < rblkt_silent_ms(latest)))
			latest = each;
	if (latest)
		rblkt_name_holder(latest, held);
}

/* Enough of a writer's uuid for its own host to know it by, and for no other host. */
static __le32 rblkt_hint(const struct rblkt_attachment *holder,
			 const struct rblkt_newcomer *newcomer)
{
	if (holder->read_only || newcomer->read_only || uuid_is_null(&holder->host_id) ||
	    !uuid_equal(&holder->host_id, &newcomer->host_id))
		return 0;
	return rblk_uuid_hint(&holder->uuid);
}

static bool rblkt_abandoned(const struct rblkt_attachment *holder,
			    const struct rblkt_newcomer *newcomer)
{
	return newcomer->abandoned && newcomer->abandoned == rblkt_hint(holder, newcomer);
}

static bool rblkt_lease_applies(const struct rblkt_attachment *holder,
				const struct rblkt_newcomer *newcomer)
{
	return rblkt_lease_ms(holder) && !newcomer->is_patient &&
	       (holder->read_only || !newcomer->read_only);
}

static unsigned int rblkt_ms_left(unsigned int allowed_ms, unsigned long since)
{
	return allowed_ms - min(allowed_ms, rblk_ms_since(since));
}

/*
 * A holder's silence may be the fault of our own link. So it also gets time from
 * when a rival's request showed that this host can be reached.
 */
static unsigned int rblkt_contest(struct rblkt_attachment *holder,
				  const struct rblkt_newcomer *newcomer)
{
	unsigned int lease_ms = rblkt_lease_ms(holder);
	unsigned long heard = READ_ONCE(holder->heard);

	if (rblkt_abandoned(holder, newcomer))
		return rblkt_ms_left(min_not_zero(lease_ms, RBLKT_ABANDONED_MS), heard);
	if (!rblkt_lease_applies(holder, newcomer))
		return RBLKT_FOR_EVER;

	if (time_after_eq(jiffies, holder->contested_until))
		holder->contested_since = jiffies;
	holder->contested_until = jiffies + RBLKT_CONTEST_GAP;
	return max(rblkt_ms_left(lease_ms, heard),
		   rblkt_ms_left(min(lease_ms, RBLKT_CONTEST_MS), holder->contested_since));
}

/* Returns the one that keeps @newcomer out for longest, and for how many ms. */
static struct rblkt_attachment *rblkt_find_holder(struct rblkt_export *export,
						  const struct rblkt_newcomer *newcomer,
						  unsigned int *longest)
{
	struct rblkt_attachment *each, *holder = NULL;

	*longest = 0;
	if (!rblkt_any_may_exclude(export, newcomer->read_only))
		return NULL;
	list_for_each_entry(each, &export->attachments, entry) {
		unsigned int left;

		if (!rblkt_excludes(each, newcomer->read_only))
			continue;
		left = newcomer->takes_over ? 0 : rblkt_contest(each, newcomer);
		if (!holder || left > *longest ||
		    (left == *longest && rblkt_silent_ms(each) < rblkt_silent_ms(holder))) {
			holder = each;
			*longest = left;
		}
	}
	return holder;
}

static void rblkt_displace(struct rblkt_export *export, const struct rblkt_newcomer *newcomer)
{
	bool full = export->nr_attachments >= RBLK_STATE_MAX_HOSTS;
	struct rblkt_attachment *each, *next;

	if (!full && !rblkt_any_may_exclude(export, newcomer->read_only))
		return;
	list_for_each_entry_safe(each, next, &export->attachments, entry) {
		bool excludes = rblkt_excludes(each, newcomer->read_only);

		if (excludes && newcomer->takes_over)
			rblkt_attachment_revoke(each, "was taken over");
		else if (excludes && rblkt_abandoned(each, newcomer))
			rblkt_attachment_revoke(each, "was replaced by its own host");
		else if (excludes || (full && rblkt_lease_applies(each, newcomer) &&
				      rblkt_silent_ms(each) > rblkt_lease_ms(each)))
			rblkt_attachment_revoke(each, "was silent past its lease");
	}
}

/* Revokes whoever keeps @newcomer out, or else nobody. */
enum rblk_control_status rblkt_make_room(struct rblkt_export *export, struct rblkt_conn *conn,
					 const struct rblkt_newcomer *newcomer,
					 struct rblk_wire_held *held)
{
	const struct rblkt_attachment *holder;
	enum rblk_control_status status;
	unsigned int left;

	lockdep_assert_held(&rblkt_lock);

	holder = rblkt_find_holder(export, newcomer, &left);
	if (left) {
		rblkt_name_holder(holder, held);
		held->hint = rblkt_hint(holder, newcomer);
		if (left != RBLKT_FOR_EVER)
			held->lease_ms = cpu_to_le32(le32_to_cpu(held->silent_ms) + left);
		return RBLK_CONTROL_HELD;
	}
	/* If the newcomer could not be recorded, the holder would go for nothing. */
	if (holder) {
		if (!conn->trial_version)
			conn->trial_version = rblkt_record_soon(export);
		status = rblkt_record_status(export, conn->trial_version, held);
		if (status != RBLK_CONTROL_OK)
			return status;
	}

	rblkt_displace(export, newcomer);
	return export->nr_attachments < RBLK_STATE_MAX_HOSTS ?
	       RBLK_CONTROL_OK : RBLK_CONTROL_NO_RESOURCES;
}
