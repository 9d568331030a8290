// SPDX-License-Identifier: GPL-2.0
#include <infiniband/verbs.h>
#include <net/if.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/klog.h>
#include <unistd.h>

#include "doctor/facts.h"
#include "doctor/kernel.h"
#include "host/system.h"

/* The most that the kernel puts in one datagram of a dump. */
#define REPLY_SIZE		32768

#define SYSLOG_READ_ALL		3
#define SYSLOG_BUFFER_SIZE	10

static int converse(struct mnl_socket *socket, struct nlmsghdr *request, mnl_cb_t parse,
		    void *context)
{
	void *reply = pile_alloc(1, REPLY_SIZE);
	int result;

	/* A dump ends with NLMSG_DONE, and anything else with the acknowledgment. */
	request->nlmsg_flags |= NLM_F_REQUEST | NLM_F_ACK;
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		return -errno;
	do {
		ssize_t length = mnl_socket_recvfrom(socket, reply, REPLY_SIZE);

		if (length < 0)
			return -errno;
		result = mnl_cb_run(reply, length, 0, 0, parse, context);
	} while (result == MNL_CB_OK);
	return result == MNL_CB_ERROR ? -errno : 0;
}

int kernel_ask_netlink(struct nlmsghdr *request, mnl_cb_t parse, void *context)
{
	struct mnl_socket *socket = mnl_socket_open(NETLINK_ROUTE);
	int err;

	if (!socket)
		return -errno;
	err = converse(socket, request, parse, context);
	mnl_socket_close(socket);
	return err;
}

int kernel_ask_ethtool(const char *interface, void *command)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	struct ifreq request = { .ifr_data = command };
	int err;

	if (fd < 0)
		return -errno;
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	err = ioctl(fd, SIOCETHTOOL, &request) ? -errno : 0;
	close(fd);
	return err;
}

static int query_mtu(struct ibv_device *device, int port)
{
	struct ibv_context *context = ibv_open_device(device);
	struct ibv_port_attr attr;
	int mtu = UNKNOWN;

	if (!context)
		return UNKNOWN;
	if (!ibv_query_port(context, port, &attr) && attr.active_mtu >= IBV_MTU_256)
		mtu = 256 << (attr.active_mtu - IBV_MTU_256);
	ibv_close_device(context);
	return mtu;
}

int kernel_active_mtu(const char *adapter, int port)
{
	struct ibv_device **devices;
	int mtu = UNKNOWN;

	/* Listing the devices would make the kernel load ib_uverbs. */
	if (access("/sys/class/infiniband_verbs", F_OK))
		return UNKNOWN;
	devices = ibv_get_device_list(NULL);
	if (!devices)
		return UNKNOWN;
	for (struct ibv_device **device = devices; *device; device++)
		if (!strcmp(ibv_get_device_name(*device), adapter))
			mtu = query_mtu(*device, port);
	ibv_free_device_list(devices);
	return mtu;
}

const char *kernel_read_log(void)
{
	int size = klogctl(SYSLOG_BUFFER_SIZE, NULL, 0);
	char *log;

	if (size < 0)
		return NULL;
	log = pile_alloc(size + 1, 1);
	return klogctl(SYSLOG_READ_ALL, log, size) < 0 ? NULL : log;
}

bool kernel_is_volatile(const char *path)
{
	return is_volatile(path);
}

void kernel_let_counters_run(void)
{
	sleep(SAMPLE_SECONDS);
}
