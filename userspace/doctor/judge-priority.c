// SPDX-License-Identifier: GPL-2.0
/* Does rblk's traffic run on a priority that PFC protects? */
#include <common/text.h>

#include "doctor/judge.h"
#include "doctor/marking.h"

#define CHECK		"priority"
/* The one that is customary for RoCE. */
#define USUAL_DSCP	26

static const char *describe_map(const struct marking *marking)
{
	const char *interface = marking->flow->interface->name;
	const char *tos = marking->is_assumed ?
			  "the default ToS cannot be read, and is 0 unless it was changed" :
			  pile_format("the ToS is %d", marking->tos);

	if (marking->map == BY_DSCP || marking->is_key_from_dscp)
		tos = pile_format("%s; that is DSCP %d", tos, marking->tos >> DSCP_SHIFT);

	switch (marking->map) {
	case BY_DSCP:
		return pile_format("%s, which the adapter trusts%s", tos,
				   marking->priority == UNKNOWN ? ", but its map omits" : "");
	case UNTAGGED:
		return pile_format("%s; the priority is taken from the VLAN tag, and %s adds none",
				   tos, interface);
	case BY_TOS:
		return pile_format("%s, which is socket priority %d, and the adapter takes that",
				   tos, marking->key);
	case ONE_CLASS:
		return pile_format("%s; with one traffic class, the adapter adds no tag", tos);
	default:
		return pile_format("%s, which is socket priority %d in the %s of %s", tos,
				   marking->key, marking->map == BY_VLAN ?
				   "egress map" : "mqprio map under the VLAN", interface);
	}
}

static int find_protected_dscp(const struct flow_control *control)
{
	if (is_protected(control, control->dscp_priority[USUAL_DSCP]))
		return USUAL_DSCP;
	for (int dscp = 0; dscp < NR_DSCPS; dscp++)
		if (is_protected(control, control->dscp_priority[dscp]))
			return dscp;
	return UNKNOWN;
}

static void suggest_dscp(struct report *report, const struct marking *marking, int priority)
{
	const struct flow *flow = marking->flow;
	int dscp = find_protected_dscp(&flow->port->flow_control);

	report_explain(report, describe_map(marking),
		       "attach with a ToS that every host and switch maps to a priority with PFC");
	if (dscp == UNKNOWN) {
		dscp = USUAL_DSCP;
		report_command(report, "dcb app replace dev %s dscp-prio %d:%d",
			       physical_word(flow->port), dscp, priority);
	}
	report_command(report, "rblk attach %s/NAME,tos=%d", shell_word(flow->address),
		       dscp << DSCP_SHIFT);
}

static void suggest_tos(struct report *report, const struct marking *marking)
{
	const struct port *port = marking->flow->port;
	int tos = tos_for_socket_priorities(port->flow_control.pfc_priorities);
	bool needs_pfc = tos == UNKNOWN;

	report_explain(report, describe_map(marking),
		       "attach with a ToS that leads to PFC on every host and switch; only priorities 0, 2, 4 and 6 have a ToS");
	if (needs_pfc)
		tos = tos_for_socket_priorities(1 << TC_PRIO_BULK);
	if (marking->map == ONE_CLASS)
		report_command(report,
			       "dcb ets set dev %s prio-tc all:0 %d:1 tc-tsa all:ets tc-bw all:0 0:50 1:50",
			       physical_word(port), socket_priority(tos));
	if (needs_pfc)
		report_command(report, "dcb pfc set dev %s prio-pfc %d:on", physical_word(port),
			       socket_priority(tos));
	report_command(report, "rblk attach %s/NAME,tos=%d", shell_word(marking->flow->address),
		       tos);
}

static void suggest_marking(struct report *report, const struct marking *marking)
{
	const struct flow *flow = marking->flow;
	const struct port *port = flow->port;
	const char *interface = shell_word(flow->interface->name);
	/* Mapping a priority to itself also suits a driver that ignores the map. */
	int priority = is_protected(&port->flow_control, marking->key) ? marking->key :
		       ffs(port->flow_control.pfc_priorities) - 1;
	bool can_trust_dscp = has_driver(port->adapter, "mlx5_core") && roce_version(flow) != 1;

	if (marking->map == BY_DSCP || (marking->map == UNTAGGED && can_trust_dscp)) {
		suggest_dscp(report, marking, priority);
	} else if (marking->map == BY_TOS || marking->map == ONE_CLASS) {
		suggest_tos(report, marking);
	} else if (marking->map == UNTAGGED) {
		report_explain(report, describe_map(marking),
			       "move the address to a VLAN whose tag has that priority, on every host");
		report_command(report,
			       "ip link add link %s name VLAN type vlan id ID egress-qos-map %d:%d",
			       interface, marking->key, priority);
	} else if (marking->map == BY_VLAN) {
		report_explain(report, describe_map(marking),
			       "map it to a priority with PFC, and attach again");
		report_command(report, "ip link set %s type vlan egress-qos-map %d:%d", interface,
			       marking->key, priority);
	} else {
		report_explain(report, describe_map(marking),
			       "change that map, or turn on PFC for this priority on every host and switch");
		report_command(report, "dcb pfc set dev %s prio-pfc %d:on", physical_word(port),
			       marking->priority);
	}
}

