// SPDX-License-Identifier: GPL-2.0
/* Can this port stop its sender, and has it room for what arrives before the sender stops? */
#include "doctor/judge.h"

#define QUANTUM_BYTES		64
/* Taken when the driver knows no length: about the longest inside a machine room. */
#define ASSUMED_CABLE_METRES	100
/* A signal travels 198 m in a microsecond, so there and back holds metres * Mb/s / 792 bytes. */
#define CABLE_DIVISOR		792
/* An Ethernet header, a VLAN tag and the checksum. */
#define FRAME_OVERHEAD		22

/* How long after a pause frame a sender may still start a frame of its own. */
static const struct {
	long long mbps;
	int quanta;
} reaction_bounds[] = {
	{ 10000, 74 },		/* of 10GBASE-T; other media take 60 */
	{ 25000, 80 },
	{ 40000, 118 },
	{ 50000, 147 },
	{ 100000, 394 },
	{ 200000, 453 },
	{ 400000, 905 },
};

const char *list_priorities(u8 bitmap)
{
	const char *list = NULL;

	for (int priority = 0; priority < NR_PRIORITIES; priority++)
		if (bitmap & 1 << priority)
			list = pile_join(list, pile_format("%d", priority));
	return list;
}

static bool has_global_pause(const struct flow_control *control)
{
	return control->obeys_pause && control->sends_pause;
}

void judge_flow_control(struct report *report, const struct port *port)
{
	const struct flow_control *control = &port->flow_control;
	const char *check = "flow_control", *interface = physical_word(port);

	if (control->pfc_priorities) {
		report_add(report, STATUS_OK, check, port->label, "PFC is on for priority %s",
			   list_priorities(control->pfc_priorities));
	} else if (control->pause_err) {
		report_unreadable(report, check, port->label, "whether global pause is on",
				  strerror(-control->pause_err),
				  pile_format("ethtool -a %s", interface));
	} else if (control->negotiates_pause) {
		report_unreadable(report, check, port->label, "whether global pause is in force",
				  "the two ends of the link negotiate it",
				  pile_format("ethtool -a %s", interface));
	} else if (has_global_pause(control)) {
		report_add(report, STATUS_OK, check, port->label, "global pause is on both ways");
	} else if (control->pfc_err) {
		report_unreadable(report, check, port->label,
				  "whether PFC is on, and global pause is not",
				  strerror(-control->pfc_err),
				  pile_format("dcb pfc show dev %s", interface));
	} else {
		report_add(report, STATUS_WARNING, check, port->label, "%s",
			   control->obeys_pause || control->sends_pause ?
			   "global pause is on only one way, and PFC is off" :
			   "neither global pause nor PFC is on");
		report_explain(report,
			       "a full buffer then drops packets, and RoCE resends all that followed them",
			       "turn on global pause or PFC, on every host and switch port alike");
		report_command(report, "ethtool -A %s rx on tx on", interface);
	}
}

static int reaction_quanta(long long mbps)
{
	for (size_t i = 0; i < ARRAY_SIZE(reaction_bounds); i++)
		if (reaction_bounds[i].mbps == mbps)
			return reaction_bounds[i].quanta;
	return UNKNOWN;
}

/* Without PFC, traffic that nobody has marked is what counts. */
static int priority_with_least_room(const struct flow_control *control)
{
	int least = UNKNOWN;

	for (int priority = 0; priority < NR_PRIORITIES; priority++)
		if (control->pfc_priorities & 1 << priority &&
		    (least == UNKNOWN ||
		     control->buffer_bytes[priority] < control->buffer_bytes[least]))
			least = priority;
	return least == UNKNOWN ? 0 : least;
}

static void judge_buffer(struct report *report, const struct port *port, long long headroom,
			 const char *need)
{
	int priority = priority_with_least_room(&port->flow_control);
	long long buffer = port->flow_control.buffer_bytes[priority];

	if (buffer == UNKNOWN) {
		report_add(report, STATUS_UNKNOWN, "headroom", port->label, "%s", need);
		report_explain(report, "the driver does not show the adapter's buffers",
			       "see that the switch's port has that much; the adapter's is up to its firmware");
		report_command(report, "dcb buffer show dev %s", physical_word(port));
		return;
	}
	report_add(report, buffer < headroom ? STATUS_WARNING : STATUS_OK, "headroom", port->label,
		   "%s; the adapter's buffer for priority %d has %lld", need, priority, buffer);
	report_value(report, "buffer_bytes", buffer);
	if (buffer < headroom) {
		report_explain(report, "the buffer can overflow before the sender has stopped",
			       "find the priority's buffer and enlarge it");
		report_command(report, "dcb buffer show dev %s", physical_word(port));
		report_command(report, "dcb buffer set dev %s buffer-size BUFFER:%lld",
			       physical_word(port), 2 * headroom);
	}
}

void judge_headroom(struct report *report, const struct port *port)
{
	const struct flow_control *control = &port->flow_control;
	bool is_assumed = control->cable_metres == UNKNOWN;
	int metres = is_assumed ? ASSUMED_CABLE_METRES : control->cable_metres;
	int quanta = reaction_quanta(port->mbps);
	int reaction = quanta * QUANTUM_BYTES;
	long long headroom;
	const char *bound;

	if (!control->pfc_priorities && !has_global_pause(control))
		return;
	if (quanta == UNKNOWN) {
		report_unreadable(report, "headroom", port->label, "a bound for this link's speed",
				  "the speed is not known, or is none that rblk has a bound for",
				  pile_format("ethtool %s", physical_word(port)));
		return;
	}

	/* One frame holds up the pause at this end, and one has just been started at the other. */
	headroom = reaction + metres * port->mbps / CABLE_DIVISOR +
		   2 * (port->physical->mtu + FRAME_OVERHEAD);
	bound = pile_format("a paused sender may go on for %d quanta (%d bytes, %.2f us)", quanta,
			    reaction, reaction * 8.0 / (double)port->mbps);
	judge_buffer(report, port, headroom,
		     pile_format("%s, so on %s %d m of cable each end needs %lld bytes or more",
				 bound, is_assumed ? "an assumed" : "the configured", metres,
				 headroom));
	report_value(report, "reaction_quanta", quanta);
	report_value(report, "reaction_bytes", reaction);
	report_value(report, "cable_metres", metres);
	report_value(report, "headroom_bytes", headroom);
}
