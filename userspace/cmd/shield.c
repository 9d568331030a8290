// SPDX-License-Identifier: GPL-2.0
#include <common/text.h>

#include "cmd/command.h"
#include "config/config.h"
#include "config/entry.h"
#include "host/blockdev.h"
#include "host/diskid.h"
#include "host/locate.h"
#include "host/lvm.h"
#include "host/system.h"
#include "kernel/exports.h"
#include "kernel/gone-disk.h"
#include "kernel/index.h"
#include "kernel/suspended.h"
#include "pool/catalog.h"
#include "stack/unstack.h"
#include "util/attr.h"
#include "util/folders.h"
#include "util/format.h"
#include "util/ini-file.h"
#include "util/list.h"
#include "util/message.h"

static struct {
	const char *export;
} options;

/* What an export's file says of its disk. It owns its strings, each of which may be NULL. */
struct claim {
	char *name;
	char *device;
	char *id;
	char *disk_id;
};

struct disk {
	const char *node;
	char *id;		/* or NULL */
	const char *links;	/* those that udev is about to make */
};

static void claim_clear(struct claim *claim)
{
	free(claim->name);
	free(claim->device);
	free(claim->id);
	free(claim->disk_id);
	*claim = (struct claim) {};
}

static int take_setting(void *context, const struct ini_setting *setting)
{
	struct claim *claim = context;
	char **member = NULL;

	if (!strcmp(setting->name, "device"))
		member = &claim->device;
	else if (!strcmp(setting->name, "id"))
		member = &claim->id;
	else if (!strcmp(setting->name, "disk-id"))
		member = &claim->disk_id;
	if (member && !*member)
		*member = format("%s", setting->value);
	return EXIT_SUCCESS;
}

/* Not by entry_read(): the disk needs its shield even if a setting is bad or a key is missing. */
static struct claim read_claim(const char *name)
{
	char *path = config_path(CONFIG_DIR, KIND_EXPORT, name), *text = NULL;
	struct claim claim = { .name = format("%s", name) };
	struct rblk_reason why;

	notes_keep();
	if (!rblk_name_check(name, &why) && !ini_file_load(path, &text))
		ini_file_parse(text, take_setting, &claim);
	free(notes_take());
	free(text);
	free(path);
	return claim;
}

static bool has_word(const char *words, const char *word)
{
	char *list = format(" %s ", words), *item = format(" %s ", word);
	bool found = strstr(list, item);

	free(item);
	free(list);
	return found;
}

/* A kernel name proves nothing: after this boot it may be that of the host's own disk. */
static bool claims(const struct claim *claim, const struct disk *disk)
{
	const char *id = claim->disk_id ?: claim->id;

	if (id && diskid_is_derived(id)) {
		if (!disk->id || strcmp(id, disk->id))
			return false;
		if (!claim->device || locate_yields_to_id(claim->device))
			return true;
	}
	if (!claim->device || !strcmp(claim->device, disk->node))
		return false;
	return has_word(disk->links, claim->device) ||
	       blockdev_number(claim->device) == blockdev_number(disk->node);
}

static bool find_file_among(const struct strings *names, const struct disk *disk,
			    struct claim *claim)
{
	for (size_t i = 0; i < names->count && !claim->name; i++) {
		*claim = read_claim(names->items[i]);
		if (!claims(claim, disk))
			claim_clear(claim);
	}
	return claim->name;
}

/* Any file may claim it, but that of the export which has it open is the likeliest. */
static bool find_file(const struct disk *disk, struct claim *claim)
{
	char *dir = blockdev_sysfs_dir(disk->node);
	struct strings user = {}, names = {};

	if (!dir || !index_add_user(&user, dir) || !find_file_among(&user, disk, claim)) {
		config_list(CONFIG_DIR, KIND_EXPORT, &names);
		find_file_among(&names, disk, claim);
	}
	strings_free(&names);
	strings_free(&user);
	free(dir);
	return claim->name;
}

/* A disk that comes back has another name, and its old one may be any disk's. */
static bool is_disk_of(const struct export_state *export, const struct disk *disk)
{
	/* A state file of format 1 has no disk_id, and may be years out of use. */
	if (export_is(export, EXPORT_SUSPENDED))
		return disk->id && !strcmp(export->settings.disk_id, disk->id);
	if (gone_disk_is_awaited(export))
		return disk->id && !strcmp(gone_disk_id(export) ?: "", disk->id);
	return !export_is(export, EXPORT_STOPPED) &&
	       blockdev_number(export->settings.device) == blockdev_number(disk->node);
}

static bool find_among(const struct exports *exports, const struct disk *disk, struct claim *claim)
{
	for (size_t i = 0; i < exports->count && !claim->name; i++) {
		const struct export_state *export = &exports->items[i];

		if (is_disk_of(export, disk))
			claim->name = format("%s", export->name);
	}
	return claim->name;
}

static bool find_export(const struct disk *disk, struct claim *claim)
{
	struct exports exports = exports_read_bare(index_exports_near(disk->node));
	struct exports suspended = {};
	bool found = find_among(&exports, disk, claim);

	if (!found && disk->id) {
		suspended = suspended_read(&exports);
		found = find_among(&suspended, disk, claim);
	}
	exports_free(&suspended);
	exports_free(&exports);
	return found;
}

