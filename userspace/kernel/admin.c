// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "kernel/admin.h"
#include "util/format.h"
#include "util/message.h"

#define RMDIR_POLL_US	20000

/* Where requests of one kind go. */
struct recipient {
	const char *device;
	const char *export_name;
	const char *dir;	/* with the files that take the same requests */
};

#define FITS(field, text) (snprintf(field, sizeof(field), "%s", text) < (int)sizeof(field))

static int call_device(int fd, const struct recipient *to, const char *file, const char *text,
		       struct rblk_admin_reply *reply)
{
	struct rblk_admin_call call = {};
	int err;

	if (!FITS(call.request.export_name, to->export_name) || !FITS(call.request.file, file) ||
	    !FITS(call.request.text, text))
		return -E2BIG;
	err = ioctl(fd, RBLK_ADMIN_CALL, &call) ? -errno : 0;
	*reply = call.reply;
	return err;
}

/* Returns the errno that the device would have given. */
static int explain_write(const struct recipient *to, int err, struct rblk_admin_reply *reply)
{
	char *reason;

	reply->code = REASON_UNTOLD;
	if (!*to->export_name) {
		snprintf(reply->reason, sizeof(reply->reason),
			 "%s; without %s, the reason is in %s/errors",
			 strerror(-err), to->device, to->dir);
		return err;
	}
	reason = attr_read(to->dir, "error");
	if (!reason && err == -ENOENT)
		err = -ENODEV;
	snprintf(reply->reason, sizeof(reply->reason), "%s", reason ?: "");
	free(reason);
	return err;
}

/* That file keeps one answer for everybody. */
static int discover_by_file(const char *text, struct rblk_admin_reply *reply)
{
	int fd = open(INITIATOR_DIR "/discover", O_RDWR | O_CLOEXEC);
	int err = 0;

	if (fd < 0)
		return -errno;
	if (flock(fd, LOCK_EX) || write(fd, text, strlen(text)) < 0 ||
	    pread(fd, reply->text, sizeof(reply->text) - 1, 0) < 0)
		err = -errno;
	close(fd);
	return err;
}

/*
 * A container may lack the device, and so does a host between an upgrade and the
 * reload of its modules. Its volumes must still be flushed and given back.
 */
static int write_file(const struct recipient *to, const char *file, const char *text,
		      struct rblk_admin_reply *reply)
{
	/* A write of no bytes would not reach the module. */
	int err = strcmp(file, "discover") ? attr_write(to->dir, file, *text ? text : "\n") :
					     discover_by_file(text, reply);

	return err ? explain_write(to, err, reply) : 0;
}

void reply_complete(struct rblk_admin_reply *reply, int err)
{
	if (err && !*reply->reason)
		snprintf(reply->reason, sizeof(reply->reason), "%s", strerror(-err));
}

static int ask(const struct recipient *to, const char *file, const char *text,
	       struct rblk_admin_reply *reply)
{
	int fd = open(to->device, O_RDWR | O_CLOEXEC);
	int err;

	*reply = (struct rblk_admin_reply) {};
	if (fd < 0) {
		err = write_file(to, file, text, reply);
	} else {
		err = call_device(fd, to, file, text, reply);
		close(fd);
	}
	reply_complete(reply, err);
	return err;
}

int ask_initiator(const char *file, const char *text, struct rblk_admin_reply *reply)
{
	static const struct recipient initiator = {
		"/dev/" RBLK_INITIATOR_DEVICE, "", INITIATOR_DIR
	};

	return ask(&initiator, file, text, reply);
}

int ask_target(const char *file, const char *text, struct rblk_admin_reply *reply)
{
	static const struct recipient target = { "/dev/" RBLK_TARGET_DEVICE, "", TARGET_DIR };

	return ask(&target, file, text, reply);
}

int ask_export(const char *name, const char *file, const char *text,
	       struct rblk_admin_reply *reply)
{
	char *dir = format(EXPORTS_DIR "/%s", name);
	const struct recipient export = { "/dev/" RBLK_TARGET_DEVICE, name, dir };
	int err = ask(&export, file, text, reply);

	free(dir);
	return err;
}

int export_rmdir(const char *name)
{
	char *dir = format(EXPORTS_DIR "/%s", name);
	int err;

	while ((err = rmdir(dir) ? -errno : 0) == -EBUSY)
		usleep(RMDIR_POLL_US);
	free(dir);
	return err;
}

int explain_reply(const char *name, const struct rblk_admin_reply *reply)
{
	return fail("%s: %s", name, reply->reason);
}

int set_export_option(const char *name, const char *option, const char *text)
{
	struct rblk_admin_reply reply;

	return ask_export(name, option, text, &reply) ? explain_reply(name, &reply) : EXIT_SUCCESS;
}

int set_volume_option(const char *name, const char *option, const char *choices)
{
	char *copy = format("%s", choices), *rest = copy;
	struct rblk_admin_reply reply;
	int err;

	do {
		char *request = format("%s %s=%s", name, option, strsep(&rest, " "));

		err = ask_initiator("set", request, &reply);
		free(request);
	} while (err && rest);
	free(copy);
	return err ? explain_reply(name, &reply) : EXIT_SUCCESS;
}
