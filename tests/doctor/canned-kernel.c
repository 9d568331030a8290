// SPDX-License-Identifier: GPL-2.0
/* Made-up answers to all but netlink. */
#include <linux/ethtool.h>

#include "canned.h"
#include "util/attr.h"

static int get_pause(const char *dir, struct ethtool_pauseparam *pause)
{
	const char *words = sysfs_text(dir, "pause");

	if (!words)
		return -EOPNOTSUPP;
	pause->autoneg = !!strstr(words, "autoneg");
	pause->rx_pause = !!strstr(words, "rx");
	pause->tx_pause = !!strstr(words, "tx");
	return 0;
}

int kernel_ask_ethtool(const char *interface, void *command)
{
	const char *statistics = sysfs_path(canned_interface(interface), "statistics");
	int width = canned_number(canned_interface(interface), "name_width");
	const char **names = sysfs_list(statistics, "*");
	struct ethtool_gstrings *strings = command;
	struct ethtool_drvinfo *driver = command;
	struct ethtool_stats *values = command;

	switch (*(u32 *)command) {
	case ETHTOOL_GPAUSEPARAM:
		return get_pause(canned_interface(interface), command);
	case ETHTOOL_GDRVINFO:
		for (driver->n_stats = 0; *names; names++)
			driver->n_stats++;
		return 0;
	case ETHTOOL_GSTRINGS:
		if (strings->string_set != ETH_SS_STATS)
			return -EOPNOTSUPP;
		for (strings->len = 0; *names; names++)
			snprintf((char *)strings->data + strings->len++ * ETH_GSTRING_LEN,
				 ETH_GSTRING_LEN, "%-*s", width, *names);
		return 0;
	case ETHTOOL_GSTATS:
		for (values->n_stats = 0; *names; names++)
			values->data[values->n_stats++] = sysfs_number(statistics, *names);
		return 0;
	default:
		/* Such as any command that would change something. */
		abort();
	}
}

int kernel_active_mtu(const char *adapter, int port)
{
	return sysfs_number(canned_path("active_mtu"), adapter);
}

const char *kernel_read_log(void)
{
	const char *log = sysfs_text(canned_root, "canned/log");

	errno = EPERM;
	return log;
}

bool kernel_is_volatile(const char *path)
{
	return sysfs_is(canned_root, "canned/volatile", path);
}

void kernel_let_counters_run(void)
{
	char *lines = pile_keep(attr_read(canned_root, "canned/later"));

	while (lines) {
		char *value = strsep(&lines, "\n");
		const char *name = strsep(&value, " ");
		FILE *file = fopen(sysfs_path(canned_root, name), "we");

		if (!file || !value)
			abort();
		fputs(value, file);
		fclose(file);
	}
}
