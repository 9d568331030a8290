// SPDX-License-Identifier: GPL-2.0
/*
 * A petition outlives its connection, since a ruling can take longer than a handshake may.
 * Its host asks after it by its ticket. The monitor waits in poll() on a file in sysfs,
 * and not in a call, which would pin the module.
 */
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/slab.h>

#include <common/acl.h>
#include <common/text.h>
#include <common/validate.h>
#include <core/auth.h>
#include <rblk/fabric.h>

#include "ban.h"
#include "conn.h"
#include "locks.h"
#include "petition.h"
#include "pool.h"

/* Far fewer than the handshakes, which their hosts take up while they ask. */
#define RBLKT_MAX_PETITIONS	64
#define RBLKT_HOST_PETITIONS	8
/* Each keeps its place this long at least, so those two limit the rate as well. */
#define RBLKT_SHORTEST_STAY_MS	1000
/* Since its host last asked. Longer than it takes to connect again. */
#define RBLKT_FORGOTTEN_MS	20000
#define RBLKT_UNATTENDED_MS	10000

static_assert(RBLKT_POOL_LIST_SIZE + RBLK_PETITION_SIZE + 4 * RBLK_NAME_SIZE <
	      RBLK_ADMIN_ANSWER_SIZE);

enum rblkt_petition_state {
	RBLKT_WAITING,
	RBLKT_TAKEN,
	RBLKT_RULED,
	RBLKT_CLOSED,		/* its host has been answered */
};

/* Under rblkt_lock. Only rblkt_prune() and the unloading free it. */
struct rblkt_petition {
	struct list_head entry;
	u64 number;
	enum rblkt_petition_state state;
	unsigned long arrived;
	unsigned long asked;
	struct sockaddr_storage peer;
	struct rblk_key *key;		/* or NULL */
	struct rblk_wire_petition wire;
	char ruling[RBLK_RULING_SIZE];
};

/* Under rblkt_lock. Oldest first. */
static LIST_HEAD(rblkt_petitions);
static unsigned long rblkt_monitor_heard;
static u64 rblkt_last_number;

static struct kobject *rblkt_petitions_dir;

static void rblkt_petition_free(struct rblkt_petition *petition)
{
	list_del(&petition->entry);
	rblk_key_put(petition->key);
	kfree(petition);
}

static void rblkt_prune(void)
{
	struct rblkt_petition *each, *next;

	lockdep_assert_held(&rblkt_lock);

	list_for_each_entry_safe(each, next, &rblkt_petitions, entry)
		if (each->state == RBLKT_CLOSED ?
		    rblk_ms_since(each->arrived) >= RBLKT_SHORTEST_STAY_MS :
		    rblk_ms_since(each->asked) >= RBLKT_FORGOTTEN_MS)
			rblkt_petition_free(each);
}

static ssize_t count_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	const struct rblkt_petition *each;
	unsigned int count = 0;

	rblkt_take_lock();
	rblkt_prune();
	list_for_each_entry(each, &rblkt_petitions, entry)
		count++;
	rblkt_drop_lock();
	return sysfs_emit(buf, "%u\n", count);
}

static struct kobj_attribute rblkt_count_attr = __ATTR_RO(count);

static struct rblkt_petition *rblkt_petition_find(const struct rblkt_conn *conn,
						  const struct rblk_wire_petition *wire)
{
	struct rblkt_petition *each;

	list_for_each_entry(each, &rblkt_petitions, entry)
		if (rblk_same_host(&each->peer, &conn->peer) &&
		    rblk_key_same(each->key, conn->key) &&
		    !memcmp(&each->wire, wire, sizeof(*wire)))
			return each;
	return NULL;
}

static bool rblkt_room_for_petition(const struct sockaddr_storage *peer)
{
	unsigned int all = 0, same_host = 0;
	const struct rblkt_petition *each;

	list_for_each_entry(each, &rblkt_petitions, entry) {
		all++;
		same_host += rblk_same_host(&each->peer, peer);
	}
	return all < RBLKT_MAX_PETITIONS && same_host < RBLKT_HOST_PETITIONS;
}

static struct rblkt_petition *rblkt_petition_add(const struct rblkt_conn *conn,
						 const struct rblk_wire_petition *wire)
{
	struct rblkt_petition *petition;

	if (!rblkt_room_for_petition(&conn->peer))
		return NULL;
	petition = kzalloc(sizeof(*petition), GFP_KERNEL);
	if (!petition)
		return NULL;
	petition->number = ++rblkt_last_number;
	petition->state = RBLKT_WAITING;
	petition->arrived = jiffies;
	petition->peer = conn->peer;
	petition->key = rblk_key_get(conn->key);
	petition->wire = *wire;
	list_add_tail(&petition->entry, &rblkt_petitions);
	sysfs_notify(rblkt_petitions_dir, NULL, rblkt_count_attr.attr.name);
	return petition;
}

static enum rblk_control_status rblkt_petition_progress(struct rblkt_petition *petition,
							struct rblk_wire_control *answer)
{
	petition->asked = jiffies;
	if (petition->state < RBLKT_RULED &&
	    min(rblk_ms_since(petition->arrived), rblk_ms_since(rblkt_monitor_heard)) <
	    RBLKT_UNATTENDED_MS)
		return RBLK_CONTROL_TRY_AGAIN;

