// SPDX-License-Identifier: GPL-2.0
#include <signal.h>

#include "kernel/admin.h"
#include "kernel/gates.h"
#include "pool/change.h"
#include "pool/temporary.h"
#include "pool/volume.h"
#include "util/format.h"
#include "util/message.h"
#include "util/program.h"
#include "util/size.h"

struct change {
	const struct petition *petition;
	const struct petitioner *who;
	struct catalog catalog;
};

/* A volume that is about to be made. It owns its strings. */
struct birth {
	struct strings command;
	char *path;
	struct publication publication;
};

/* A fault of the target's own is none of the request's, so a script should try again. */
static int own_fault(int status)
{
	return status == EXIT_FAILURE ? EXIT_BUSY : status;
}

/* Leaves lvcreate's command for the caller to finish. The target's boot is to activate none. */
static int birth_begin(struct birth *birth, const struct change *change,
		       const struct pool_file *pool, const char *name, unsigned long long size)
{
	const struct lv *thin_pool;
	char *lv_name;
	int status;

	status = own_fault(pool_file_require_usable(pool)) ?:
		 rules_allow_another(&change->catalog, pool, name, change->who);
	thin_pool = status ? NULL : catalog_thin_pool(&change->catalog, pool);
	if (!thin_pool)
		return status ?: EXIT_BUSY;
	status = rules_allow_size(&change->catalog, pool, 0, rules_round(thin_pool, size)) ?:
		 own_fault(thin_pool_prepare(thin_pool));
	if (status)
		return status;

	lv_name = catalog_lv_name(name);
	birth->path = format("%s/%s", thin_pool->group, lv_name);
	birth->publication = (struct publication) { name, pool, birth->path };
	birth->command = lvm_command("lvcreate");
	strings_add_all(&birth->command, "--yes", "--name", lv_name, "--setactivationskip", "y");
	if (change->who->host_id)
		strings_add_format(&birth->command, "--addtag=" TAG_MAKER "%s",
				   change->who->host_id);
	if (change->who->ticket)
		strings_add_format(&birth->command, "--addtag=" TAG_TICKET "%s",
				   change->who->ticket);
	free(lv_name);
	return EXIT_SUCCESS;
}

/* @status is that of all since lvcreate succeeded. A failure leaves no volume. */
static int birth_finish(struct birth *birth, int status)
{
	status = status ?: volume_publish(&birth->publication);
	if (status)
		lvm_run("lvremove", "--yes", birth->path);
	return status;
}

static void birth_free(struct birth *birth)
{
	strings_free(&birth->command);
	free(birth->path);
}

/* With --snapshot, LVM would load dm-snapshot, which the monitor may not and does not need. */
static void add_origin(struct birth *birth, const struct pool_volume *origin, const char *access)
{
	strings_add_format(&birth->command, "--addtag=" TAG_FROM "%s", origin->name);
	strings_add_all(&birth->command, "--type", "thin", "--permission", access,
			origin->lv->path);
}

/* @snapshot is NULL unless it is a clone. */
static int create_new(const struct change *change, const struct pool_file *pool,
		      const struct pool_volume *snapshot)
{
	const struct petition *petition = change->petition;
	struct birth birth = {};
	int status;

	status = birth_begin(&birth, change, pool, petition->name,
			     snapshot ? snapshot->lv->size : petition->size);
	if (status)
		return status;
	strings_add_all(&birth.command, "--activate", "y", "--ignoreactivationskip");
	birth.publication.is_active = true;
	if (petition->temporary) {
		strings_add_format(&birth.command, "--addtag=" TAG_TEMPORARY "%s", petition->boot);
		birth.publication.owner = change->who->host_id;
	}
	if (snapshot) {
		add_origin(&birth, snapshot, "rw");
	} else {
		strings_add_format(&birth.command, "--virtualsize=%llub",
				   round_up(petition->size, 512));
		strings_add_all(&birth.command, "--thin", "--wipesignatures", "n",
				pool->settings.thin_pool);
	}
	status = program_run(&birth.command, NULL) ?: birth_finish(&birth, EXIT_SUCCESS);
	birth_free(&birth);
	return own_fault(status);
}

