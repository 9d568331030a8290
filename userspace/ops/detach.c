// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "kernel/admin.h"
#include "ops/detach.h"
#include "ops/holders.h"
#include "util/format.h"
#include "util/message.h"

#define OPEN_POLL_US	100000
#define OPEN_POLLS	20

/* udev opens a new or newly written disk for a moment, to probe it. */
static int detach_once_closed(const char *name, struct rblk_admin_reply *reply)
{
	int err = -EBUSY;

	for (int i = 0; i < OPEN_POLLS && err == -EBUSY; i++) {
		usleep(OPEN_POLL_US);
		err = ask_initiator("detach", name, reply);
	}
	return err;
}

static void explain_refusal(const char *name, const char *device, int err,
			    const struct rblk_admin_reply *reply, bool is_claimed)
{
	explain_reply(name, reply);
	if (reply->code == RBLK_REASON_VOLUME_OPEN) {
		if (!is_claimed && !holders_name_hidden(device))
			note("no process in sight has it; look for %s",
			     "a journal, log or cache on it, or ask from outside this container");
		note("stop using it first, or use --force to detach it and fail its I/O");
	}
	if (err == -EIO)
		note("%s stays attached; 'rblk detach --force %s' accepts the loss of those writes",
		     name, name);
}

int detach_unless_used(const char *name, const char *device)
{
	struct rblk_admin_reply reply;
	int err = ask_initiator("detach", name, &reply);
	bool is_claimed = err == -EBUSY && holders_name(device);

	if (err == -EBUSY && !is_claimed)
		err = detach_once_closed(name, &reply);
	if (err)
		explain_refusal(name, device, err, &reply, is_claimed);
	return err == -EBUSY ? EXIT_BUSY : err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int detach_by_force(const char *name, struct rblk_admin_reply *reply)
{
	char *request = format("%s force", name);
	int err = ask_initiator("detach", request, reply);

	free(request);
	return err;
}
