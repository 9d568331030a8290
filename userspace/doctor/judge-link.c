// SPDX-License-Identifier: GPL-2.0
/*
 * Is there an adapter, and has each port a link and an address? Cards often have
 * a port to spare, so a port's fault is an error only if no other can do the job.
 */
#include "doctor/judge.h"

#define PHYSICAL_DISABLED	3

static const char *const transport_names[] = {
	[INFINIBAND]	= "InfiniBand",
	[OMNI_PATH]	= "Omni-Path",
	[ROCE]		= "RoCE",
	[IWARP]		= "iWARP",
};

void judge_adapters(struct report *report, const struct facts *facts)
{
	const struct port *port;
	const char *labels = NULL;

	for (port = facts->ports; port; port = port->next)
		labels = pile_join(labels, port->label);

	if (facts->adapters_err) {
		report_unreadable(report, "device", NULL, "all of /sys/class/infiniband",
				  strerror(-facts->adapters_err), "rdma link show");
	} else if (labels) {
		report_add(report, STATUS_OK, "device", NULL, "RDMA ports: %s", labels);
	} else {
		report_add(report, STATUS_ERROR, "device", NULL, "this host has no RDMA device");
		if (facts->idle_driver) {
			report_explain(report, "a card is there, but its RDMA driver is not loaded",
				       "load that");
			report_command(report, "modprobe %s", facts->idle_driver);
		} else {
			report_explain(report, "there is no adapter, or no driver has taken it",
				       "load the adapter's driver, or add Soft-RoCE");
			report_command(report, "rdma link add rxe0 type rxe netdev INTERFACE");
		}
	}
}

static bool has_address(const struct port *port)
{
	for (const struct interface **interface = port->interfaces; *interface; interface++)
		if ((*interface)->is_up && (*interface)->addresses)
			return is_active(port);
	return false;
}

static enum status severity(const struct facts *facts, bool (*will_do)(const struct port *port))
{
	const struct port *port;

	for (port = facts->ports; port; port = port->next)
		if (will_do(port))
			return STATUS_WARNING;
	return STATUS_ERROR;
}

static void explain_no_manager(struct report *report, const struct port *port)
{
	const char *cause = "no subnet manager has set it up; even two hosts on one cable need one";

	if (port->transport == OMNI_PATH) {
		report_explain(report, cause,
			       "run the package opa-fm on one host of this fabric, or turn on a switch's manager; Debian and Ubuntu call the service opa-fm");
		report_command(report, "systemctl enable --now opafm");
	} else {
		report_explain(report, cause,
			       "run OpenSM on one host of this fabric, or turn on a switch's manager");
		report_command(report, "systemctl enable --now opensm");
	}
}

static void judge_manager(struct report *report, const struct facts *facts, const struct port *port)
{
	const char *check = "subnet_manager";

	if (is_active(port) && port->manager_lid > 0) {
		report_add(report, STATUS_OK, check, port->label, "set up by the one at LID %d",
			   port->manager_lid);
	} else if (is_active(port) && port->manager_lid == UNKNOWN) {
		report_unreadable(report, check, port->label, "the subnet manager's LID",
				  "sysfs does not give it",
				  port->transport == OMNI_PATH ? "opainfo" : "sminfo");
	} else {
		report_add(report, severity(facts, is_active), check, port->label, "%s",
			   is_active(port) ? "the port knows of no subnet manager" :
			   port->state == IBV_PORT_INIT ? "the port is stuck in INIT" :
							  "the port is stuck in ARMED");
		explain_no_manager(report, port);
	}
}

static void explain_down(struct report *report, const struct port *port)
{
	const char *no_cable = "no cable is plugged in, it is faulty, or its far end is off";
	const char *adapter = shell_word(port->adapter->name);

	if (is_managed(port) && port->physical_state == PHYSICAL_DISABLED) {
		report_explain(report, "the port is disabled", "enable it");
		if (port->transport == OMNI_PATH)
			report_command(report, "opaportconfig -h HFI -p %d enable", port->number);
		else
			report_command(report, "ibportstate -C %s -P %d -D 0 %d enable", adapter,
				       port->number, port->number);
	} else if (port->transport == OMNI_PATH) {
		report_explain(report, no_cable, "check the cable, and why the link is offline");
		report_command(report, "opainfo");
	} else if (port->transport == INFINIBAND) {
		report_explain(report, no_cable,
			       "check the cable, and that the far end is InfiniBand and not Ethernet");
		report_command(report, "ibstat %s %d", adapter, port->number);
	} else if (port->physical && !port->physical->is_up) {
		report_explain(report, pile_format("%s is switched off", port->physical->name),
			       "bring it up");
		report_command(report, "ip link set %s up", physical_word(port));
	} else {
		report_explain(report, no_cable,
			       "check the cable, and the speed and FEC of both ends");
		report_command(report, "ethtool %s", physical_word(port));
	}
}

void judge_link(struct report *report, const struct facts *facts, const struct port *port)
{
	if (port->state == UNKNOWN || port->transport == TRANSPORT_UNKNOWN) {
		report_unreadable(report, "link", port->label, "the port's state or kind",
				  "sysfs does not give it, or it is of a kind that rblk cannot use",
				  pile_format("rdma link show %s", shell_word(port->label)));
		return;
	}
	if (is_managed(port) ? port->state < IBV_PORT_INIT : !is_active(port)) {
		report_add(report, severity(facts, is_active), "link", port->label,
			   "the %s link is down", transport_names[port->transport]);
		explain_down(report, port);
		return;
	}

	report_add(report, STATUS_OK, "link", port->label, "the %s link is up%s",
		   transport_names[port->transport], port->mbps == UNKNOWN ? "" :
		   pile_format(", for %g Gb/s of data", (double)port->mbps / 1000));
	if (port->mbps != UNKNOWN)
		report_value(report, "mbps", port->mbps);
	if (is_managed(port))
		judge_manager(report, facts, port);
}

/* A link-local address does too, but every interface has one whether it is meant or not. */
static bool carries_a_flow(const struct facts *facts, const struct port *port)
{
	const struct flow *flow;

	for (flow = facts->flows; flow; flow = flow->next)
		if (flow->port == port)
			return true;
	return false;
}

void judge_address(struct report *report, const struct facts *facts, const struct port *port)
{
	const char *check = "address";

	if (has_address(port) || carries_a_flow(facts, port)) {
		report_add(report, STATUS_OK, check, port->label, "it has an IP address");
	} else if (facts->network_err || (!port->physical && !is_managed(port))) {
		report_unreadable(report, check, port->label, "the port's interface",
				  facts->network_err ? strerror(-facts->network_err) :
						       "it may be in another network namespace",
				  "rdma link show");
	} else {
		report_add(report, severity(facts, has_address), check, port->label, "it has no %s",
			   !port->physical ? "IPoIB interface" :
			   is_managed(port) ? "IPoIB address" : "IP address");
		report_explain(report, "rblk finds its peers by IP address, on any kind of fabric",
			       "give the port's interface an address, and bring it up");
		if (!port->physical)
			report_command(report, "modprobe ib_ipoib");
		report_command(report, "ip address add ADDRESS/PREFIX dev %s", physical_word(port));
		report_command(report, "ip link set %s up", physical_word(port));
	}
}
