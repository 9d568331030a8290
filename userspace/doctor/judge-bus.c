// SPDX-License-Identifier: GPL-2.0
/* Can the host itself move data as fast as the port? */
#include "doctor/judge.h"

static const char *describe_link(const struct pcie_link *link)
{
	return pile_format("%g GT/s x%d", link->megatransfers / 1000.0, link->lanes);
}

static void explain_slow_bus(struct report *report, const struct adapter *adapter)
{
	const struct pcie_link *best = &adapter->best_link, *slowest = &adapter->slowest_link;

	if (best->mbps == slowest->mbps)
		report_explain(report, "the card itself can do no more",
			       "expect no more than that, or use a card with a faster bus");
	else
		report_explain(report, pile_format("the slot or a bridge limits the link at %s%s",
						   slowest->address, best->mbps == UNKNOWN ? "" :
						   pile_format("; the card can do %s",
							       describe_link(best))),
			       "move the card to a faster slot, or check the slot's lanes in the firmware");
	report_command(report, "lspci -vv -s %s", shell_word(slowest->address));
}

void judge_pcie(struct report *report, const struct port *port)
{
	const struct pcie_link *link = &port->adapter->slowest_link;

	if (port->adapter->is_software)
		return;
	if (link->mbps == UNKNOWN || port->mbps == UNKNOWN) {
		report_unreadable(report, "pcie", port->label,
				  link->mbps == UNKNOWN ? "the PCIe link" : "the port's speed",
				  "sysfs does not give it, as in a virtual machine or for a chipset's adapter",
				  "lspci -vv");
		return;
	}
	report_add(report, link->mbps < port->mbps ? STATUS_WARNING : STATUS_OK, "pcie",
		   port->label, "PCIe at %s carries %lld Gb/s, and the port %g",
		   describe_link(link), link->mbps / 1000, (double)port->mbps / 1000);
	report_value(report, "pcie_mbps", link->mbps);
	report_value(report, "port_mbps", port->mbps);
	if (link->mbps < port->mbps)
		explain_slow_bus(report, port->adapter);
}

static bool has_adapter_on(const struct facts *facts, int numa_node)
{
	const struct port *port;

	for (port = facts->ports; port; port = port->next)
		if (is_active(port) && port->adapter->numa_node == numa_node)
			return true;
	return false;
}

/* Returns NULL if no port is active. */
static const char *locate_adapters(const struct facts *facts)
{
	const struct port *port;
	const char *list = NULL;

	for (port = facts->ports; port; port = port->next)
		if (is_active(port))
			list = pile_join(list, pile_format("%s is on node %d", port->label,
							   port->adapter->numa_node));
	return list;
}

static void judge_export(struct report *report, const struct facts *facts,
			 const struct export *export, const char *adapters)
{
	const char *distant = NULL;
	const struct disk *disk;
	bool in_doubt = false;

	for (disk = export->disks; disk; disk = disk->next) {
		if (disk->numa_node != UNKNOWN && has_adapter_on(facts, disk->numa_node))
			continue;
		if (disk->numa_node == UNKNOWN || has_adapter_on(facts, UNKNOWN))
			in_doubt = true;
		else
			distant = pile_join(distant, pile_format("%s is on node %d", disk->name,
								 disk->numa_node));
	}

	if (distant) {
		report_add(report, STATUS_WARNING, "numa", export->name, "%s, but %s", distant,
			   adapters);
		report_explain(report, "their data crosses the link between the processors",
			       "move the adapter, or the disks' controller, to a slot of the other's node");
		report_command(report, "lspci -tv");
	} else if (in_doubt) {
		report_unreadable(report, "numa", export->name, "the node of a disk or an adapter",
				  "it is virtual, or the firmware does not say", "lspci -vv");
	} else {
		report_add(report, STATUS_OK, "numa", export->name,
			   "each of its disks shares a NUMA node with an adapter");
	}
}

void judge_numa(struct report *report, const struct facts *facts)
{
	const char *adapters = locate_adapters(facts);
	const struct export *export;

	if (!adapters)
		return;
	for (export = facts->exports; export; export = export->next) {
		if (facts->numa_nodes && !strpbrk(facts->numa_nodes, ",-"))
			report_add(report, STATUS_OK, "numa", export->name,
				   "this host has one NUMA node");
		else
			judge_export(report, facts, export, adapters);
	}
}
