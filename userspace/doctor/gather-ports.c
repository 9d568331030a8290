// SPDX-License-Identifier: GPL-2.0
/* The RDMA adapters, their ports, and the interfaces that belong to each. */
#include <infiniband/verbs.h>
#include <unistd.h>

#include "doctor/gather.h"
#include "doctor/kernel.h"
#include "doctor/sysfs.h"
#include "util/attr.h"

/* Cards that are plain network cards until a second module is loaded. */
static const struct {
	const char *pci_driver;
	const char *rdma_driver;
} split_drivers[] = {
	{ "mlx5_core",	"mlx5_ib" },
	{ "mlx4_core",	"mlx4_ib" },
	{ "cxgb4",	"iw_cxgb4" },
	{ "ice",	"irdma" },
	{ "i40e",	"irdma" },
	{ "bnxt_en",	"bnxt_re" },
	{ "qede",	"qedr" },
};

static const char *find_idle_driver(const char *root)
{
	for (size_t i = 0; i < ARRAY_SIZE(split_drivers); i++) {
		const char *cards = pile_format("%s/sys/bus/pci/drivers/%s", root,
						split_drivers[i].pci_driver);

		if (*sysfs_list(cards, "*:*") &&
		    !sysfs_has(sysfs_path(root, "sys/module"), split_drivers[i].rdma_driver))
			return split_drivers[i].rdma_driver;
	}
	return NULL;
}

static const struct interface *interface_by_name(const struct facts *facts, const char *name)
{
	const struct interface *interface;

	for (interface = facts->interfaces; interface; interface = interface->next)
		if (name && !strcmp(interface->name, name))
			return interface;
	return NULL;
}

/* The first GID may belong to a bond, and a card may have interfaces that are not its ports. */
static const char *name_physical(const struct port *port)
{
	const char *first = sysfs_text(port->dir, "gid_attrs/ndevs/0");
	const char *net = sysfs_path(port->adapter->dir, "device/net");

	if (first && sysfs_has(net, first))
		return first;
	for (const char **name = sysfs_list(net, "*"); *name; name++)
		if (sysfs_number(sysfs_path(net, *name), "dev_port") == port->number - 1)
			return *name;
	return first ?: sysfs_text(port->adapter->dir, "parent");
}

static void add_interface(struct port *port, const struct interface *interface)
{
	const struct interface **slot = port->interfaces;

	while (*slot && *slot != interface)
		slot++;
	*slot = interface;
}

/* VLANs, partitions and bonds, and then whatever sits on those. */
static void add_upper_interfaces(const struct facts *facts, struct port *port)
{
	const struct interface *upper;

	for (const struct interface **lower = port->interfaces; *lower; lower++)
		for (upper = facts->interfaces; upper; upper = upper->next)
			if (upper->lower_index == (*lower)->index ||
			    upper->index == (*lower)->master_index)
				add_interface(port, upper);
}

static void read_interfaces(const struct facts *facts, struct port *port)
{
	const struct interface *interface;
	size_t count = 0;

	for (interface = facts->interfaces; interface; interface = interface->next)
		count++;
	port->interfaces = pile_alloc(count + 1, sizeof(*port->interfaces));
	port->physical = interface_by_name(facts, name_physical(port));
	add_interface(port, port->physical);
	add_upper_interfaces(facts, port);
}

/* The type of an unused GID cannot be read. */
static void read_roce_versions(struct port *port)
{
	const char *types = sysfs_path(port->dir, "gid_attrs/types");

	for (const char **index = sysfs_list(types, "*"); *index; index++) {
		const char *type = sysfs_text(types, *index) ?: "";

		port->has_roce_v1 |= !strcmp(type, "IB/RoCE v1");
		port->has_roce_v2 |= !strcmp(type, "RoCE v2");
	}
}

/* The folder is there only while somebody has made it, but its values outlast it. */
static void read_roce_defaults(const char *root, struct port *port)
{
	const char *dir = pile_format("%s" CONFIGFS_DIR "/rdma_cm/%s/ports/%d", root,
				      port->adapter->name, port->number);
	const char *mode = sysfs_text(dir, "default_roce_mode");

	port->default_tos = sysfs_number(dir, "default_roce_tos");
	if (!mode)
		port->default_roce_version = UNKNOWN;
	else
		port->default_roce_version = strcmp(mode, "RoCE v2") ? 1 : 2;
}

