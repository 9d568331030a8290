// SPDX-License-Identifier: GPL-2.0
/*
 * Ids name state files and stand in SPECs, so the id of a disk must never
 * change: keep the order of the sources, their prefixes and the escapes as
 * rblk(8) gives them. Nothing here needs a udev daemon.
 */
#include <blkid.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <sodium.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <common/text.h>

#include "host/blockdev.h"
#include "host/diskid.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

#define PLAIN_CHARS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-"
#define LOOP_PREFIX	"loop-"
#define LOOP_BYTES	16
#define RANDOM_DIGITS	16

struct source {
	const char *kind;
	const char *file;
	/* Optional. Takes over @id, and returns the final one or NULL. */
	char *(*refine)(char *id, const char *dir);
};

static char *discard(char *id)
{
	free(id);
	return NULL;
}

static char *if_legal(char *id)
{
	struct rblk_reason why;

	return id && rblk_id_check(id, &why) ? discard(id) : id;
}

/* Reversible, so that different texts give different ids. */
static char *escape(const char *text, size_t length)
{
	char *escaped = or_exit(calloc(length + 1, strlen(":ff")));
	char *next = escaped;

	for (size_t i = 0; i < length; i++) {
		if (strchr(PLAIN_CHARS, text[i]))
			*next++ = text[i];
		else if (text[i] == ' ')
			*next++ = '_';
		else
			next += sprintf(next, ":%02x", (unsigned char)text[i]);
	}
	return escaped;
}

/* Returns NULL if @text is only padding or zeroes. */
static char *make_id(const char *kind, const char *text)
{
	char *escaped, *id;

	if (!text[strspn(text, WHITE_SPACE "0-")])
		return NULL;
	text += strspn(text, WHITE_SPACE);
	escaped = escape(text, trimmed_length(text));
	id = format("%s-%s", kind, escaped);
	free(escaped);
	return id;
}

/* Takes over @id. @tag is no hex digit, so that it cannot be taken for an escape. */
static char *add_number(char *id, char tag, const char *dir, const char *file)
{
	char *number = attr_read(dir, file);
	char *longer = id && number ? format("%s:%c%s", id, tag, number) : NULL;

	free(number);
	free(id);
	return longer;
}

static bool has_file(const char *dir, const char *file)
{
	char *text = attr_read(dir, file);
	bool found = text;

	free(text);
	return found;
}

/* An array with no superblock gets a new UUID each time it is built. */
static char *require_superblock(char *id, const char *dir)
{
	char *version = attr_read(dir, "md/metadata_version");
	bool lasting = version && strcmp(version, "none");

	free(version);
	return lasting ? id : discard(id);
}

/* The namespaces of an NVMe controller share its serial number. */
static char *add_namespace(char *id, const char *dir)
{
	return has_file(dir, "nsid") ? add_number(id, 'n', dir, "nsid") : id;
}

static const struct source sources[] = {
	{ "wwid",	"wwid" },
	{ "wwid",	"device/wwid" },
	{ "dm",		"dm/uuid" },
	{ "md",		"md/uuid",		require_superblock },
	{ "serial",	"device/serial",	add_namespace },
	{ "serial",	"serial",		add_namespace },
};

static char *id_from_source(const struct source *source, const char *dir)
{
	char *text = attr_read(dir, source->file);
	char *id = text ? make_id(source->kind, text) : NULL;

	free(text);
	return if_legal(id && source->refine ? source->refine(id, dir) : id);
}

static char *id_of_disk(const char *dir)
{
	char *id = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(sources) && !id; i++)
		id = id_from_source(&sources[i], dir);
	return id;
}

static char *id_from_entry(blkid_probe probe, const char *dir)
{
	const char *scheme, *uuid;
	char *id;

	if (blkid_probe_lookup_value(probe, "PART_ENTRY_SCHEME", &scheme, NULL) ||
	    blkid_probe_lookup_value(probe, "PART_ENTRY_UUID", &uuid, NULL))
		return NULL;
	id = make_id("part", uuid);

	/* Outside GPT a PARTUUID names a slot, which the next partition there inherits. */
	return if_legal(strcmp(scheme, "gpt") ? add_number(id, 's', dir, "start") : id);
}

static char *id_from_table(const char *path, const char *dir)
{
	blkid_probe probe = blkid_new_probe_from_filename(path);
	char *id;

	if (!probe)
		return NULL;
	blkid_probe_enable_superblocks(probe, false);
	blkid_probe_enable_partitions(probe, true);
	blkid_probe_set_partitions_flags(probe, BLKID_PARTS_ENTRY_DETAILS);
	id = blkid_do_safeprobe(probe) ? NULL : id_from_entry(probe, dir);
	blkid_free_probe(probe);
	return id;
}

