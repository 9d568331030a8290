/* SPDX-License-Identifier: GPL-2.0 */
/* The rules. They see only the facts, and ask the system nothing. */
#ifndef RBLK_DOCTOR_JUDGE_H
#define RBLK_DOCTOR_JUDGE_H

#include <infiniband/verbs.h>

#include "doctor/facts.h"
#include "doctor/report.h"

/* The caller passes the report to report_free(). */
struct report judge(const struct facts *facts);

void judge_modules(struct report *report, const struct loader *loader);
void judge_adapters(struct report *report, const struct facts *facts);
void judge_link(struct report *report, const struct facts *facts, const struct port *port);
void judge_address(struct report *report, const struct facts *facts, const struct port *port);
void judge_subnet(struct report *report, const struct facts *facts, const struct port *port);
void judge_mtu(struct report *report, const struct port *port);
void judge_roce_version(struct report *report, const struct port *port);
void judge_roce_routes(struct report *report, const struct facts *facts, const struct port *port);
void judge_flow_control(struct report *report, const struct port *port);
void judge_priorities(struct report *report, const struct facts *facts, const struct port *port);
void judge_headroom(struct report *report, const struct port *port);
void judge_counters(struct report *report, const struct port *port);
void judge_pcie(struct report *report, const struct port *port);
void judge_numa(struct report *report, const struct facts *facts);
void judge_storage(struct report *report, const struct facts *facts);
void judge_steps(struct report *report, const struct facts *facts);

/* Explains the latest finding, if several ports in one subnet may be why @flow fails. */
bool blame_subnet(struct report *report, const struct facts *facts, const struct flow *flow);

/* Adds the commands that show rdma_cm's defaults for @port. Returns their folder. */
const char *suggest_roce_defaults(struct report *report, const struct port *port);

bool counts_retransmissions(const char *counter_name);

/* Returns 1 or 2, for the version that @flow would use, or UNKNOWN. */
int roce_version(const struct flow *flow);

/* Returns "3" or "3, 4". */
const char *list_priorities(u8 bitmap);

static inline bool is_active(const struct port *port)
{
	return port->state == IBV_PORT_ACTIVE;
}

/* The port's own interface, for a command. */
static inline const char *physical_word(const struct port *port)
{
	return port->physical ? shell_word(port->physical->name) : "INTERFACE";
}

#endif