/* The DSCP map is for v2, and the default version is as hidden as the default ToS. */
static bool rests_on_defaults(const struct marking *marking)
{
	return marking->is_assumed ||
	       (marking->map == BY_DSCP && roce_version(marking->flow) == UNKNOWN);
}

/* Its release does not tell, since vendors put newer drivers in old kernels. */
static bool rests_on_kernel(const struct marking *marking)
{
	const struct flow_control *control = &marking->flow->port->flow_control;

	return is_protected(control, marking->priority) !=
	       is_protected(control, marking->old_priority);
}

static void explain_doubt(struct report *report, const struct marking *marking)
{
	if (rests_on_defaults(marking)) {
		report_explain(report, "that rests on rdma_cm's defaults, which are hidden",
			       "make the folder that shows them, and ask again");
		suggest_roce_defaults(report, marking->flow->port);
		return;
	}
	report_explain(report,
		       pile_format("older kernels, such as 5.15 and RHEL 8's, take priority %d",
				   marking->old_priority),
		       "on such a kernel, use PFC on priority 2, map that to itself, and attach with tos=8");
	report_command(report, "uname -r");
}

static const char *describe_traffic(const struct flow *flow)
{
	if (flow->volume)
		return pile_format("volume %s, to %s,", flow->volume, flow->host);
	if (flow->host)
		return pile_format("traffic to %s", flow->host);
	return pile_format("a volume without tos= on %s", flow->interface->name);
}

/* @mismatch is how bad it would be if the priority had no PFC. */
static void judge_flow(struct report *report, const struct flow *flow, enum status mismatch)
{
	const struct port *port = flow->port;
	const char *pfc = list_priorities(port->flow_control.pfc_priorities);
	const char *traffic = describe_traffic(flow);
	struct marking marking = marking_of(flow);
	bool is_sure = !rests_on_defaults(&marking) && !rests_on_kernel(&marking);
	const char *runs = is_sure ? "runs" : "probably runs";

	if (marking.priority == UNKNOWN) {
		report_add(report, STATUS_UNKNOWN, CHECK, port->label,
			   "cannot tell the priority that %s runs on", traffic);
		suggest_marking(report, &marking);
	} else if (!is_protected(&port->flow_control, marking.priority)) {
		report_add(report, is_sure ? mismatch : STATUS_WARNING, CHECK,
			   port->label, "PFC is on for priority %s, but %s %s on priority %d", pfc,
			   traffic, runs, marking.priority);
		suggest_marking(report, &marking);
	} else {
		report_add(report, is_sure ? STATUS_OK : STATUS_UNKNOWN, CHECK,
			   port->label, "%s %s on priority %d, which has PFC", traffic, runs,
			   marking.priority);
		if (!is_sure)
			explain_doubt(report, &marking);
	}
	report_value(report, "tos", marking.tos);
	if (marking.priority != UNKNOWN)
		report_value(report, "priority", marking.priority);
}

/* Nothing is attached, so a mismatch can still be avoided with tos=. */
static void judge_future_flows(struct report *report, const struct port *port)
{
	struct flow flow = { .address = "ADDR", .tos = RBLK_DEFAULT_TOS, .port = port };

	for (const struct interface **interface = port->interfaces; *interface; interface++) {
		flow.interface = *interface;
		if (flow.interface->addresses)
			judge_flow(report, &flow, STATUS_WARNING);
	}
}

static void report_unknown_marking(struct report *report, const struct port *port)
{
	report_add(report, STATUS_UNKNOWN, CHECK, port->label,
		   "cannot tell the priority that rblk's traffic runs on");
	report_explain(report, "this adapter's driver or firmware chooses it, by rules of its own",
		       "look for RoCE's entry in DCB, and see which priority's counts rise under load");
	report_command(report, "dcb app show dev %s", physical_word(port));
	report_command(report, "ethtool -S %s", physical_word(port));
}

void judge_priorities(struct report *report, const struct facts *facts, const struct port *port)
{
	const struct flow *flow;
	bool has_flow = false;

	if (!port->flow_control.pfc_priorities)
		return;
	if (!marking_is_known(port->adapter)) {
		report_unknown_marking(report, port);
		return;
	}
	for (flow = facts->flows; flow; flow = flow->next) {
		if (flow->port == port) {
			judge_flow(report, flow, STATUS_ERROR);
			has_flow = true;
		}
	}
	if (!has_flow)
		judge_future_flows(report, port);
	if (facts->exports) {
		report_add(report, STATUS_UNKNOWN, CHECK, port->label,
			   "cannot tell the priority that the exports' traffic runs on");
		report_explain(report, "a target answers with the ToS that each node has chosen",
			       "ask on each node, and see that its maps are the same as this host's");
		report_command(report, "rblk doctor ADDR");
	}
}
