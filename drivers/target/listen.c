// SPDX-License-Identifier: GPL-2.0
/*
 * Where exports listen. rdma_cm lets nobody bind one address of a port beside
 * its wildcard. So every listener is a wildcard, which the exports share, and
 * each request is checked against the addresses that they name.
 */
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/sysfs.h>
#include <net/ipv6.h>

#include <common/acl.h>
#include <rblk/fabric.h>

#include "accept.h"
#include "listen.h"

/* Under rblkt_ports_lock; freed by its last user. */
struct rblkt_port {
	struct list_head entry;
	struct rblk_listener listener;
	sa_family_t family;
	u16 number;
	unsigned int users;
};

static LIST_HEAD(rblkt_all_ports);
static DEFINE_MUTEX(rblkt_ports_lock);

void rblkt_listen_default(struct rblkt_listen *listen)
{
	unsigned int i;

	listen->addresses[0].ss_family = AF_INET;
	listen->addresses[1].ss_family = AF_INET6;
	listen->count = 2;
	for (i = 0; i < listen->count; i++)
		rblk_address_set_port(&listen->addresses[i], RBLK_DEFAULT_PORT);
}

int rblkt_listen_parse(struct rblkt_listen *listen, char *text,
		       struct rblk_reason *why)
{
	struct rblk_endpoint endpoint;
	const char *item;
	int err;

	for (listen->count = 0; (item = rblk_next_item(&text)); listen->count++) {
		if (listen->count == RBLKT_MAX_LISTEN)
			return rblk_explain(why, -EINVAL,
					    "an export can listen on at most %d addresses",
					    RBLKT_MAX_LISTEN);
		err = rblk_endpoint_parse(item, &endpoint, why) ?:
		      rblk_address_from_endpoint(&listen->addresses[listen->count],
						 &endpoint, why);
		if (err)
			return err;
	}
	if (!listen->count)
		return rblk_explain(why, -EINVAL, "an export must listen somewhere");
	return 0;
}

int rblkt_listen_show(const struct rblkt_listen *listen, char *page)
{
	unsigned int i;
	int length = 0;

	for (i = 0; i < listen->count; i++)
		length += sysfs_emit_at(page, length, "%s%pISpc", i ? " " : "",
					&listen->addresses[i]);
	return length + sysfs_emit_at(page, length, "\n");
}

bool rblkt_listen_covers(const struct rblkt_listen *listen,
			 const struct sockaddr_storage *local)
{
	struct in6_addr bits = rblk_address_bits(local);
	unsigned int i;

	for (i = 0; i < listen->count; i++) {
		const struct sockaddr_storage *address = &listen->addresses[i];
		struct in6_addr wanted = rblk_address_bits(address);

		if (address->ss_family == local->ss_family &&
		    rblk_address_port(address) == rblk_address_port(local) &&
		    (ipv6_addr_any(&wanted) || ipv6_addr_equal(&wanted, &bits)))
			return true;
	}
	return false;
}

static struct rblkt_port *rblkt_port_find_or_open(sa_family_t family, u16 number)
{
	struct rblkt_port *port;
	int err;

	list_for_each_entry(port, &rblkt_all_ports, entry)
		if (port->family == family && port->number == number)
			return port;

	port = kzalloc(sizeof(*port), GFP_KERNEL);
	if (!port)
		return ERR_PTR(-ENOMEM);
	port->family = family;
	port->number = number;
	port->listener.on_request = rblkt_connect_request;
	err = rblk_listen(&port->listener, family, number);
	if (err) {
		kfree(port);
		return ERR_PTR(err);
	}
	list_add(&port->entry, &rblkt_all_ports);
	return port;
}

static struct rblkt_port *rblkt_port_get(const struct sockaddr_storage *address)
{
	struct rblkt_port *port;

	mutex_lock(&rblkt_ports_lock);
	port = rblkt_port_find_or_open(address->ss_family,
				       rblk_address_port(address));
	if (!IS_ERR(port))
		port->users++;
	mutex_unlock(&rblkt_ports_lock);
	return port;
}

static void rblkt_port_put(struct rblkt_port *port)
{
	mutex_lock(&rblkt_ports_lock);
	if (!--port->users) {
		list_del(&port->entry);
		rblk_unlisten(&port->listener);
		kfree(port);
	}
	mutex_unlock(&rblkt_ports_lock);
}

void rblkt_ports_close(struct rblkt_ports *ports)
{
	unsigned int i;

	for (i = 0; i < RBLKT_MAX_LISTEN && ports->of[i]; i++) {
		rblkt_port_put(ports->of[i]);
		ports->of[i] = NULL;
	}
}

/* @ports needs rblkt_ports_close() even after an error. */
int rblkt_ports_open(struct rblkt_ports *ports, const struct rblkt_listen *listen,
		     struct rblk_reason *why)
{
	unsigned int i;

	for (i = 0; i < listen->count; i++) {
		struct rblkt_port *port = rblkt_port_get(&listen->addresses[i]);

		if (port == ERR_PTR(-EADDRINUSE))
			return rblk_explain(why, -EADDRINUSE,
					    "another RDMA service has port %u",
					    rblk_address_port(&listen->addresses[i]));
		if (IS_ERR(port))
			return rblk_explain(why, PTR_ERR(port),
					    "cannot listen on %pISpc: %pe",
					    &listen->addresses[i], port);
		ports->of[i] = port;
	}
	return 0;
}
