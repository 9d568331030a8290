/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the facts. Each @root is the folder that holds sys, proc and lib: "" for this host. */
#ifndef RBLK_DOCTOR_GATHER_H
#define RBLK_DOCTOR_GATHER_H

#include "doctor/facts.h"

/* @attempt may be NULL. */
const struct facts *gather(const char *root, const struct attempt *attempt);

void gather_loader(const char *root, struct loader *loader);
void gather_interfaces(const char *root, struct facts *facts);
void gather_ports(const char *root, struct facts *facts);
void gather_pcie(struct adapter *adapter);
void gather_flow_control(struct port *port);
void gather_counters(struct port *ports);
void gather_flows(const char *root, struct facts *facts);
void gather_exports(const char *root, struct facts *facts);

/* Returns NULL if there is none. */
struct interface *interface_by_index(const struct facts *facts, unsigned int index);

#endif
