// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "host/blockdev.h"
#include "host/mapper.h"
#include "stack/layer.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

static struct layer_id id_of(enum layer_kind kind, dev_t number)
{
	return (struct layer_id) { kind, number };
}

static struct layer_id id_of_place(struct place place)
{
	return id_of(place.is_device ? LAYER_DEVICE : LAYER_FILE_SYSTEM, place.number);
}

/* The result lasts until the next call. */
static struct layer *add_layer(struct layers *layers, struct layer_id id, const char *name)
{
	struct layer *layer;

	layers->items = grow(layers->items, layers->count, sizeof(*layer));
	layer = &layers->items[layers->count++];
	*layer = (struct layer) { .id = id, .name = format("%s", name) };
	return layer;
}

/* Neither need exist. */
static void add_link(struct layers *layers, struct layer_id lower, struct layer_id upper)
{
	layers->links = grow(layers->links, layers->nr_links, sizeof(*layers->links));
	layers->links[layers->nr_links++] = (struct link) { lower, upper };
}

/* Returns 0 if @dir is no device's. */
static dev_t number_in(const char *dir, const char *file)
{
	char *text = attr_read(dir, file), *rest = text;
	unsigned int major_number = text ? strtoul(text, &rest, 10) : 0;
	dev_t number = text ? makedev(major_number, strtoul(rest + 1, NULL, 10)) : 0;

	free(text);
	return number;
}

static struct layer_id device_in(const char *dir)
{
	return id_of(LAYER_DEVICE, number_in(dir, "dev"));
}

/* Takes over @dirs, which are the sysfs folders of devices. */
static void rest_on_devices(struct layers *layers, struct layer_id upper, glob_t dirs)
{
	for (size_t i = 0; i < dirs.gl_pathc; i++)
		add_link(layers, device_in(dirs.gl_pathv[i]), upper);
	globfree(&dirs);
}

static bool ask_loop(const char *device, struct place *place)
{
	int fd = open(device, O_RDONLY | O_CLOEXEC);
	struct loop_info64 info;
	bool is_known;

	if (fd < 0)
		return false;
	is_known = !ioctl(fd, LOOP_GET_STATUS64, &info);
	if (is_known)
		*place = (struct place) { info.lo_rdevice ?: info.lo_device, info.lo_rdevice != 0 };
	close(fd);
	return is_known;
}

/* Its file may be deleted, or in another namespace. */
static void link_loop(struct layers *layers, const struct layer *device)
{
	char *file = attr_read(device->dir, "loop/backing_file");
	struct place place;

	if (file &&
	    (mounts_locate(&layers->mounts, file, &place) || ask_loop(device->name, &place)))
		add_link(layers, id_of_place(place), device->id);
	free(file);
}

/* A snapshot is spoilt in silence if its origin is written without it, so must outlast that. */
static void link_origin(struct layers *layers, const struct layer *device)
{
	glob_t siblings;

	if (!mapper_has_target(device->dir, "snapshot-origin"))
		return;
	siblings = find_paths("%s/slaves/*/holders/*", device->dir);
	for (size_t i = 0; i < siblings.gl_pathc; i++)
		if (mapper_has_target(siblings.gl_pathv[i], "snapshot"))
			add_link(layers, device_in(siblings.gl_pathv[i]), device->id);
	globfree(&siblings);
}

/* The devices that bcache makes have that folder too, but they are no members. */
static void add_bcache(struct layers *layers, const char *dir, const char *path, dev_t number)
{
	struct layer_id id = id_of(LAYER_BCACHE, number);
	glob_t folder = find_paths("%s/bcache", dir), holders;

	if (folder.gl_pathc && !skip_prefix(basename(dir), "bcache")) {
		add_layer(layers, id, path)->dir = format("%s", dir);
		add_link(layers, id_of(LAYER_DEVICE, number), id);
		holders = find_paths("%s/holders/*", dir);
		for (size_t i = 0; i < holders.gl_pathc; i++)
			add_link(layers, id, device_in(holders.gl_pathv[i]));
		globfree(&holders);
	}
	globfree(&folder);
}

