// SPDX-License-Identifier: GPL-2.0
#include "doctor/judge.h"

/* The others have credits or TCP, so only RoCE needs a lossless Ethernet. */
static void judge_roce(struct report *report, const struct facts *facts, const struct port *port)
{
	judge_roce_version(report, port);
	judge_roce_routes(report, facts, port);
	judge_flow_control(report, port);
	judge_priorities(report, facts, port);
	judge_headroom(report, port);
}

static void judge_port(struct report *report, const struct facts *facts, const struct port *port)
{
	judge_link(report, facts, port);
	if (!is_active(port) || port->transport == TRANSPORT_UNKNOWN)
		return;
	judge_address(report, facts, port);
	judge_subnet(report, facts, port);
	judge_mtu(report, port);
	if (port->transport == ROCE)
		judge_roce(report, facts, port);
	judge_counters(report, port);
	judge_pcie(report, port);
}

struct report judge(const struct facts *facts)
{
	struct report report = {};
	const struct port *port;

	judge_modules(&report, &facts->loader);
	judge_adapters(&report, facts);
	for (port = facts->ports; port; port = port->next)
		judge_port(&report, facts, port);
	judge_numa(&report, facts);
	judge_storage(&report, facts);
	if (facts->attempt)
		judge_steps(&report, facts);
	return report;
}
