// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <sodium.h>
#include <sys/mount.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/blockdev.h"
#include "kernel/admin.h"
#include "kernel/volumes.h"
#include "ops/attach.h"
#include "ops/detach.h"
#include "pool/scratch.h"
#include "pool/scratch-fs.h"
#include "pool/send.h"
#include "util/format.h"
#include "util/message.h"

static int unmount_folder(const char *folder, enum scratch_removal how)
{
	if (!umount2(folder, UMOUNT_NOFOLLOW | (how == SCRATCH_BY_FORCE ? MNT_DETACH : 0)))
		return EXIT_SUCCESS;
	if (errno == EBUSY)
		return busy("%s is in use; end what uses it, or add --force", folder);
	return fail("cannot unmount %s: %s", folder, strerror(errno));
}

static int force_detach(const char *name)
{
	struct rblk_admin_reply reply;

	return detach_by_force(name, &reply) ? explain_reply(name, &reply) : EXIT_SUCCESS;
}

/* It may be mounted elsewhere too. But writes that cannot be flushed are no reason to stay. */
static int detach_if_closed(const struct volume_state *volume)
{
	char *notes;
	int status;

	notes_keep();
	status = detach_unless_used(volume->name, volume->device);
	notes = notes_take();
	if (status == EXIT_BUSY)
		note("%s", notes);
	else if (status)
		status = force_detach(volume->name);
	free(notes);
	return status;
}

/* By force, the detach comes first, so that the unmount has no target to wait for. */
static int take_down(const struct scratch *scratch, enum scratch_removal how)
{
	struct volumes volumes = volumes_read_named(scratch->name);
	const struct volume_state *volume = volumes.items;
	dev_t mounted = scratch_fs_mounted_at(scratch->folder);
	bool is_ours = mounted && (volume ? mounted == blockdev_number(volume->device) :
				   scratch_fs_is_orphan(mounted));
	int status = EXIT_SUCCESS;

	if (volume && how == SCRATCH_BY_FORCE)
		status = force_detach(volume->name);
	else if (is_ours && volume && volume_is(volume, VOLUME_RECONNECTING))
		status = busy("%s waits for its target; try again, or add --force",
			      scratch->folder);
	if (!status && is_ours)
		status = unmount_folder(scratch->folder, how);
	if (!status && volume && how == SCRATCH_IF_UNUSED)
		status = detach_if_closed(volume);
	if (!status && scratch->made_folder)
		rmdir(scratch->folder);
	volumes_free(&volumes);
	return status;
}

static int undo(const struct scratch *scratch, enum scratch_removal how)
{
	struct petition petition = { VERB_DESTROY, .if_exists = true, .unattached = true };

	return take_down(scratch, how) ?: petition_set_name(petition.name, scratch->name) ?:
	       petition_send(&petition, scratch->spec, scratch->key) ?: scratch_forget(scratch);
}

int scratch_remove(const char *folder, enum scratch_removal how)
{
	struct scratch scratch = {};
	struct lock lock;
	int status = scratch_lock(&lock, folder);

	if (!status && scratch_load(folder, &scratch))
		status = undo(&scratch, how);
	else if (!status && scratch_fs_mounted_at(folder))
		status = fail("what is mounted on %s is no scratch volume", folder);
	scratch_free(&scratch);
	lock_release(&lock);
	return status;
}

/* A temporary volume does not outlast its attachment. */
static bool is_attached(const struct scratch *scratch)
{
	struct volumes volumes = volumes_read_named(scratch->name);
	bool found = volumes.count;

	volumes_free(&volumes);
	return found;
}

int scratch_remove_leftovers(void)
{
	struct strings folders = scratch_list();
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < folders.count; i++) {
		struct scratch scratch = {};
		struct lock lock;

		if (scratch_lock(&lock, folders.items[i]))
			status = EXIT_FAILURE;
		else if (scratch_load(folders.items[i], &scratch) && !is_attached(&scratch))
			status = undo(&scratch, SCRATCH_IF_UNUSED) ?: status;
		scratch_free(&scratch);
		lock_release(&lock);
	}
	strings_free(&folders);
	return status;
}

static int create(const struct scratch *scratch)
{
	struct petition petition = { VERB_CREATE, .size = scratch->size, .temporary = true };
	struct rblk_reason why;
	struct rblk_spec spec;

	if (rblk_spec_parse(scratch->spec, &spec, &why))
		return misuse("%s", why.text);
	return petition_set_name(petition.name, scratch->name) ?:
	       petition_set_name(petition.pool, spec.export) ?:
	       petition_send(&petition, scratch->spec, scratch->key);
}