static void add_device(struct layers *layers, const char *dir)
{
	char *path = format("/dev/%s", basename(dir));
	char *partition = attr_read(dir, "partition");
	dev_t number = number_in(dir, "dev");
	struct layer *device;

	device = add_layer(layers, id_of(LAYER_DEVICE, number), path);
	device->dir = format("%s", dir);
	device->volume = volumes_find_device(&layers->volumes, path);
	device->is_partition = partition;
	if (partition)
		add_link(layers, id_of(LAYER_DEVICE, number_in(dir, "../dev")), device->id);
	rest_on_devices(layers, device->id, find_paths("%s/slaves/*", dir));
	link_loop(layers, device);
	if (layers->scope == LAYERS_TO_TAKE_DOWN)
		link_origin(layers, device);

	add_link(layers, device->id, id_of(LAYER_FILE_SYSTEM, number));
	add_layer(layers, id_of(LAYER_FILE_SYSTEM, number), path);
	add_bcache(layers, dir, path, number);
	free(partition);
	free(path);
}

/* A mount names only one of the devices of a btrfs. */
static void link_btrfs(struct layers *layers, struct layer_id fs, dev_t source)
{
	glob_t members = find_paths("/sys/fs/btrfs/*/devices/*");

	for (size_t i = 0; i < members.gl_pathc; i++) {
		const char *dir = members.gl_pathv[i];
		int folder_length = basename(dir) - dir;

		if (number_in(dir, "dev") == source)
			rest_on_devices(layers, fs, find_paths("%.*s*", folder_length, dir));
	}
	globfree(&members);
}

/* Only the name of ext4's thread tells where an external journal is. */
static void link_journal(struct layers *layers, struct layer_id fs)
{
	struct layer *device = NULL;
	char *dir, *pid, *thread;

	for (size_t i = 0; i < layers->count && !device; i++)
		if (layers->items[i].dir && layers->items[i].id.number == fs.number)
			device = &layers->items[i];
	if (!device)
		return;
	dir = format("/sys/fs/ext4/%s", basename(device->dir));
	pid = attr_read(dir, "journal_task");
	free(dir);
	dir = format("/proc/%s", pid ?: "none");
	thread = attr_read(dir, "comm");
	if (thread && skip_prefix(thread, "jbd2/"))
		rest_on_devices(layers, fs, find_paths("/sys/class/block/%s", basename(thread)));
	free(thread);
	free(dir);
	free(pid);
}

static bool is_vital(const struct mount *mount)
{
	static const char *const targets[] = { "/", "/etc", "/usr", "/var" };

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (!mount->namespace && !strcmp(mount->target, targets[i]))
			return true;
	return false;
}

static struct layer *find_or_add_file_system(struct layers *layers, const struct mount *mount)
{
	for (size_t i = 0; i < layers->count; i++)
		if (layers->items[i].id.kind == LAYER_FILE_SYSTEM &&
		    layers->items[i].id.number == mount->number)
			return &layers->items[i];
	return add_layer(layers, id_of(LAYER_FILE_SYSTEM, mount->number), "");
}

static void add_file_system(struct layers *layers, const struct mount *mount)
{
	struct layer *fs = find_or_add_file_system(layers, mount);

	fs->is_vital |= is_vital(mount);
	if (!fs->mount) {
		fs->mount = mount;
		free(fs->name);
		fs->name = make_printable(format("%s", mount->target));
		if (skip_prefix(mount->type, "ext"))
			link_journal(layers, fs->id);
	}
	for (size_t i = 0; i < mount->nr_sources; i++) {
		add_link(layers, id_of_place(mount->sources[i]), fs->id);
		if (!strcmp(mount->type, "btrfs"))
			link_btrfs(layers, fs->id, mount->sources[i].number);
	}
}

/* Has @other been mounted on a folder on the way to @mount? */
static bool shadows(const struct mount *other, const struct mount *mount)
{
	return other->parent_id == mount->parent_id && !is_vital(other) &&
	       *(skip_prefix(mount->target, other->target) ?: "") == '/';
}