static bool is_as_asked(const struct petition *petition, const struct pool_volume *volume)
{
	return !volume_is_snapshot(volume) && !strcmp(volume->from, petition->from) &&
	       !strcmp(volume->temporary, petition->temporary ? petition->boot : "") &&
	       (*petition->from || volume->lv->size == rules_round(volume->lv, petition->size));
}

static int create_unless_there(const struct change *change, const struct pool_file *pool,
			       const struct pool_volume *snapshot)
{
	const struct pool_volume *volume = catalog_find(&change->catalog, change->petition->name);
	struct publication publication;

	if (!volume || volume->pool != pool || !rules_is_maker(volume, change->who))
		return create_new(change, pool, snapshot);
	if (!is_as_asked(change->petition, volume))
		return fail("%s exists already, with another size or kind", volume->name);
	if (!rules_has_ticket(volume, change->who)) {
		if (*volume->temporary && change->petition->unattached)
			return busy("the last temporary volume %s is still there", volume->name);
		note("%s exists already, and keeps its data", volume->name);
	}
	publication = publication_of(volume);
	return own_fault(volume_publish(&publication));
}

static int create(const struct change *change)
{
	const struct petition *petition = change->petition;
	const struct pool_volume *snapshot;
	const struct pool_file *pool;

	if (petition->temporary && (!change->who->host_id || !*petition->boot))
		return misuse("a temporary volume is its node's; ask from there, with ADDR/NAME");
	/* As at boot, when another pool has come up first */
	if (change->who->pools && pool_files_find(&change->catalog.pools, petition->pool) &&
	    !gate_exists(petition->pool))
		return busy("the pool %s is not up", petition->pool);
	if (*petition->pool) {
		pool = rules_find_pool(&change->catalog, petition->pool, change->who);
		return pool ? create_unless_there(change, pool, NULL) : EXIT_FAILURE;
	}
	snapshot = rules_find_volume(&change->catalog, petition->from, change->who);
	if (snapshot && !volume_is_snapshot(snapshot))
		return fail("%s is no snapshot; take one with 'rblk snapshot'", snapshot->name);
	return snapshot ? create_unless_there(change, snapshot->pool, snapshot) : EXIT_FAILURE;
}

/* With 0 seconds, that is the thaw. */
static int ask_to_freeze(const char *name, unsigned long long seconds)
{
	char *text = format("%llu", seconds);
	struct rblk_admin_reply reply;
	int err = ask_export(name, "freeze", text, &reply);

	free(text);
	if (!err)
		return EXIT_SUCCESS;
	explain_reply(name, &reply);
	note("no snapshot was taken; --no-freeze takes one as a power cut would leave the volume");
	return err == -EAGAIN || err == -ETIMEDOUT ? EXIT_BUSY : EXIT_FAILURE;
}

/* The snapshot is nobody's until the thaw has shown that the freeze lasted. */
static int take_frozen(struct birth *birth, const char *origin, unsigned long long seconds)
{
	int status = ask_to_freeze(origin, seconds), thaw_status;
	sigset_t all, before;

	if (status)
		return status;
	strings_add(&birth->command, "--addtag=" TAG_UNFINISHED);
	/* Or the writer would wait out the deadline. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	status = program_run(&birth->command, NULL);
	thaw_status = ask_to_freeze(origin, 0);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (status)
		return status;
	return birth_finish(birth, thaw_status ?:
			    lvm_run("lvchange", "--deltag", TAG_UNFINISHED, birth->path));
}

static int take_snapshot(const struct change *change, const struct pool_volume *origin)
{
	const struct petition *petition = change->petition;
	struct publication publication = publication_of(origin);
	struct birth birth = {};
	int status;

	status = birth_begin(&birth, change, origin->pool, petition->to, origin->lv->size);
	if (status)
		return status;
	birth.publication.is_snapshot = true;
	add_origin(&birth, origin, "r");

	/* Only an export that runs knows whether it has a writer. */
	if (petition->freeze)
		status = volume_publish(&publication) ?:
			 take_frozen(&birth, origin->name, petition->freeze);
	else
		status = program_run(&birth.command, NULL) ?: birth_finish(&birth, EXIT_SUCCESS);
	birth_free(&birth);
	return status;
}