/* By the same paths and with the same options, but for the volume's name in place of the pool's */
static int attach(const struct scratch *scratch)
{
	const char *slash = strchr(scratch->spec, '/');
	char *spec = format("%.*s/%s%s", (int)(slash - scratch->spec), scratch->spec, scratch->name,
			    strchrnul(slash, ','));
	struct request request = {};
	struct rblk_reason why;
	bool was_there;
	int status;

	if (rblk_spec_parse(spec, &request.spec, &why))
		status = misuse("%s", why.text);
	else
		status = request_choose_key(&request, scratch->key) ?:
			 request_prepare(&request, strchr(spec, '/')) ?:
			 attach_send(&request, &was_there);
	if (status && attach_is_worth_repeating(&request))
		status = EXIT_BUSY;
	request_free(&request);
	free(spec);
	return status;
}

static int pass(struct scratch *scratch, bool *milestone)
{
	*milestone = true;
	return scratch_store(scratch);
}

static int furnish(struct scratch *scratch, const struct volume_state *volume)
{
	const char *device = volume->device;
	dev_t mounted = scratch_fs_mounted_at(scratch->folder);
	int status = attach_await_device(volume->name, device);

	if (!status && volume_is(volume, VOLUME_FAILED))
		status = fail("the volume of %s has failed; remove it with --remove: %s",
			      scratch->folder, volume->error);
	if (!status && mounted && mounted != blockdev_number(device))
		status = fail("something else is mounted on %s", scratch->folder);
	if (!status && !scratch->is_formatted)
		status = scratch_fs_make(scratch, device) ?: pass(scratch, &scratch->is_formatted);
	if (!status && !mounted)
		status = scratch_fs_mount(scratch, device);
	if (!status && !scratch->is_ready)
		status = scratch_fs_hand_over(scratch, device) ?: pass(scratch, &scratch->is_ready);
	return status;
}

/* From wherever it has got to. A failure before it is ready leaves nothing. */
static int advance(struct scratch *scratch)
{
	struct volumes volumes;
	int status = EXIT_SUCCESS;

	if (!is_attached(scratch)) {
		status = create(scratch);
		/* If it is made after all, it goes by itself, for want of a host. */
		if (status)
			return scratch_forget(scratch) ?: status;
		status = attach(scratch);
	}
	volumes = volumes_read_named(scratch->name);
	if (!status)
		status = volumes.count ? furnish(scratch, volumes.items) :
					 fail("%s was detached meanwhile", scratch->name);
	volumes_free(&volumes);
	if (status && !scratch->is_ready)
		undo(scratch, SCRATCH_IF_UNUSED);
	return status;
}

/* It tells an administrator whose it is, and is like no earlier one. */
static char *make_name(const char *folder)
{
	struct utsname host;
	char *name;

	uname(&host);
	name = format("scratch-%.*s-%.20s-%08x", (int)min(strcspn(host.nodename, "."), 20),
		      host.nodename, basename(folder), randombytes_random());
	for (char *c = name; *c; c++)
		if (!isascii(*c) || !isalnum(*c))
			*c = '-';
	return name;
}

static int begin(struct scratch *scratch)
{
	if (scratch_fs_mounted_at(scratch->folder))
		return fail("something else is mounted on %s", scratch->folder);
	if (scratch_fs_would_hide(scratch->folder))
		return fail("%s is not empty, and scratch would hide its files", scratch->folder);
	if (sodium_init() < 0)
		return fail("cannot start libsodium");
	scratch->name = make_name(scratch->folder);
	scratch->made_folder = access(scratch->folder, F_OK);
	return scratch_store(scratch) ?: advance(scratch);
}

static bool are_alike(const struct scratch *a, const struct scratch *b)
{
	return !strcmp(a->spec, b->spec) && !strcmp(a->key ?: "", b->key ?: "") &&
	       a->size == b->size && !strcmp(a->type, b->type) && a->uid == b->uid &&
	       a->gid == b->gid;
}

static int make_locked(struct scratch *wanted)
{
	struct scratch earlier;
	int status;

	if (!scratch_load(wanted->folder, &earlier))
		status = begin(wanted);
	else if (!is_attached(&earlier))
		status = undo(&earlier, SCRATCH_IF_UNUSED) ?: begin(wanted);
	else if (are_alike(&earlier, wanted))
		status = advance(&earlier);
	else
		status = fail("%s is scratch already, with other options; --remove destroys that",
			      wanted->folder);
	scratch_free(&earlier);
	return status;
}

int scratch_make(struct scratch *wanted)
{
	struct lock lock;
	int status = scratch_lock(&lock, wanted->folder) ?: make_locked(wanted);

	lock_release(&lock);
	return status;
}
