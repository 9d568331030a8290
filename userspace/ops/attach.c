// SPDX-License-Identifier: GPL-2.0
#include <libudev.h>
#include <unistd.h>

#include "config/compare.h"
#include "host/blockdev.h"
#include "host/module.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/volumes.h"
#include "ops/attach.h"
#include "ops/refusal.h"
#include "util/format.h"
#include "util/message.h"

#define NODE_POLL_US	20000
#define NODE_POLLS	250
#define UDEV_POLLS	500

static int attach_at(const struct request *request, const char *text, void *context)
{
	const char *manner = request->takes_over ? " takeover" :
			     request->is_patient ? " patient" : "";
	char *line = format("%s%s", text, manner);
	struct rblk_admin_reply reply;
	int err = ask_initiator("attach", line, &reply);
	bool *was_there = context;

	free(line);
	*was_there = err && reply.code == RBLK_REASON_ATTACHED_ALREADY;
	if (!err || *was_there)
		return 0;
	refusal_explain(request, text, err, &reply);
	return err;
}

/* An earlier attach may have settled on any of a name's addresses. */
static void prefer_path_in_use(struct request *request)
{
	struct paths paths = paths_read(request->spec.name);
	char *label = paths.count == 1 ? path_label(paths.items) : NULL;

	if (label && strchr(request->choices, ' ') && compare_has_path(request->choices, &paths))
		replace(&request->choices, label);
	free(label);
	paths_free(&paths);
}

int attach_send(struct request *request, bool *was_there)
{
	int status = module_load("rblk", NULL);

	if (status)
		return status;
	prefer_path_in_use(request);
	status = request_send(request, attach_at, was_there);
	return request->err == -EBUSY ? EXIT_BUSY : status;
}

bool attach_is_worth_repeating(const struct request *request)
{
	int err = request->err;

	return request_is_unreachable(err) || err == -ECONNRESET || err == -ENOENT ||
	       err == -ENOMEDIUM || err == -EBUSY || err == -ENOBUFS;
}

/* Its queue is also empty before it has heard of the device. */
static bool is_udev_done(struct udev *udev, dev_t number)
{
	struct udev_device *device = udev_device_new_from_devnum(udev, 'b', number);
	struct udev_queue *queue = or_exit(udev_queue_new(udev));
	bool is_done = !device || !udev_queue_get_udev_is_active(queue) ||
		       (udev_device_get_is_initialized(device) > 0 &&
			udev_queue_get_queue_is_empty(queue));

	udev_queue_unref(queue);
	udev_device_unref(device);
	return is_done;
}

/* A script may use a link next. One that is there already may be a former volume's, and go. */
static void await_udev(dev_t number)
{
	struct udev *udev = or_exit(udev_new());

	for (int i = 0; i < UDEV_POLLS && !is_udev_done(udev, number); i++)
		usleep(NODE_POLL_US);
	udev_unref(udev);
}

/* Without devtmpfs, a device manager makes the node a little later. */
int attach_await_device(const char *name, const char *device)
{
	for (int i = 0; i < NODE_POLLS; i++) {
		if (!access(device, F_OK)) {
			await_udev(blockdev_number(device));
			return EXIT_SUCCESS;
		}
		usleep(NODE_POLL_US);
	}
	return fail("%s is attached, but %s has not appeared; is devtmpfs mounted on /dev?",
		    name, device);
}

int attach_stored(const char *spec, int *err)
{
	struct request request = {};
	struct rblk_reason why;
	bool was_there;
	int status;

	if (rblk_spec_parse(spec, &request.spec, &why))
		return misuse("%s", why.text);
	status = request_prepare(&request, strchr(spec, '/')) ?: attach_send(&request, &was_there);
	*err = request.err;
	request_free(&request);
	return status;
}
