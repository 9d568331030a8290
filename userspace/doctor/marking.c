// SPDX-License-Identifier: GPL-2.0
#include <netinet/ip.h>

#include <common/text.h>

#include "doctor/judge.h"
#include "doctor/marking.h"

/* The lowest bit of the ToS that counts for the socket priority. */
#define SOCKET_PRIORITY_SHIFT	3

static const int socket_priorities[] = {
	TC_PRIO_BESTEFFORT, TC_PRIO_BULK, TC_PRIO_INTERACTIVE, TC_PRIO_INTERACTIVE_BULK,
};

int socket_priority(int tos)
{
	return socket_priorities[IPTOS_TOS(tos) >> SOCKET_PRIORITY_SHIFT];
}

int tos_for_socket_priorities(u8 bitmap)
{
	for (size_t i = 0; i < ARRAY_SIZE(socket_priorities); i++)
		if (bitmap & 1 << socket_priorities[i])
			return i << SOCKET_PRIORITY_SHIFT;
	return UNKNOWN;
}

static void look_up_dscp(struct marking *marking)
{
	const struct flow_control *control = &marking->flow->port->flow_control;

	marking->map = BY_DSCP;
	marking->priority = control->dscp_priority[marking->tos >> DSCP_SHIFT];
}

static void look_up_egress_map(struct marking *marking)
{
	marking->map = BY_VLAN;
	marking->priority = marking->flow->interface->egress_map[marking->key];
}

/* Unless it trusts DSCP, a ConnectX takes the service level from rdma_cm's iboe_tos_to_sl(). */
static void mark_as_connectx(struct marking *marking)
{
	const struct flow *flow = marking->flow;
	const struct interface *physical = flow->port->physical;

	if (flow->port->flow_control.trusts_dscp && roce_version(flow) != 1) {
		look_up_dscp(marking);
	} else if (!flow->interface->is_vlan) {
		/* Whatever queue mqprio picks, the far end has no tag to go by. */
		marking->map = UNTAGGED;
		if (physical->has_mqprio && physical->mqprio_map[marking->key])
			marking->priority = UNKNOWN;
	} else if (physical->has_mqprio && flow->interface->lower_index == physical->index) {
		marking->map = BY_MQPRIO;
		marking->priority = physical->mqprio_map[marking->key] % NR_PRIORITIES;
	} else {
		look_up_egress_map(marking);
	}
	marking->old_priority = marking->priority;
}

/* ice falls back to one class unless those in use are numbered from 0 without a gap. */
static bool has_several_classes(const struct flow_control *control)
{
	unsigned int classes = control->traffic_classes;

	return classes > 1 && !(classes & (classes + 1));
}

/*
 * irdma_modify_qp_roce() ignores the service level, and with it mqprio. In older
 * kernels it ignores the DSCP map and the egress map too.
 */
static void mark_as_e810(struct marking *marking)
{
	const struct flow_control *control = &marking->flow->port->flow_control;
	bool is_vlan = marking->flow->interface->is_vlan;

	marking->old_priority = marking->key;
	if (control->trusts_dscp) {
		look_up_dscp(marking);
		/* A VLAN maps the result again, but cannot mend a DSCP that has no PFC. */
		if (is_vlan && is_protected(control, marking->priority)) {
			marking->key = marking->priority;
			marking->is_key_from_dscp = true;
			look_up_egress_map(marking);
		}
	} else if (is_vlan) {
		look_up_egress_map(marking);
	} else if (has_several_classes(control)) {
		marking->map = BY_TOS;
		marking->priority = marking->key;
	} else {
		marking->map = ONE_CLASS;
		marking->old_priority = 0;
	}
}

bool marking_is_known(const struct adapter *adapter)
{
	return has_driver(adapter, "mlx5_core") || has_driver(adapter, "mlx4_core") ||
	       has_driver(adapter, "ice");
}

struct marking marking_of(const struct flow *flow)
{
	const struct port *port = flow->port;
	struct marking marking = { .flow = flow, .tos = flow->tos };

	if (flow->tos == RBLK_DEFAULT_TOS) {
		marking.is_assumed = port->default_tos == UNKNOWN;
		marking.tos = marking.is_assumed ? 0 : port->default_tos & RBLK_MAX_TOS;
	}
	marking.key = socket_priority(marking.tos);
	if (has_driver(port->adapter, "ice"))
		mark_as_e810(&marking);
	else
		mark_as_connectx(&marking);
	return marking;
}
