// SPDX-License-Identifier: GPL-2.0
#include "doctor/judge.h"
#include "doctor/subnet.h"

bool blame_subnet(struct report *report, const struct facts *facts, const struct flow *flow)
{
	struct subnet_advice advice;

	if (!subnet_advise(facts, flow->address, &advice))
		return false;
	report_explain(report, advice.cause, advice.remedy);
	if (advice.command)
		report_command(report, "%s", advice.command);
	report_command(report, "rblk doctor %s%s", shell_word(flow->address),
		       strchr(flow->address, '@') ? "" : "@SOURCE");
	return true;
}

static bool find_shared(const struct facts *facts, const struct port *port,
			struct shared_subnet *subnet)
{
	const struct address *address;

	for (const struct interface **own = port->interfaces; *own; own++)
		for (address = (*own)->addresses; (*own)->is_up && address; address = address->next)
			if (subnet_is_shared(facts, address->text, subnet))
				return true;
	return false;
}

void judge_subnet(struct report *report, const struct facts *facts, const struct port *port)
{
	struct shared_subnet subnet;

	if (!find_shared(facts, port, &subnet))
		return;
	report_add(report, subnet.needs_sysctl ? STATUS_WARNING : STATUS_OK, "subnet", port->label,
		   "several ports are in one subnet (%s), so each path needs its @SOURCE",
		   subnet.sources);
	if (!subnet.needs_sysctl)
		return;
	report_explain(report,
		       "a port answers ARP for the others, or rp_filter drops what it receives",
		       "give each port a subnet of its own, or set these, and in /etc/sysctl.d too");
	report_command(report, SUBNET_SYSCTL);
}
