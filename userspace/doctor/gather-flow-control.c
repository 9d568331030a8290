// SPDX-License-Identifier: GPL-2.0
/* Global pause, from ethtool, and PFC with its maps and buffers, from DCB. */
#include <linux/ethtool.h>

#include "doctor/gather.h"
#include "doctor/netlink.h"

static void parse_pfc(struct attributes ieee, struct port *port)
{
	const void *payload = netlink_find(ieee, DCB_ATTR_IEEE_PFC, sizeof(struct ieee_pfc));
	struct flow_control *control = &port->flow_control;
	struct ieee_pfc pfc;

	if (!payload)
		return;
	/* Its counters need more alignment than netlink gives. */
	memcpy(&pfc, payload, sizeof(pfc));
	control->pfc_err = 0;
	control->pfc_priorities = pfc.pfc_en;
	/* The standard's unit is bits; mlx5 keeps metres there. */
	if (pfc.delay && !strcmp(port->adapter->driver, "mlx5_core"))
		control->cable_metres = pfc.delay;
}

static void parse_traffic_classes(struct attributes ieee, struct flow_control *control)
{
	const struct ieee_ets *ets = netlink_find(ieee, DCB_ATTR_IEEE_ETS, sizeof(*ets));

	for (int priority = 0; ets && priority < NR_PRIORITIES; priority++)
		if (ets->prio_tc[priority] < IEEE_8021QAZ_MAX_TCS)
			control->traffic_classes |= 1 << ets->prio_tc[priority];
}

static void parse_dscp_map(struct attributes ieee, struct flow_control *control)
{
	struct attributes table = netlink_nested(ieee, DCB_ATTR_IEEE_APP_TABLE);
	const struct dcb_app *app;

	while ((app = netlink_take(&table, DCB_ATTR_IEEE_APP, sizeof(*app)))) {
		if (app->selector != IEEE_8021QAZ_APP_SEL_DSCP || app->protocol >= NR_DSCPS ||
		    app->priority >= NR_PRIORITIES)
			continue;
		control->trusts_dscp = true;
		/* Of several entries for one DSCP, the highest counts. */
		if (app->priority > control->dscp_priority[app->protocol])
			control->dscp_priority[app->protocol] = app->priority;
	}
}

static void parse_buffers(struct attributes ieee, struct flow_control *control)
{
	const struct dcbnl_buffer *buffers;

	buffers = netlink_find(ieee, DCB_ATTR_DCB_BUFFER, sizeof(*buffers));
	for (int priority = 0; buffers && priority < NR_PRIORITIES; priority++) {
		unsigned int buffer = buffers->prio2buffer[priority];

		if (buffer < DCBX_MAX_BUFFERS)
			control->buffer_bytes[priority] = buffers->buffer_size[buffer];
	}
}

static int parse_dcb(const struct nlmsghdr *message, void *context)
{
	struct attributes ieee = netlink_nested(netlink_attributes(message, sizeof(struct dcbmsg)),
						DCB_ATTR_IEEE);
	struct port *port = context;

	parse_pfc(ieee, port);
	parse_traffic_classes(ieee, &port->flow_control);
	parse_buffers(ieee, &port->flow_control);
	/* The kernel stores such entries for mlx4 too, but the card never sees them. */
	if (strcmp(port->adapter->driver, "mlx4_core"))
		parse_dscp_map(ieee, &port->flow_control);
	return MNL_CB_OK;
}

static void read_dcb(struct port *port)
{
	struct nlmsghdr *request = netlink_request(RTM_GETDCB, sizeof(struct dcbmsg));
	struct dcbmsg *header = mnl_nlmsg_get_payload(request);
	int err;

	header->cmd = DCB_CMD_IEEE_GET;
	mnl_attr_put_strz(request, DCB_ATTR_IFNAME, port->physical->name);
	err = kernel_ask_netlink(request, parse_dcb, port);
	if (err)
		port->flow_control.pfc_err = err;
}

static void read_pause(const char *interface, struct flow_control *control)
{
	struct ethtool_pauseparam pause = { .cmd = ETHTOOL_GPAUSEPARAM };

	control->pause_err = kernel_ask_ethtool(interface, &pause);
	control->obeys_pause = pause.rx_pause;
	control->sends_pause = pause.tx_pause;
	control->negotiates_pause = pause.autoneg;
}

void gather_flow_control(struct port *port)
{
	struct flow_control *control = &port->flow_control;

	control->pause_err = -ENODATA;
	control->pfc_err = -ENODATA;
	control->cable_metres = UNKNOWN;
	for (int dscp = 0; dscp < NR_DSCPS; dscp++)
		control->dscp_priority[dscp] = UNKNOWN;
	for (int priority = 0; priority < NR_PRIORITIES; priority++)
		control->buffer_bytes[priority] = UNKNOWN;
	if (port->physical) {
		read_pause(port->physical->name, control);
		read_dcb(port);
	}
}
