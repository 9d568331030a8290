// SPDX-License-Identifier: GPL-2.0
#include <sodium.h>
#include <unistd.h>

#include <common/text.h>

#include "config/pool-file.h"
#include "host/module.h"
#include "host/system.h"
#include "kernel/admin.h"
#include "kernel/volumes.h"
#include "ops/refusal.h"
#include "ops/request.h"
#include "pool/change.h"
#include "pool/send.h"
#include "util/format.h"
#include "util/message.h"
#include "util/uptime.h"

#define PATIENCE_SECONDS	300
#define LONGEST_PAUSE_US	1000000

/* One petition on its way. It owns its strings. */
struct delivery {
	struct request request;
	struct strings targets;		/* each PATH[,OPTION...] that may lead there */
	size_t current;
	char *ticket_and_text;
	bool has_arrived;
	struct rblk_admin_reply reply;
};

int petition_set_name(char name[RBLK_NAME_SIZE], const char *given)
{
	struct rblk_reason why;

	if (given && rblk_name_check(given, &why))
		return misuse("%s", why.text);
	if (given)
		memcpy(name, given, strlen(given) + 1);
	return EXIT_SUCCESS;
}

/* It keeps to the path that has worked, since the target knows a petition by its address too. */
static int ask_any_path(struct delivery *delivery)
{
	int err = 0;

	for (size_t tried = 0; tried < delivery->targets.count; tried++) {
		char *text;

		delivery->current = (delivery->current + !!tried) % delivery->targets.count;
		text = format("%s %s", delivery->targets.items[delivery->current],
			      delivery->ticket_and_text);
		err = ask_initiator("petition", text, &delivery->reply);
		free(text);
		if (!request_is_unreachable(err))
			break;
	}
	return err;
}

static bool is_crowded(int err)
{
	return err == -ENOBUFS || err == -ECONNRESET;
}

/* As while a target restarts */
static bool is_absent(int err)
{
	return request_is_unreachable(err) || err == -ENOENT;
}

static int await_ruling(struct delivery *delivery)
{
	double deadline = uptime() + PATIENCE_SECONDS;

	for (;;) {
		int err = ask_any_path(delivery);

		delivery->has_arrived |= err == -EINPROGRESS;
		if (uptime() > deadline)
			return err;
		if (is_crowded(err) || (delivery->has_arrived && is_absent(err)))
			usleep(randombytes_uniform(LONGEST_PAUSE_US));
		else if (err != -EINPROGRESS)
			return err;
	}
}

/* The ruling is an exit status, a space, and what the target has to say. */
static int take_ruling(char *ruling)
{
	char *notes;
	long status = strtol(ruling, &notes, 10);

	if (notes == ruling)
		return fail("the target's answer makes no sense");
	if (*trim(notes))
		note("%s", trim(notes));
	if (status == EXIT_SUCCESS || status == EXIT_MISUSE || status == EXIT_BUSY)
		return (int)status;
	return EXIT_FAILURE;
}

static int deliver(struct delivery *delivery, const struct petition *petition)
{
	char text[RBLK_PETITION_SIZE];
	unsigned long long ticket;
	int err;

	for (char *rest = delivery->request.choices; rest;)
		strings_add_format(&delivery->targets, "%s%s", strsep(&rest, " +"),
				   delivery->request.tail);
	if (sodium_init() < 0)
		return fail("cannot start libsodium");
	randombytes_buf(&ticket, sizeof(ticket));
	petition_format(petition, text);
	delivery->ticket_and_text = format("%llx %s", ticket, text);

	err = await_ruling(delivery);
	if (!err)
		return take_ruling(delivery->reply.text);
	refusal_explain(&delivery->request, delivery->targets.items[delivery->current], err,
			&delivery->reply);
	if (delivery->has_arrived)
		return busy("it may yet be done, and the same command can be run again");
	return is_crowded(err) || is_absent(err) || err == -ESRCH ? EXIT_BUSY : EXIT_FAILURE;
}

/* From whichever target */
static bool has_attached(const char *export)
{
	struct volumes volumes = volumes_read_all();
	bool found = false;

	for (size_t i = 0; i < volumes.count; i++)
		found |= !strcmp(volumes.items[i].export, export);
	volumes_free(&volumes);
	return found;
}

int petition_send(struct petition *petition, const char *spec, const char *key)
{
	struct delivery delivery = {};
	struct rblk_reason why;
	char *boot = boot_id();
	int status = petition_set_name(petition->boot, boot);

	if (petition->temporary)
		petition->unattached = !has_attached(petition->name);
	if (rblk_spec_parse(spec, &delivery.request.spec, &why) || petition_check(petition, &why))
		status = misuse("%s", why.text);
	status = status ?: request_choose_key(&delivery.request, key) ?:
		 require_root("that command") ?:
		 request_prepare(&delivery.request, strchrnul(spec, ',')) ?:
		 module_load("rblk", NULL) ?: deliver(&delivery, petition);
	free(delivery.ticket_and_text);
	strings_free(&delivery.targets);
	request_free(&delivery.request);
	free(boot);
	return status;
}

/* Even for --if-exists, which would hide that a node's script has left out the address */
static int require_a_pool(const char *name)
{
	struct pool_files files = pool_files_read(NULL, POOL_AT_A_GLANCE);
	bool found = files.count;

	pool_files_free(&files);
	if (found)
		return EXIT_SUCCESS;
	return fail("this host has no pool; for that of a target, write ADDR/%s", name);
}

int petition_submit(struct petition *petition, const char *subject, const char *key)
{
	struct rblk_reason why;
	struct rblk_spec spec;

	if (strchr(subject, '/')) {
		if (rblk_spec_parse(subject, &spec, &why))
			return misuse("%s", why.text);
		return petition_set_name(petition->name, spec.export) ?:
		       petition_send(petition, subject, key);
	}
	if (key)
		return misuse("--key is for ADDR/NAME, on a node");
	if (petition_set_name(petition->name, subject))
		return EXIT_MISUSE;
	if (petition_check(petition, &why))
		return misuse("%s", why.text);
	return require_root("that command") ?: require_a_pool(subject) ?:
	       change_carry_out(petition, &(struct petitioner) {});
}
