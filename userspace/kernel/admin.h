/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to the modules, and where their files are. See Documentation/ABI/. */
#ifndef RBLK_TOOL_ADMIN_H
#define RBLK_TOOL_ADMIN_H

#include <uapi/rblk_admin.h>

#include "util/attr.h"

#define EXPORTS_DIR	CONFIGFS_DIR "/rblk/exports"
#define POOLS_DIR	CONFIGFS_DIR "/rblk/pools"
#define INITIATOR_DIR	"/sys/class/rblk"
#define TARGET_DIR	"/sys/class/rblk_target"
#define TARGET_PARAMS	"/sys/module/rblk_target/parameters"

/* The code of a failure that came through a file, which gives none */
#define REASON_UNTOLD	0xffff

/*
 * Each does what writing @text to @file would, and returns 0 or a negative errno.
 * A failure always leaves a reason in @reply.
 */
int ask_initiator(const char *file, const char *text, struct rblk_admin_reply *reply);
int ask_target(const char *file, const char *text, struct rblk_admin_reply *reply);
int ask_export(const char *name, const char *file, const char *text,
	       struct rblk_admin_reply *reply);

/* Waits out the requests that others have under way. Returns 0 or a negative errno. */
int export_rmdir(const char *name);

/* A request that never reached the module has an errno, but no reason until this. */
void reply_complete(struct rblk_admin_reply *reply, int err);

/* Prints why a request about @name has failed. Returns EXIT_FAILURE. */
int explain_reply(const char *name, const struct rblk_admin_reply *reply);

/* Both return an exit status. The space-separated @choices are tried until one is taken. */
int set_export_option(const char *name, const char *option, const char *text);
int set_volume_option(const char *name, const char *option, const char *choices);

#endif
