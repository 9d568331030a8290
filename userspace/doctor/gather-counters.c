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
	struct counter *counter = pile_alloc(1, sizeof(*counter));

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

static void sample_folder(struct port *port, const char *dir, record_fn record)
{
	for (const char **name = sysfs_list(dir, "*"); *name; name++)
		record(port, *name, sysfs_number(dir, *name));
}

/* cxgb4 counts only for the whole adapter. mlx4 may do both, under the same names. */
static const char *find_hw_counters(const struct port *port)
{
	const char *owner = sysfs_has(port->dir, "hw_counters") ? port->dir : port->adapter->dir;

	return sysfs_path(owner, "hw_counters");
}

/* cxgb4 pads its names with spaces. */
static const char *statistic_name(const struct ethtool_gstrings *names, size_t index)
{
	const char *name = (const char *)names->data + index * ETH_GSTRING_LEN;
	int length = strnlen(name, ETH_GSTRING_LEN);

	while (length && name[length - 1] == ' ')
		length--;
	return pile_format("%.*s", length, name);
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
	names = pile_alloc(1, sizeof(*names) + room * ETH_GSTRING_LEN);
	names->cmd = ETHTOOL_GSTRINGS;
	names->string_set = ETH_SS_STATS;
	values = pile_alloc(1, sizeof(*values) + room * sizeof(*values->data));
	values->cmd = ETHTOOL_GSTATS;
	if (kernel_ask_ethtool(interface, names) || kernel_ask_ethtool(interface, values) ||
	    names->len != values->n_stats)
		return;

	for (size_t i = 0; i < names->len; i++)
		record(port, statistic_name(names, i), values->data[i]);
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
		sample_folder(port, find_hw_counters(port), record);
		if (is_managed(port))
			sample_folder(port, sysfs_path(port->dir, "counters"), record);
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