	/* So a monitor that starts later does not do what its host was told had failed. */
	petition->state = RBLKT_CLOSED;
	memcpy(answer->ruling, petition->ruling, sizeof(answer->ruling));
	return petition->ruling[0] ? RBLK_CONTROL_OK : RBLK_CONTROL_UNATTENDED;
}

enum rblk_control_status rblkt_petition(struct rblkt_conn *conn,
					const struct rblk_wire_control *request,
					struct rblk_wire_control *answer)
{
	const struct rblk_wire_petition *wire = &request->petition;
	struct rblkt_petition *petition;
	enum rblk_control_status status;

	if (!(conn->features & RBLK_FEATURE_POOLS) || conn->attachment ||
	    !rblkt_petition_legal(wire))
		return RBLK_CONTROL_INVALID;

	rblkt_take_lock();
	rblkt_prune();
	status = rblkt_pools_admit(conn, request);
	if (status == RBLK_CONTROL_OK && !rblkt_meet_host(wire->host_id, wire->host_name))
		status = RBLK_CONTROL_BANNED;
	if (status == RBLK_CONTROL_OK) {
		petition = rblkt_petition_find(conn, wire) ?: rblkt_petition_add(conn, wire);
		status = petition ? rblkt_petition_progress(petition, answer) :
				    RBLK_CONTROL_NO_RESOURCES;
	}
	rblkt_drop_lock();
	return status;
}

/* The pools are those that its host may change now, should a grant have gone since. */
static void rblkt_petition_describe(const struct rblkt_petition *petition, char *text)
{
	const struct rblk_wire_petition *wire = &petition->wire;
	char host[RBLK_NAME_SIZE];
	int length;

	rblk_name_from_wire(host, wire->host_name);
	length = scnprintf(text, RBLK_ADMIN_ANSWER_SIZE, "%llu\n%016llx\n%pISc\n%pUb\n%s\n%s\n",
			   petition->number, le64_to_cpu(wire->ticket), &petition->peer,
			   wire->host_id, host, wire->text);
	rblkt_pools_list(&petition->peer, petition->key, text + length);
}

/* Describes the oldest that waits in @answer, which stays empty if none does. */
int rblkt_petition_take(const char *text, char *answer, struct rblk_reason *why)
{
	bool afresh = !strcmp(text, "afresh"), is_busy = !strcmp(text, "busy");
	struct rblkt_petition *each;

	if (*text && !afresh && !is_busy)
		return rblk_explain(why, -EINVAL, "'%.32s' is neither 'afresh' nor 'busy'", text);

	rblkt_take_lock();
	rblkt_monitor_heard = jiffies;
	rblkt_prune();
	list_for_each_entry(each, &rblkt_petitions, entry) {
		if (afresh && each->state == RBLKT_TAKEN)
			each->state = RBLKT_WAITING;
		if (each->state == RBLKT_WAITING &&
		    !rblkt_meet_host(each->wire.host_id, each->wire.host_name))
			each->state = RBLKT_CLOSED;
		if (each->state == RBLKT_WAITING && !*answer && !is_busy) {
			each->state = RBLKT_TAKEN;
			rblkt_petition_describe(each, answer);
		}
	}
	rblkt_drop_lock();
	return 0;
}

/* @text is the petition's number, a space, and the ruling. */
int rblkt_petition_rule(char *text, struct rblk_reason *why)
{
	struct rblkt_petition *each;
	int err = -ENOENT;
	u64 number;

	if (kstrtou64(strsep(&text, " "), 10, &number) || !text || !*text)
		return rblk_explain(why, -EINVAL, "expected a petition's number and the ruling");

	rblkt_take_lock();
	list_for_each_entry(each, &rblkt_petitions, entry) {
		if (each->number == number && each->state < RBLKT_RULED) {
			each->state = RBLKT_RULED;
			strscpy(each->ruling, text, sizeof(each->ruling));
			err = 0;
		}
	}
	rblkt_drop_lock();
	return err ? rblk_explain(why, err, "nobody waits for that ruling") : 0;
}

int rblkt_petitions_init(void)
{
	int err;

	/* A monitor outlives the module, and may yet rule on a petition of the last. */
	rblkt_last_number = get_random_u64() >> 1;
	rblkt_monitor_heard = jiffies;
	rblkt_petitions_dir = kobject_create_and_add("petitions", &THIS_MODULE->mkobj.kobj);
	if (!rblkt_petitions_dir)
		return -ENOMEM;
	err = sysfs_create_file(rblkt_petitions_dir, &rblkt_count_attr.attr);
	if (err)
		kobject_put(rblkt_petitions_dir);
	return err;
}

/* Once there is no connection. */
void rblkt_petitions_exit(void)
{
	struct rblkt_petition *each, *next;

	sysfs_remove_file(rblkt_petitions_dir, &rblkt_count_attr.attr);
	kobject_put(rblkt_petitions_dir);
	list_for_each_entry_safe(each, next, &rblkt_petitions, entry)
		rblkt_petition_free(each);
}
