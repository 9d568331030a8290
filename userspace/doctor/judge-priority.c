// SPDX-License-Identifier: GPL-2.0
/*
 * Does rblk's traffic run on a priority that PFC protects? An adapter that trusts
 * DSCP looks that up in its map. Any other takes the service level, which rdma_cm
 * works out from the ToS in iboe_tos_to_sl().
 */
#include <netinet/ip.h>

#include <common/text.h>

#include "doctor/judge.h"

#define CHECK		"priority"
#define DSCP_SHIFT	2
/* The one that is customary for RoCE. */
#define USUAL_DSCP	26

enum map { BY_DSCP, BY_MQPRIO, BY_VLAN, UNTAGGED };

struct marking {
	const struct flow *flow;
	int tos;
	bool is_assumed;	/* the port's default cannot be read, and starts as 0 */
	enum map map;
	int priority;
};

static int socket_priority(int tos)
{
	static const int by_tos[] = {
		TC_PRIO_BESTEFFORT, TC_PRIO_BULK, TC_PRIO_INTERACTIVE, TC_PRIO_INTERACTIVE_BULK,
	};

	return by_tos[IPTOS_TOS(tos) >> 3];
}

static struct marking follow_tos(const struct flow *flow)
{
	const struct port *port = flow->port;
	const struct interface *physical = port->physical;
	struct marking marking = { .flow = flow, .tos = flow->tos };

	if (flow->tos == RBLK_DEFAULT_TOS) {
		marking.is_assumed = port->default_tos == UNKNOWN;
		marking.tos = marking.is_assumed ? 0 : port->default_tos & RBLK_MAX_TOS;
	}
	if (port->flow_control.trusts_dscp && roce_version(flow) != 1) {
		marking.map = BY_DSCP;
		marking.priority = port->flow_control.dscp_priority[marking.tos >> DSCP_SHIFT];
	} else if (!flow->interface->is_vlan) {
		/* Whatever queue mqprio picks, the far end has no tag to go by. */
		marking.map = UNTAGGED;
		if (physical->has_mqprio && physical->mqprio_map[socket_priority(marking.tos)])
			marking.priority = UNKNOWN;
	} else if (physical->has_mqprio && flow->interface->lower_index == physical->index) {
		marking.map = BY_MQPRIO;
		marking.priority = physical->mqprio_map[socket_priority(marking.tos)] %
				   NR_PRIORITIES;
	} else {
		marking.map = BY_VLAN;
		marking.priority = flow->interface->egress_map[socket_priority(marking.tos)];
	}
	return marking;
}

static bool is_protected(const struct flow_control *control, int priority)
{
	return priority != UNKNOWN && control->pfc_priorities & 1 << priority;
}

static const char *describe_map(const struct marking *marking)
{
	const char *interface = marking->flow->interface->name;
	const char *tos = marking->is_assumed ?
			  "the default ToS cannot be read, and is 0 unless it was changed" :
			  pool_format("the ToS is %d", marking->tos);

	switch (marking->map) {
	case BY_DSCP:
		return pool_format("%s; that is DSCP %d, which the adapter trusts%s", tos,
				   marking->tos >> DSCP_SHIFT,
				   marking->priority == UNKNOWN ? ", but its map omits" : "");
	case UNTAGGED:
		return pool_format("%s; the priority is taken from the VLAN tag, and %s adds none",
				   tos, interface);
	default:
		return pool_format("%s, which is socket priority %d in the %s of %s", tos,
				   socket_priority(marking->tos), marking->map == BY_VLAN ?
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

static void suggest_marking(struct report *report, const struct marking *marking)
{
	const struct flow *flow = marking->flow;
	const struct port *port = flow->port;
	const char *interface = shell_word(flow->interface->name);
	int priority = ffs(port->flow_control.pfc_priorities) - 1;
	bool can_trust_dscp = !strcmp(port->adapter->driver, "mlx5_core") &&
			      roce_version(flow) != 1;

	if (marking->map == BY_DSCP || (marking->map == UNTAGGED && can_trust_dscp)) {
		suggest_dscp(report, marking, priority);
	} else if (marking->map == UNTAGGED) {
		report_explain(report, describe_map(marking),
			       "move the address to a VLAN whose tag has that priority, on every host");
		report_command(report,
			       "ip link add link %s name VLAN type vlan id ID egress-qos-map %d:%d",
			       interface, socket_priority(marking->tos), priority);
	} else if (marking->map == BY_VLAN) {
		report_explain(report, describe_map(marking),
			       "map it to a priority with PFC, and attach again");
		report_command(report, "ip link set %s type vlan egress-qos-map %d:%d", interface,
			       socket_priority(marking->tos), priority);
	} else {
		report_explain(report, describe_map(marking),
			       "change that map, or turn on PFC for this priority on every host and switch");
		report_command(report, "dcb pfc set dev %s prio-pfc %d:on", physical_word(port),
			       marking->priority);
	}
}

static const char *describe_traffic(const struct flow *flow)
{
	if (flow->volume)
		return pool_format("volume %s, to %s,", flow->volume, flow->host);
	if (flow->host)
		return pool_format("traffic to %s", flow->host);
	return pool_format("a volume without tos= on %s", flow->interface->name);
}

/* @mismatch is how bad it would be if the priority had no PFC. */
static void judge_flow(struct report *report, const struct flow *flow, enum status mismatch)
{
	const struct port *port = flow->port;
	const char *pfc = list_priorities(port->flow_control.pfc_priorities);
	const char *traffic = describe_traffic(flow);
	struct marking marking = follow_tos(flow);
	/* The DSCP map is for v2, and the default version is as hidden as the default ToS. */
	bool is_sure = !marking.is_assumed &&
		       (marking.map != BY_DSCP || roce_version(flow) != UNKNOWN);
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
		if (!is_sure) {
			report_explain(report, "that rests on rdma_cm's defaults, which are hidden",
				       "make the folder that shows them, and ask again");
			suggest_roce_defaults(report, port);
		}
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

void judge_priorities(struct report *report, const struct facts *facts, const struct port *port)
{
	const struct flow *flow;
	bool has_flow = false;

	if (!port->flow_control.pfc_priorities)
		return;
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
