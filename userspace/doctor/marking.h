/* SPDX-License-Identifier: GPL-2.0 */
/* The way from a RoCE flow's ToS to the Ethernet priority of its packets. */
#ifndef RBLK_DOCTOR_MARKING_H
#define RBLK_DOCTOR_MARKING_H

#include "doctor/facts.h"

#define DSCP_SHIFT	2

/* What has the last word on the priority. */
enum map {
	BY_DSCP,
	BY_MQPRIO,
	BY_VLAN,
	UNTAGGED,
	BY_TOS,		/* the adapter adds a tag of its own, with the socket priority */
	ONE_CLASS,	/* it would, if it had a second traffic class */
};

struct marking {
	const struct flow *flow;
	int tos;
	bool is_assumed;	/* the port's default cannot be read, and starts as 0 */
	enum map map;
	int key;		/* what a VLAN's or mqprio's map is asked for */
	bool is_key_from_dscp;	/* else it is the socket priority */
	int priority;
	int old_priority;	/* what the driver of an older kernel takes instead */
};

/* Drivers differ, and some leave it to their firmware. */
bool marking_is_known(const struct adapter *adapter);

/* Only for a flow whose adapter passes that test. */
struct marking marking_of(const struct flow *flow);

int socket_priority(int tos);

/* Returns the lowest ToS with a socket priority in @bitmap, or UNKNOWN. */
int tos_for_socket_priorities(u8 bitmap);

static inline bool is_protected(const struct flow_control *control, int priority)
{
	return priority != UNKNOWN && control->pfc_priorities & 1 << priority;
}

#endif
