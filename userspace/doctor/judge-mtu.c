// SPDX-License-Identifier: GPL-2.0
/* The size of RDMA's packets on this host. Only step.mtu tries them on the network. */
#include "doctor/judge.h"

#define CHECK			"mtu"

/* What rdma_cm takes off an interface's MTU. */
#define ROCE_HEADERS		96
#define SMALLEST_MTU		256
#define LARGEST_MTU		4096
/* Many InfiniBand fabrics run at this, and lose little. */
#define USUAL_INFINIBAND_MTU	2048

static int roce_path_mtu(unsigned int interface_mtu)
{
	for (unsigned int mtu = LARGEST_MTU; mtu >= SMALLEST_MTU; mtu /= 2)
		if (mtu + ROCE_HEADERS <= interface_mtu)
			return mtu;
	return 0;
}

static void judge_roce_mtu(struct report *report, const struct port *port,
			   const struct interface *interface)
{
	int mtu = roce_path_mtu(interface->mtu);

	if (port->active_mtu != UNKNOWN && port->active_mtu < mtu) {
		report_add(report, STATUS_WARNING, CHECK, port->label,
			   "rdma_cm asks for packets of %d bytes on %s, but the port is at %d", mtu,
			   interface->name, port->active_mtu);
		report_explain(report, "the adapter does not follow its interface's MTU",
			       "lower the interface's to match");
		report_command(report, "ip link set %s mtu %d", shell_word(interface->name),
			       port->active_mtu + ROCE_HEADERS);
	} else if (mtu < LARGEST_MTU) {
		report_add(report, mtu ? STATUS_WARNING : STATUS_ERROR, CHECK, port->label,
			   "the path MTU on %s is %d bytes, of a possible %d", interface->name, mtu,
			   LARGEST_MTU);
		report_explain(report,
			       pile_format("its MTU is %u; RoCE takes off %d and rounds down",
					   interface->mtu, ROCE_HEADERS),
			       "raise the MTU on every switch first, and then on every host");
		if (interface != port->physical && port->physical->mtu < LARGEST_MTU + ROCE_HEADERS)
			report_command(report, "ip link set %s mtu 4200", physical_word(port));
		report_command(report, "ip link set %s mtu 4200", shell_word(interface->name));
	} else {
		report_add(report, STATUS_OK, CHECK, port->label, "the path MTU on %s is %d bytes",
			   interface->name, mtu);
	}
	report_value(report, "path_mtu", mtu);
}

static void judge_managed_mtu(struct report *report, const struct port *port)
{
	if (port->active_mtu == UNKNOWN) {
		report_add(report, STATUS_UNKNOWN, CHECK, port->label,
			   "cannot read the active MTU");
		report_explain(report, "only libibverbs gives it, and that cannot open the adapter",
			       "install the providers of libibverbs, and load its module");
		report_command(report, "modprobe ib_uverbs");
		return;
	}
	report_add(report, port->active_mtu < USUAL_INFINIBAND_MTU ? STATUS_WARNING : STATUS_OK,
		   CHECK, port->label, "the active MTU is %d bytes", port->active_mtu);
	report_value(report, "path_mtu", port->active_mtu);
	if (port->active_mtu < USUAL_INFINIBAND_MTU) {
		report_explain(report, "the far end of the cable, or the subnet manager, limits it",
			       "compare the two ends, and raise the lower");
		report_command(report, "ibv_devinfo -d %s -i %d", shell_word(port->adapter->name),
			       port->number);
	}
}

void judge_mtu(struct report *report, const struct port *port)
{
	if (is_managed(port))
		judge_managed_mtu(report, port);
	if (port->transport != ROCE)
		return;

	if (!port->physical) {
		report_unreadable(report, CHECK, port->label, "the MTU",
				  "the port's interface was not found", "ip link show");
		return;
	}
	for (const struct interface **interface = port->interfaces; *interface; interface++)
		if ((*interface)->addresses)
			judge_roce_mtu(report, port, *interface);
}
