// SPDX-License-Identifier: GPL-2.0
/* RoCE v1 against v2. The GID table says which a port has; the card's model only explains it. */
#include "doctor/judge.h"
#include "util/attr.h"

#define CHECK		"roce_version"

#define MELLANOX	0x15b3
#define CONNECTX_3	0x1003
#define CONNECTX_3_PRO	0x1007

const char *suggest_roce_defaults(struct report *report, const struct port *port)
{
	const char *dir = shell_word(pile_format(CONFIGFS_DIR "/rdma_cm/%s", port->adapter->name));

	report_command(report, "mkdir -p %s", dir);
	return pile_format("%s/ports/%d", dir, port->number);
}

int roce_version(const struct flow *flow)
{
	const struct port *port = flow->port;

	if (!port->has_roce_v2)
		return port->has_roce_v1 ? 1 : UNKNOWN;
	/* Behind a router, rdma_cm takes v2 whatever the default is. */
	return !port->has_roce_v1 || flow->has_gateway ? 2 : port->default_roce_version;
}

static const char *why_only_v1(const struct adapter *adapter)
{
	if (adapter->vendor_id == MELLANOX && adapter->device_id == CONNECTX_3)
		return "a ConnectX-3 has no v2; the ConnectX-3 Pro and later cards have";
	if (adapter->vendor_id == MELLANOX && adapter->device_id == CONNECTX_3_PRO)
		return "a ConnectX-3 Pro can do v2, but its firmware or driver does not offer it";
	return "the adapter's firmware or driver does not offer v2";
}

void judge_roce_version(struct report *report, const struct port *port)
{
	const char *label = port->label;

	if (!port->has_roce_v1 && !port->has_roce_v2) {
		report_unreadable(report, CHECK, label, "the types of the port's GIDs",
				  "sysfs gives none", "ibv_devinfo -v");
	} else if (!port->has_roce_v2) {
		report_add(report, STATUS_WARNING, CHECK, label,
			   "it has only RoCE v1, which no router passes and not every peer has");
		report_explain(report, why_only_v1(port->adapter),
			       "stay in one subnet, and on each peer that connects to this host, choose v1");
		report_command(report, "mkdir -p " CONFIGFS_DIR "/rdma_cm/DEVICE");
		report_command(report, "echo 'IB/RoCE v1' >%s/rdma_cm/DEVICE/ports/1/%s",
			       CONFIGFS_DIR, "default_roce_mode");
	} else if (!port->has_roce_v1 || port->default_roce_version == 2) {
		report_add(report, STATUS_OK, CHECK, label, "it connects with RoCE v2");
	} else if (port->default_roce_version == 1) {
		report_add(report, STATUS_WARNING, CHECK, label,
			   "it connects with RoCE v1 inside its subnet, though it has v2");
		report_explain(report, "default_roce_mode was changed; v1 has no DSCP and no ECN",
			       "unless a target has only v1, as a ConnectX-3 does, choose v2");
		report_command(report, "echo 'RoCE v2' >%s/default_roce_mode",
			       suggest_roce_defaults(report, port));
	} else {
		report_add(report, STATUS_UNKNOWN, CHECK, label,
			   "it has RoCE v1 and v2, and connects with v2 unless that was changed");
		report_explain(report, "rdma_cm shows its defaults only in a folder made for that",
			       "make the folder, which changes no setting, and ask again");
		suggest_roce_defaults(report, port);
	}
}

void judge_roce_routes(struct report *report, const struct facts *facts, const struct port *port)
{
	const struct flow *flow;

	for (flow = facts->flows; flow; flow = flow->next) {
		if (flow->port != port || !flow->has_gateway || roce_version(flow) != 1)
			continue;
		report_add(report, STATUS_ERROR, "roce_route", port->label,
			   "%s is behind a router, which RoCE v1 cannot cross", flow->host);
		report_explain(report, why_only_v1(port->adapter),
			       "put both hosts on one Ethernet and in one subnet, or use a card with v2");
		report_command(report, "ip address add ADDRESS/PREFIX dev %s",
			       shell_word(flow->interface->name));
	}
}