/* One that an earlier command took must not pass for this moment's. */
static int snapshot_unless_there(const struct change *change)
{
	const struct pool_volume *origin, *taken;
	const struct petitioner *who = change->who;
	struct publication publication;

	origin = rules_find_volume(&change->catalog, change->petition->name, who);
	if (!origin)
		return EXIT_FAILURE;
	taken = catalog_find(&change->catalog, change->petition->to);
	if (!taken || taken->pool != origin->pool || !volume_is_snapshot(taken))
		return take_snapshot(change, origin);

	publication = publication_of(taken);
	if (volume_publish(&publication))
		return EXIT_FAILURE;
	if (rules_has_ticket(taken, who))
		return EXIT_SUCCESS;
	return fail("the snapshot %s was taken earlier; destroy it, or give this one another name",
		    taken->name);
}

static int resize(const struct change *change)
{
	const struct pool_volume *volume;
	unsigned long long size;
	char *text;
	int status;

	volume = rules_find_volume(&change->catalog, change->petition->name, change->who);
	if (!volume)
		return EXIT_FAILURE;
	size = rules_round(volume->lv, change->petition->size);
	if (volume_is_snapshot(volume))
		return fail("%s is a snapshot, and cannot change", volume->name);
	if (size < volume->lv->size) {
		text = format_size(volume->lv->size);
		note("%s has %s, and can only grow", volume->name, text);
		free(text);
		return EXIT_FAILURE;
	}
	/* LVM may have been killed between its record and the device. */
	if (size == volume->lv->size)
		return lvm_run("lvchange", "--refresh", volume->lv->path);

	text = format("%llub", size);
	status = rules_allow_size(&change->catalog, volume->pool, volume->lv->size, size) ?:
		 lvm_run("lvextend", "--size", text, volume->lv->path);
	free(text);
	return status;
}

/* Says why not. */
static bool can_read_every_pool(const struct change *change)
{
	const struct catalog *catalog = &change->catalog;

	for (size_t i = 0; i < catalog->pools.count; i++)
		if (rules_can_see(&catalog->pools.items[i], change->who) &&
		    !catalog_thin_pool(catalog, &catalog->pools.items[i]))
			return false;
	return true;
}

static int destroy(const struct change *change)
{
	const struct petition *petition = change->petition;
	const struct pool_volume *volume;
	bool is_unattached;

	if (!catalog_find(&change->catalog, petition->name)) {
		if (!can_read_every_pool(change))
			return EXIT_BUSY;
		if (petition->if_exists)
			return EXIT_SUCCESS;
	}
	volume = rules_find_volume(&change->catalog, petition->name, change->who);
	if (!volume)
		return EXIT_FAILURE;
	is_unattached = petition->unattached && *volume->temporary;
	return rules_allow_destroy(volume, change->who) ?:
	       volume_destroy(volume, is_unattached ? STOP_FORCE : STOP_IF_UNUSED);
}

int change_carry_out(const struct petition *petition, const struct petitioner *who)
{
	static int (*const actions[NR_VERBS])(const struct change *change) = {
		[VERB_CREATE] = create,
		[VERB_SNAPSHOT] = snapshot_unless_there,
		[VERB_RESIZE] = resize,
		[VERB_DESTROY] = destroy,
	};
	struct change change = { petition, who };
	struct lock lock;
	int status;

	status = pools_lock(&lock) ?: catalog_read(&change.catalog) ?:
		 temporary_sweep(&change.catalog, who, petition);
	status = own_fault(status) ?: actions[petition->verb](&change);
	catalog_free(&change.catalog);
	lock_release(&lock);
	return status;
}
