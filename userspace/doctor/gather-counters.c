// SPDX-License-Identifier: GPL-2.0
/* Two samples of every counter of the active ports. Which of them matter is for judging. */
#include <infiniband/verbs.h>
#include <linux/ethtool.h>

#include "doctor/gather.h"
#include "doctor/kernel.h"
#include "doctor/sysfs.h"

/* The kernel writes as many as there are by then, and turning pause on adds some. */
#define SPARE_STATISTICS	4096

typedef void (*record_fn)(struct port *port, const char *name, long long value);

static void record_before(struct port *port, const char *name, long long value)
{
	struct counter *counter = pool_alloc(1, sizeof(*counter));

	*counter = (struct counter) { port->counters, name, value, UNKNOWN };
	port->counters = counter;
}

static void record_after(struct port *port, const char *name, long long value)
{
	struct counter *counter;

	for (counter = port->counters; counter; counter = counter->next)
		if (!strcmp(counter->name, name))
			counter->after = value;
}

static void sample_folder(struct port *port, const char *folder, record_fn record)
{
	const char *dir = sysfs_path(port->dir, folder);

	for (const char **name = sysfs_list(dir, "*"); *name; name++)
		record(port, *name, sysfs_number(dir, *name));
}

static void sample_ethtool(struct port *port, record_fn record)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	const char *interface = port->physical->name;
	struct ethtool_gstrings *names;
	struct ethtool_stats *values;
	size_t room;

	if (kernel_ask_ethtool(interface, &driver) || !driver.n_stats)
		return;
	room = driver.n_stats + SPARE_STATISTICS;
	names = pool_alloc(1, sizeof(*names) + room * ETH_GSTRING_LEN);
	names->cmd = ETHTOOL_GSTRINGS;
	names->string_set = ETH_SS_STATS;
	values = pool_alloc(1, sizeof(*values) + room * sizeof(*values->data));
	values->cmd = ETHTOOL_GSTATS;
	if (kernel_ask_ethtool(interface, names) || kernel_ask_ethtool(interface, values) ||
	    names->len != values->n_stats)
		return;

	for (size_t i = 0; i < names->len; i++) {
		const char *name = (const char *)names->data + i * ETH_GSTRING_LEN;

		record(port, pool_format("%.*s", ETH_GSTRING_LEN, name), values->data[i]);
	}
}

/* Returns whether there was a port to sample. */
static bool sample(struct port *ports, record_fn record)
{
	struct port *port;
	bool found = false;

	for (port = ports; port; port = port->next) {
		if (port->state != IBV_PORT_ACTIVE)
			continue;
		found = true;
		sample_folder(port, "hw_counters", record);
		if (port->transport == INFINIBAND)
			sample_folder(port, "counters", record);
		else if (port->physical)
			sample_ethtool(port, record);
	}
	return found;
}

void gather_counters(struct port *ports)
{
	if (!sample(ports, record_before))
		return;
	kernel_let_counters_run();
	sample(ports, record_after);
}