/* LVM activates it before its export starts. */
static bool find_pool_volume(const struct disk *disk, struct claim *claim)
{
	char *dir = blockdev_sysfs_dir(disk->node);
	char *mapper_name = dir ? attr_read(dir, "dm/name") : NULL;
	char *volume = mapper_name ? lvm_volume_of_mapping(mapper_name) : NULL;

	claim->name = volume ? catalog_export_name(volume) : NULL;
	free(volume);
	free(mapper_name);
	free(dir);
	return claim->name;
}

/* @device may be NULL. */
static bool find_claim(struct udev_device *device, const char *links, struct claim *claim)
{
	const char *node = device ? udev_device_get_devnode(device) : NULL;
	struct disk disk = { .node = node, .links = links };
	bool found;

	if (!node)
		return false;
	disk.id = diskid_derive(node);
	found = find_pool_volume(&disk, claim) || find_file(&disk, claim) ||
		find_export(&disk, claim);
	free(disk.id);
	return found;
}

/* The entry of a partition is the node's work only if the whole disk is exported. */
static bool is_foreign(const char *link, bool owns_table)
{
	if (skip_prefix(link, "disk/by-uuid/") || skip_prefix(link, "disk/by-label/"))
		return true;
	return !owns_table && (skip_prefix(link, "disk/by-partuuid/") ||
			       skip_prefix(link, "disk/by-partlabel/") ||
			       skip_prefix(link, "gpt-auto-root"));
}

/* The export could not start without the link that its file names. */
static void print_claim(const struct claim *claim, const char *links, bool owns_table)
{
	char *copy = format("%s", links), *kept = NULL;

	for (char *rest = copy; rest;) {
		const char *path = strsep(&rest, " "), *link = skip_prefix(path, "/dev/");

		if (link && (!is_foreign(link, owns_table) || !strcmp(path, claim->device ?: "")))
			append_word(&kept, link);
	}
	printf("RBLK_EXPORT=%s\nRBLK_LINKS=%s\n", claim->name, kept ?: "");
	free(kept);
	free(copy);
}

static bool is_on_volume(const char *node)
{
	struct disk_stack stack = blockdev_stack(node);
	bool found = false;

	for (size_t i = 1; i < stack.count; i++)
		found = found || skip_prefix(basename(stack.dirs[i]), "rblk");
	blockdev_stack_free(&stack);
	return found;
}

/* The links come by way of the environment, since a node chooses some of their names. */
static int print_properties(const char *node)
{
	const char *links = getenv("DEVLINKS") ?: "";
	struct udev *udev = or_exit(udev_new());
	struct udev_device *device, *whole;
	struct claim claim = {};

	device = udev_device_new_from_devnum(udev, 'b', blockdev_number(node));
	whole = udev_device_get_parent_with_subsystem_devtype(device, "block", "disk");
	if (find_claim(device, links, &claim))
		print_claim(&claim, links, true);
	else if (find_claim(whole, "", &claim))
		print_claim(&claim, links, false);
	if (is_on_volume(node))
		puts("RBLK_ON_VOLUME=1");
	claim_clear(&claim);
	udev_device_unref(device);
	udev_unref(udev);
	return EXIT_SUCCESS;
}

/* An initramfs that is older than the file has not known of it. */
static int release_disk(const char *name)
{
	struct claim claim = read_claim(name);
	char *node = claim.device ? blockdev_kernel_path(claim.device) : NULL;
	struct disk disk = { .node = node, .id = node ? diskid_derive(node) : NULL, .links = "" };

	if (node && claims(&claim, &disk))
		unstack_if_idle(blockdev_number(node));
	free(disk.id);
	free(node);
	claim_clear(&claim);
	return EXIT_SUCCESS;
}

static int run_shield(const struct arguments *args)
{
	struct rblk_reason why;
	char *node = NULL;
	int status;

	if (!options.export == !args->operands[0])
		return misuse("shield needs either DEVICE or --export NAME");
	if (options.export && rblk_name_check(options.export, &why))
		return misuse("%s", why.text);
	if (options.export)
		return require_root("shield") ?: release_disk(options.export);

	status = blockdev_resolve(args->operands[0], &node) ?: print_properties(node);
	free(node);
	return status;
}

const struct command shield_command = {
	.name = "shield",
	.operands = { "[DEVICE]" },
	.summary = "for udev, to leave exported disks alone",
	.details = "Print udev's properties for DEVICE: RBLK_EXPORT if it, or the disk that it is\n"
		   "a partition of, is exported or has an export's file; RBLK_LINKS, those of\n"
		   "$DEVLINKS that it then keeps; and RBLK_ON_VOLUME if it is built on a volume.\n"
		   "The udev rules and the systemd units run this.",
	.options = {
		{ "export", "NAME", .value = &options.export,
		  .help = "instead, stop unused md and LVM on its disk" },
	},
	.run = run_shield,
};