/* No namespace can do without its root. A vital file system loses only its inner mounts. */
static void add_mount(struct layers *layers, const struct mount *mount)
{
	struct layer_id id = id_of(LAYER_MOUNT, mount->id);
	struct layer *layer;

	if (is_vital(mount) || !strcmp(mount->target, "/"))
		return;
	layer = add_layer(layers, id, mount->target);
	make_printable(layer->name);
	layer->mount = mount;
	if (!find_or_add_file_system(layers, mount)->is_vital)
		add_link(layers, id_of(LAYER_FILE_SYSTEM, mount->number), id);
	add_link(layers, id_of(LAYER_MOUNT, mount->parent_id), id);
	for (size_t i = 0; i < layers->mounts.count; i++)
		if (shadows(&layers->mounts.items[i], mount))
			add_link(layers, id, id_of(LAYER_MOUNT, layers->mounts.items[i].id));
}

static void add_swap_areas(struct layers *layers)
{
	struct libmnt_iter *iter = or_exit(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_table *table = or_exit(mnt_new_table());
	struct libmnt_fs *area;
	struct place place;

	mnt_table_parse_swaps(table, NULL);
	for (dev_t i = 0; !mnt_table_next_fs(table, iter, &area); i++) {
		add_layer(layers, id_of(LAYER_SWAP, i), mnt_fs_get_source(area));
		if (mounts_locate(&layers->mounts, mnt_fs_get_source(area), &place))
			add_link(layers, id_of_place(place), id_of(LAYER_SWAP, i));
	}
	mnt_unref_table(table);
	mnt_free_iter(iter);
}

static void add_exports(struct layers *layers)
{
	for (size_t i = 0; i < layers->exports.count; i++) {
		const struct export_state *export = &layers->exports.items[i];
		struct layer_id id = id_of(LAYER_EXPORT, i);

		if (export_is(export, EXPORT_STOPPED))
			continue;
		add_layer(layers, id, export->name)->export = export;
		add_link(layers, id_of(LAYER_DEVICE, blockdev_number(export->settings.device)), id);
	}
}

static int compare_layers(const void *one, const void *other)
{
	const struct layer_id *a = &((const struct layer *)one)->id;
	const struct layer_id *b = &((const struct layer *)other)->id;

	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return (a->number > b->number) - (a->number < b->number);
}

struct layer *layers_find(const struct layers *layers, enum layer_kind kind, dev_t number)
{
	struct layer wanted = { .id = { kind, number } };

	return bsearch(&wanted, layers->items, layers->count, sizeof(wanted), compare_layers);
}

/* Drops those that lead nowhere. */
static void resolve_links(struct layers *layers)
{
	size_t kept = 0;

	qsort(layers->items, layers->count, sizeof(*layers->items), compare_layers);
	for (size_t i = 0; i < layers->nr_links; i++) {
		struct link link = layers->links[i];

		link.lower = layers_find(layers, link.lower_id.kind, link.lower_id.number);
		link.upper = layers_find(layers, link.upper_id.kind, link.upper_id.number);
		if (!link.lower || !link.upper || link.lower == link.upper)
			continue;
		link.next_up = link.lower->links_up;
		link.lower->links_up = &layers->links[kept];
		layers->links[kept++] = link;
	}
	layers->nr_links = kept;
}

void layers_read(struct layers *layers, enum layers_scope scope)
{
	glob_t devices = find_paths("/sys/class/block/*");

	*layers = (struct layers) {
		.scope = scope,
		.mounts = mounts_read(),
		.volumes = volumes_read_all(),
		.exports = exports_read_all(),
	};
	for (size_t i = 0; i < devices.gl_pathc; i++)
		add_device(layers, devices.gl_pathv[i]);
	for (size_t i = 0; i < layers->mounts.count; i++)
		add_file_system(layers, &layers->mounts.items[i]);
	for (size_t i = 0; i < layers->mounts.count; i++)
		add_mount(layers, &layers->mounts.items[i]);
	add_swap_areas(layers);
	add_exports(layers);
	resolve_links(layers);
	globfree(&devices);
}

void layers_free(struct layers *layers)
{
	for (size_t i = 0; i < layers->count; i++) {
		free(layers->items[i].name);
		free(layers->items[i].dir);
	}
	free(layers->items);
	free(layers->links);
	mounts_free(&layers->mounts);
	volumes_free(&layers->volumes);
	exports_free(&layers->exports);
}
