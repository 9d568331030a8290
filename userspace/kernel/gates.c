// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/admin.h"
#include "kernel/gates.h"
#include "kernel/scan.h"
#include "kernel/target.h"
#include "util/format.h"
#include "util/message.h"

struct strings gates_list(void)
{
	return scan_names(POOLS_DIR, "");
}

bool gate_exists(const char *name)
{
	char *dir = format(POOLS_DIR "/%s", name);
	bool exists = !access(dir, F_OK);

	free(dir);
	return exists;
}

bool gate_read(const char *name, struct export_settings *access)
{
	char *dir = format(POOLS_DIR "/%s", name);
	bool is_open = scan_field(dir, &EXPORT_SETTING(key)->field, access) &&
		       scan_field(dir, &EXPORT_SETTING(allow)->field, access);

	free(dir);
	return is_open;
}

bool gate_matches(const char *name, const struct export_settings *access)
{
	struct export_settings shown = {};
	bool same;

	same = gate_read(name, &shown) &&
	       export_setting_matches(EXPORT_SETTING(key), access, &shown) &&
	       export_setting_matches(EXPORT_SETTING(allow), access, &shown);
	export_settings_free(&shown);
	return same;
}

/* Returns 0 or a negative errno. A key comes before the grants and goes after them. */
static int write_access(const char *dir, const struct export_settings *access)
{
	if (mkdir(dir, 0755) && errno != EEXIST)
		return -errno;
	if (access->key)
		return attr_write(dir, "key", access->key) ?:
		       attr_write(dir, "allow", access->allow);
	return attr_write(dir, "allow", access->allow) ?: attr_write(dir, "key", "\n");
}

static int explain_open_error(const char *name, int err)
{
	if (err == -ENOENT)
		return fail("the loaded rblk_target is too old for pools; run 'rblk reload'");
	if (err == -ENOSPC)
		return fail("cannot open the pool %s: a host has at most %d", name, MAX_POOLS);
	if (err == -EADDRINUSE)
		return fail("another RDMA service has port %d", RBLK_DEFAULT_PORT);
	return fail("cannot open the pool %s: %s", name, strerror(-err));
}

int gate_open(const char *name, const struct export_settings *access)
{
	bool was_open = gate_exists(name);
	char *dir;
	int err;

	if (require_target())
		return EXIT_FAILURE;
	dir = format(POOLS_DIR "/%s", name);
	err = write_access(dir, access);
	if (err && !was_open)
		rmdir(dir);
	free(dir);
	return err ? explain_open_error(name, err) : EXIT_SUCCESS;
}

int gate_close(const char *name)
{
	char *dir = format(POOLS_DIR "/%s", name);
	int status = EXIT_SUCCESS;

	if (rmdir(dir) && errno != ENOENT)
		status = fail("cannot remove %s: %s", dir, strerror(errno));
	free(dir);
	return status;
}

int gates_close_all(void)
{
	struct strings names = gates_list();
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < names.count; i++)
		status = gate_close(names.items[i]) ?: status;
	strings_free(&names);
	return status;
}
