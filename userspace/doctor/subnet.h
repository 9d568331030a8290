/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Several ports in one subnet. Linux routes by the first of them, and answers ARP
 * on each for all; but an RDMA port takes only packets for its own addresses.
 */
#ifndef RBLK_DOCTOR_SUBNET_H
#define RBLK_DOCTOR_SUBNET_H

#include "doctor/facts.h"

#define SUBNET_SYSCTL	"sysctl net.ipv4.conf.all.arp_ignore=1 " \
			"net.ipv4.conf.all.arp_announce=2 net.ipv4.conf.all.rp_filter=2"

struct shared_subnet {
	const char *sources;	/* as "ADDRESS on INTERFACE", for each that is in it */
	bool needs_sysctl;
};

struct subnet_advice {
	const char *cause;
	const char *remedy;	/* which SUBNET_SYSCTL follows, if it is needed */
	const char *command;	/* that, or NULL */
};

/* Is the numeric @host in a subnet that several of this host's interfaces are in? */
bool subnet_is_shared(const struct facts *facts, const char *host, struct shared_subnet *subnet);

/* Could that be why the path ADDR:PORT[@SOURCE] does not connect? */
bool subnet_advise(const struct facts *facts, const char *path, struct subnet_advice *advice);

#endif
