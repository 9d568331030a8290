// SPDX-License-Identifier: GPL-2.0
#include "doctor/gather.h"

const struct facts *gather(const char *root, const struct attempt *attempt)
{
	struct facts *facts = pile_alloc(1, sizeof(*facts));

	facts->attempt = attempt;
	gather_loader(root, &facts->loader);
	gather_exports(root, facts);

	/* Each of these refers to what the one before has found. */
	gather_interfaces(root, facts);
	gather_ports(root, facts);
	gather_flows(root, facts);
	gather_counters(facts->ports);
	return facts;
}