/* @id_of_whole gives the id of the disk in a directory. */
static char *id_from_disk(const char *dir, char *(*id_of_whole)(const char *dir))
{
	char *parent, *id;

	if (!has_file(dir, "partition"))
		return id_of_whole(dir);
	parent = format("%s/..", dir);
	id = add_number(id_of_whole(parent), 'p', dir, "partition");
	free(parent);
	return if_legal(add_number(id, 's', dir, "start"));
}

static char *id_of_device(const char *path, char *(*id_of_whole)(const char *dir))
{
	char *dir = blockdev_sysfs_dir(path), *id = NULL;

	if (!dir)
		return NULL;
	if (has_file(dir, "partition"))
		id = id_from_table(path, dir);
	id = id ?: id_from_disk(dir, id_of_whole);
	free(dir);
	return id;
}

static char *to_hex(const unsigned char *bytes, size_t count)
{
	return sodium_bin2hex(or_exit(malloc(2 * count + 1)), 2 * count + 1, bytes, count);
}

/* What NFS would call it: mostly the inode and its generation. Returns NULL if there is none. */
static char *handle_of(const char *path)
{
	struct file_handle *handle = or_exit(malloc(sizeof(*handle) + MAX_HANDLE_SZ));
	char *text = NULL;
	int mount;

	handle->handle_bytes = MAX_HANDLE_SZ;
	if (!name_to_handle_at(AT_FDCWD, path, handle, &mount, 0))
		text = to_hex(handle->f_handle, handle->handle_bytes);
	free(handle);
	return text;
}

/* An inode's number is soon used again, and neither its path nor its device's number lasts. */
static char *describe_file(const char *path, const struct statx *file)
{
	char *text = handle_of(path), *birth;

	if (!(file->stx_mask & STATX_BTIME))
		return text;
	text = text ?: format("%llu", file->stx_ino);
	birth = format("%lld.%09u", file->stx_btime.tv_sec, file->stx_btime.tv_nsec);
	append_word(&text, birth);
	free(birth);
	return text;
}

/* The path in sysfs may lead elsewhere by now. One who may not ask starts no export either. */
static bool is_backing_file(const char *dir, const struct statx *file)
{
	char *real = realpath(dir, NULL);
	char *node = format("/dev/%s", basename(real ?: dir));
	int fd = open(node, O_RDONLY | O_CLOEXEC);
	bool same = fd < 0 && errno == EACCES;
	struct loop_info64 loop;

	if (fd >= 0) {
		same = !ioctl(fd, LOOP_GET_STATUS64, &loop) && loop.lo_inode == file->stx_ino &&
		       loop.lo_device == makedev(file->stx_dev_major, file->stx_dev_minor);
		close(fd);
	}
	free(node);
	free(real);
	return same;
}

static char *describe_backing(const char *dir)
{
	char *path = attr_read(dir, "loop/backing_file"), *text = NULL;
	struct statx file;

	if (path && !statx(AT_FDCWD, path, 0, STATX_TYPE | STATX_INO | STATX_BTIME, &file) &&
	    is_backing_file(dir, &file))
		text = S_ISBLK(file.stx_mode) ? id_of_device(path, id_of_disk) :
						describe_file(path, &file);
	free(path);
	return text;
}

static char *id_of_loop(const char *dir)
{
	char *text = add_number(describe_backing(dir), 'o', dir, "loop/offset"), *hex, *id;
	unsigned char digest[crypto_hash_sha256_BYTES];

	if (!text)
		return NULL;
	crypto_hash_sha256(digest, (const unsigned char *)text, strlen(text));
	hex = to_hex(digest, LOOP_BYTES);
	id = format(LOOP_PREFIX "%s", hex);
	free(hex);
	free(text);
	return id;
}

static char *id_of_disk_or_loop(const char *dir)
{
	return id_of_disk(dir) ?: id_of_loop(dir);
}

bool diskid_is_random(const char *id)
{
	return strspn(skip_prefix(id, "random-") ?: "", "0123456789abcdef") == RANDOM_DIGITS;
}

bool diskid_is_derived(const char *id)
{
	/* Stored files may have an id of the user's own with this prefix, such as loop-a. */
	if (strspn(skip_prefix(id, LOOP_PREFIX) ?: "", "0123456789abcdef") == 2UL * LOOP_BYTES)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		if (skip_prefix(skip_prefix(id, sources[i].kind) ?: "", "-"))
			return true;
	return skip_prefix(id, "part-");
}

char *diskid_derive(const char *path)
{
	return id_of_device(path, id_of_disk_or_loop);
}

bool diskid_matches(const char *path, const char *id)
{
	char *own = diskid_derive(path);
	bool same = own && !strcmp(own, id);

	free(own);
	return same;
}
