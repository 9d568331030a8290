/* SPDX-License-Identifier: GPL-2.0 */
/* What gathering finds and judging reads. The pile owns all of it. */
#ifndef RBLK_DOCTOR_FACTS_H
#define RBLK_DOCTOR_FACTS_H

#include <linux/dcbnl.h>
#include <linux/pkt_sched.h>

#include <uapi/rblk_admin.h>

#include "doctor/pile.h"

/* A number that could not be read. Such a string is NULL, and each "err" a negative errno. */
#define UNKNOWN			(-1)

#define NR_PRIORITIES		IEEE_8021QAZ_MAX_TCS
#define NR_SOCKET_PRIORITIES	(TC_PRIO_MAX + 1)
#define NR_DSCPS		64
#define SAMPLE_SECONDS		1

struct module {
	struct module *next;
	const char *name;
	bool is_loaded;
	bool is_signed;
	bool is_banned;			/* by module_blacklist= */
	const char *path;		/* NULL if it is not installed */
	const char *vermagic;
	const char *install_command;	/* what modprobe.d runs in place of loading it */
	const char *complaint;		/* the latest in the kernel's log */
};

struct loader {
	const char *release;
	bool is_disabled;
	bool demands_signature;
	int log_err;
	struct module *modules;
};

/* One that is not link-local. */
struct address {
	struct address *next;
	const char *text;
	int family;
	u8 bytes[16];
	unsigned int prefix;
};

struct interface {
	struct interface *next;
	const char *name;
	unsigned int index;
	unsigned int lower_index;	/* of what a VLAN sits on; else 0 */
	unsigned int master_index;	/* of its bond; else 0 */
	unsigned int mtu;
	bool is_up;
	struct address *addresses;
	bool answers_any_arp;		/* for the addresses of other interfaces too */
	bool filters_strictly;		/* rp_filter=1 */
	bool is_vlan;
	bool has_mqprio;
	u8 egress_map[NR_SOCKET_PRIORITIES];
	u8 mqprio_map[NR_SOCKET_PRIORITIES];
};

struct flow_control {
	int pause_err;
	bool obeys_pause;
	bool sends_pause;
	bool negotiates_pause;
	int pfc_err;
	u8 pfc_priorities;		/* a bitmap */
	u8 traffic_classes;		/* a bitmap of those that have a priority */
	int cable_metres;		/* as configured, not measured */
	bool trusts_dscp;
	int dscp_priority[NR_DSCPS];
	long long buffer_bytes[NR_PRIORITIES];
};

struct pcie_link {
	const char *address;
	int megatransfers;		/* a second, on each lane */
	int lanes;
	long long mbps;			/* after encoding */
};

struct adapter {
	const char *name;
	const char *dir;
	const char *driver;		/* of its PCI function */
	int vendor_id;
	int device_id;
	int numa_node;
	bool is_software;
	struct pcie_link best_link;	/* what the card can do */
	struct pcie_link slowest_link;	/* of those between it and the CPU */
};

/* In some kernels a software adapter has the PCI function of its interface. */
static inline bool has_driver(const struct adapter *adapter, const char *driver)
{
	return !adapter->is_software && !strcmp(adapter->driver, driver);
}

struct counter {
	struct counter *next;
	const char *name;
	long long before;
	long long after;
};

enum transport { TRANSPORT_UNKNOWN, INFINIBAND, OMNI_PATH, ROCE, IWARP };

struct port {
	struct port *next;
	const struct adapter *adapter;
	const char *label;		/* ADAPTER/NUMBER, as rdma(8) has it */
	const char *dir;
	int number;
	enum transport transport;
	int state;			/* an enum ibv_port_state */
	int physical_state;
	int manager_lid;
	long long mbps;			/* of data */
	int active_mtu;
	bool has_roce_v1;
	bool has_roce_v2;
	int default_roce_version;
	int default_tos;
	const struct interface *physical;
	const struct interface **interfaces;	/* that one and those above it, then NULL */
	struct flow_control flow_control;
	struct counter *counters;
};

/* Such a port has a subnet manager, credits and IPoIB, and is no Ethernet. */
static inline bool is_managed(const struct port *port)
{
	return port->transport == INFINIBAND || port->transport == OMNI_PATH;
}

/* Connections that a volume makes, or that one attached to ADDR would. */
struct flow {
	struct flow *next;
	const char *volume;		/* NULL for ADDR */
	const char *address;		/* ADDR:PORT[@SOURCE] */
	const char *host;
	unsigned int tos;		/* or RBLK_DEFAULT_TOS */
	bool is_down;			/* a path that its volume keeps trying */
	const char *error;		/* its latest */
	int route_err;
	bool has_gateway;
	const struct interface *interface;
	const struct port *port;	/* NULL if the interface has none */
};

/* One of the disks that an export's device is made of. */
struct disk {
	struct disk *next;
	const char *name;
	int numa_node;
};

struct export {
	struct export *next;
	const char *name;
	bool is_gone;
	struct disk *disks;
};

struct volume {
	struct volume *next;
	const char *name;
	const char *error;
	bool has_failed;
	bool is_gone;			/* the target's disk */
};

enum obstacle { NO_OBSTACLE, NOT_ROOT, NO_MODULE };

/* What came of asking ADDR for its exports. */
struct attempt {
	const char *address;		/* numeric ADDR:PORT[@SOURCE] */
	unsigned int tos;
	bool has_key;
	bool lacks_cluster_key;
	enum obstacle obstacle;		/* to asking at all */
	int err;
	unsigned int code;		/* enum rblk_reason_code, or REASON_UNTOLD */
	const char *reason;		/* only to be shown */
	size_t nr_exports;
	size_t nr_keyless;		/* asked only if the key got none */
};

struct facts {
	struct loader loader;
	int adapters_err;
	const char *idle_driver;	/* of RDMA, for a card that has only its Ethernet driver */
	struct port *ports;
	int network_err;
	struct interface *interfaces;
	struct flow *flows;		/* that of @attempt comes first */
	struct export *exports;
	struct volume *volumes;
	const char *state_dir;		/* NULL unless the target is loaded */
	bool is_state_volatile;
	const char *numa_nodes;		/* those online, as "0" or "0-1" */
	const struct attempt *attempt;	/* NULL without ADDR */
};

#endif
