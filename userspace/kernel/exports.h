/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's exports, and the hosts that are attached to them. Each structure owns
 * its strings, which are "" for none. A state stays the kernel's word, so that one
 * which only a later module knows is still shown.
 */
#ifndef RBLK_TOOL_KERNEL_EXPORTS_H
#define RBLK_TOOL_KERNEL_EXPORTS_H

#include <string.h>

#include <common/convert.h>

#include "kernel/stats.h"
#include "settings/export.h"
#include "util/field.h"
#include "util/list.h"
#include "util/map.h"

enum export_phase {
	EXPORT_RUNNING,
	EXPORT_STOPPING,
	EXPORT_STOPPED,
	EXPORT_SUSPENDED,
	EXPORT_STARTING,
	NR_EXPORT_PHASES
};

enum host_phase {
	HOST_CONNECTED,
	HOST_AWAY,
	HOST_LEAVING,
	NR_HOST_PHASES
};

struct host_state {
	char *name;
	char *uuid;			/* only root sees it, or the host id */
	char *host_id;
	char *addresses;		/* separated by spaces */
	bool read_only;
	unsigned long long queues;
	char *state;
	unsigned long long silent_ms;
	unsigned long long checksum_errors;
	struct optional_number auth_errors;
	char *key;
	char *protection;
	bool outdated;
	char *release;
	char *attachment;		/* the name of its folder in sysfs */
	bool has_stats;			/* not if the module is older than the tool */
	struct disk_stats stats;
};

struct hosts {
	struct host_state *items;
	size_t count;
};

struct export_state {
	char *name;
	struct export_settings settings;
	char *state;
	unsigned long long size;
	char *health;
	bool has_stats;			/* not while its device is missing */
	struct disk_stats stats;
	struct hosts hosts;
};

struct exports {
	struct export_state *items;
	size_t count;
	struct map by_name, by_id;
};

extern const char *const export_phase_names[NR_EXPORT_PHASES];
extern const char *const host_phase_names[NR_HOST_PHASES];
extern const struct field export_fields[];
extern const struct field host_fields[];

static inline bool export_is(const struct export_state *export, enum export_phase phase)
{
	return !strcmp(export->state, export_phase_names[phase]);
}

static inline bool host_is(const struct host_state *host, enum host_phase phase)
{
	return !strcmp(host->state, host_phase_names[phase]);
}

static inline bool export_has_health(const struct export_state *export, enum rblk_health health)
{
	return !strcmp(export->health, rblk_health_names[health]);
}

/* There are none if the module is not loaded. */
struct exports exports_read_all(void);

/* One or none, at a cost that the others do not add to */
struct exports exports_read_named(const char *name);

/* Without their hosts. Takes over @names, which are from kernel/index.h. */
struct exports exports_read_bare(struct strings names);

/* Takes over @export. */
void exports_add(struct exports *exports, const struct export_state *export);

/* Takes over @others, and adds those that are called @name, or all if that is NULL. */
void exports_take(struct exports *exports, struct exports *others, const char *name);
void exports_free(struct exports *exports);

/* Each returns the first that matches, or NULL. */
struct export_state *exports_find(const struct exports *exports, const char *name);
struct export_state *exports_find_id(const struct exports *exports, const char *id);
struct host_state *hosts_find_in_phase(const struct hosts *hosts, enum host_phase phase);

/* There are none if there is no such export. */
struct hosts hosts_read(const char *export_name);

/* Takes over @host. */
void hosts_add(struct hosts *hosts, const struct host_state *host);
void hosts_free(struct hosts *hosts);

/* Names it on stderr, in each of the ways that evict takes. */
void host_note(const char *export_name, const struct host_state *host);

#endif