static enum transport read_transport(const struct adapter *adapter, const char *port_dir)
{
	const char *layer = sysfs_text(port_dir, "link_layer") ?: "";
	long long node_type = sysfs_number(adapter->dir, "node_type");

	/* Sysfs has no other name for Omni-Path's link layer. */
	if (!strcmp(layer, "InfiniBand"))
		return has_driver(adapter, "hfi1") ? OMNI_PATH : INFINIBAND;
	if (node_type == IBV_NODE_RNIC)
		return IWARP;
	return node_type == IBV_NODE_CA && !strcmp(layer, "Ethernet") ? ROCE : TRANSPORT_UNKNOWN;
}

static long long read_managed_mbps(const char *port_dir)
{
	const char *rate = sysfs_text(port_dir, "rate") ?: "";
	long long mbps = strtod(rate, NULL) * 1000;

	if (mbps <= 0)
		return UNKNOWN;
	/* The rates of these three count 10 bits for each byte. */
	if (strstr(rate, " SDR)") || strstr(rate, " DDR)") || strstr(rate, " QDR)"))
		return mbps * 8 / 10;
	return mbps;
}

/* The port's own rate is rounded to one of InfiniBand's, or made up. */
static long long read_ethernet_mbps(const char *root, const struct interface *physical)
{
	if (!physical)
		return UNKNOWN;
	return sysfs_number(pile_format("%s/sys/class/net/%s", root, physical->name), "speed") ?:
	       UNKNOWN;
}

static struct port *read_port(const char *root, const struct facts *facts,
			      const struct adapter *adapter, const char *number)
{
	struct port *port = pile_alloc(1, sizeof(*port));

	port->adapter = adapter;
	port->label = sysfs_path(adapter->name, number);
	port->dir = pile_format("%s/ports/%s", adapter->dir, number);
	port->number = strtol(number, NULL, 10);
	port->transport = read_transport(adapter, port->dir);
	port->state = sysfs_number(port->dir, "state");
	port->physical_state = sysfs_number(port->dir, "phys_state");
	port->manager_lid = sysfs_number(port->dir, "sm_lid");
	port->active_mtu = kernel_active_mtu(adapter->name, port->number);
	read_interfaces(facts, port);
	port->mbps = is_managed(port) ? read_managed_mbps(port->dir) :
					read_ethernet_mbps(root, port->physical);
	if (port->transport == ROCE) {
		read_roce_versions(port);
		read_roce_defaults(root, port);
		gather_flow_control(port);
	}
	return port;
}

static const struct adapter *read_adapter(const char *dir, const char *name)
{
	struct adapter *adapter = pile_alloc(1, sizeof(*adapter));
	const char *description = sysfs_text(dir, "node_desc") ?: "";

	adapter->name = name;
	adapter->dir = dir;
	adapter->is_software = sysfs_has(dir, "parent") || strstr(description, "Software iWARP");
	gather_pcie(adapter);
	return adapter;
}

void gather_ports(const char *root, struct facts *facts)
{
	const char *class = sysfs_path(root, "sys/class/infiniband");
	struct port **tail = &facts->ports;

	/* Without ib_core there is no such class, which is an answer too. */
	if (access(class, R_OK | X_OK)) {
		int err = -errno;

		if (err != -ENOENT || !sysfs_has(root, "sys/class"))
			facts->adapters_err = err;
	}
	facts->idle_driver = find_idle_driver(root);

	for (const char **name = sysfs_list(class, "*"); *name; name++) {
		const char *dir = sysfs_path(class, *name);
		const char **number = sysfs_list(sysfs_path(dir, "ports"), "*");
		const struct adapter *adapter = read_adapter(dir, *name);

		if (!*number)
			facts->adapters_err = -ENODATA;
		for (; *number; number++) {
			*tail = read_port(root, facts, adapter, *number);
			tail = &(*tail)->next;
		}
	}
}
