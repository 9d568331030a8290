// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <time.h>

#include "kernel/admin.h"
#include "kernel/gates.h"
#include "kernel/index.h"
#include "pool/temporary.h"
#include "pool/volume.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"

/* Until it has been attached, it holds nothing that could be lost. */
#define UNCLAIMED_SECONDS	600
/* Longer than a live host is silent, should two hosts have one id */
#define CRASHED_MS		6000

static unsigned long long count_departures(const char *name)
{
	char *dir = format(EXPORTS_DIR "/%s", name);
	unsigned long long count = attr_read_number(dir, "departures");

	free(dir);
	return count;
}

bool temporary_is_over(const struct export_state *export)
{
	struct stat info;
	struct hosts hosts;
	bool is_over;
	char *dir;

	if (!*export->settings.pool || !*export->settings.owner)
		return false;
	dir = format(EXPORTS_DIR "/%s", export->name);
	is_over = count_departures(export->name) ||
		  (!stat(dir, &info) && time(NULL) - info.st_ctime > UNCLAIMED_SECONDS);
	free(dir);
	if (!is_over)
		return false;
	hosts = hosts_read(export->name);
	is_over = !hosts.count;
	hosts_free(&hosts);
	return is_over;
}

static bool is_still_over(const char *name)
{
	struct exports exports = exports_read_named(name);
	bool is_over = exports.count && export_is(exports.items, EXPORT_RUNNING) &&
		       temporary_is_over(exports.items);

	exports_free(&exports);
	return is_over;
}

static int destroy_named(const char *name)
{
	const struct pool_volume *volume;
	struct catalog catalog;
	int status = catalog_read(&catalog);

	volume = catalog_find(&catalog, name);
	if (volume && *volume->temporary) {
		status = volume_destroy(volume, STOP_IF_UNUSED);
		if (!status)
			note("destroyed the temporary volume %s, which no host has", name);
	}
	catalog_free(&catalog);
	return status;
}

int temporary_destroy_if_over(const char *name)
{
	struct lock lock;
	int status = pools_lock(&lock);

	if (!status && is_still_over(name))
		status = destroy_named(name);
	lock_release(&lock);
	return status;
}

static bool has_live_host(const struct pool_volume *volume)
{
	struct exports exports = volume_read_export(volume);
	bool found = false;

	for (size_t i = 0; exports.count && i < exports.items->hosts.count; i++)
		found |= exports.items->hosts.items[i].silent_ms < CRASHED_MS;
	exports_free(&exports);
	return found;
}

static bool is_from_a_crash(const struct pool_volume *volume, const struct petitioner *who,
			    const char *boot)
{
	return *volume->temporary && *boot && strcmp(volume->temporary, boot) &&
	       rules_is_maker(volume, who) && rules_can_see(volume->pool, who) &&
	       !has_live_host(volume);
}

/* The monitor would come too late to keep its data from the next job. */
static bool is_asked_for_anew(const struct pool_volume *volume, const struct petitioner *who,
			      const struct petition *petition)
{
	struct exports exports;
	const struct hosts *hosts;
	bool was_left;

	if (petition->verb != VERB_CREATE || strcmp(volume->name, petition->name) ||
	    !*volume->temporary || !rules_is_maker(volume, who) ||
	    !rules_can_see(volume->pool, who) || rules_has_ticket(volume, who))
		return false;
	exports = volume_read_export(volume);
	hosts = exports.count ? &exports.items->hosts : &(struct hosts) {};
	if (petition->unattached && !strcmp(volume->temporary, petition->boot))
		was_left = !hosts_find_in_phase(hosts, HOST_CONNECTED);
	else
		was_left = exports.count && export_is(exports.items, EXPORT_RUNNING) &&
			   !hosts->count;
	exports_free(&exports);
	return was_left;
}

/* The monitor sees only exports. While its pool is down, its host may still be waiting for it. */
static bool destroy_if_stranded(const struct pool_volume *volume)
{
	bool has_gone;

	if (!*volume->temporary || index_has_export(volume->name) ||
	    !gate_exists(volume->pool->name))
		return false;
	notes_keep();
	has_gone = !volume_destroy(volume, STOP_IF_UNUSED);
	free(notes_take());
	return has_gone;
}

/* One that cannot be removed must not stop all other changes. */
int temporary_sweep(struct catalog *catalog, const struct petitioner *who,
		    const struct petition *petition)
{
	bool has_changed = false;

	for (size_t i = 0; i < catalog->count; i++) {
		const struct pool_volume *volume = &catalog->volumes[i];

		if (volume->is_unfinished || is_from_a_crash(volume, who, petition->boot) ||
		    is_asked_for_anew(volume, who, petition)) {
			if (!volume_destroy(volume, STOP_FORCE))
				warning("destroyed %s, which was left over", volume->name);
			has_changed = true;
		} else if (destroy_if_stranded(volume)) {
			has_changed = true;
		}
	}
	if (!has_changed)
		return EXIT_SUCCESS;
	catalog_free(catalog);
	return catalog_read(catalog);
}
