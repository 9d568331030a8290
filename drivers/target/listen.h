/* SPDX-License-Identifier: GPL-2.0 */
/* Where an export listens. */
#ifndef RBLKT_LISTEN_H
#define RBLKT_LISTEN_H

#include <linux/socket.h>
#include <linux/types.h>

#define RBLKT_MAX_LISTEN	8

struct rblk_reason;
struct rblkt_port;

struct rblkt_listen {
	unsigned int count;
	struct sockaddr_storage addresses[RBLKT_MAX_LISTEN];
};

/* A reference to the listener for each of those addresses, while they are open. */
struct rblkt_ports {
	struct rblkt_port *of[RBLKT_MAX_LISTEN];
};

void rblkt_listen_default(struct rblkt_listen *listen);
int rblkt_listen_parse(struct rblkt_listen *listen, char *text, struct rblk_reason *why);
int rblkt_listen_show(const struct rblkt_listen *listen, char *page);
bool rblkt_listen_covers(const struct rblkt_listen *listen, const struct sockaddr_storage *local);

/* Not under rblkt_lock, which a listener's handler takes. */
int rblkt_ports_open(struct rblkt_ports *ports, const struct rblkt_listen *listen,
		     struct rblk_reason *why);
void rblkt_ports_close(struct rblkt_ports *ports);

#endif
