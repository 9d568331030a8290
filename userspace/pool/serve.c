// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uuid.h>

#include "kernel/admin.h"
#include "pool/change.h"
#include "pool/serve.h"
#include "util/format.h"
#include "util/message.h"
#include "util/uptime.h"

#define COUNT_FILE	"/sys/module/rblk_target/petitions/count"

/* Of what the kernel says of a petition */
enum line { NUMBER, TICKET, ADDRESS, HOST_ID, HOST_NAME, TEXT, POOLS, NR_LINES };

static void rule(unsigned long long number, int status, const char *notes)
{
	char *text = format("%llu %d %.*s", number, status, RBLK_RULING_SIZE, notes);
	struct rblk_admin_reply reply;

	ask_target("rule", text, &reply);
	free(text);
}

static int carry_out(const char *const lines[NR_LINES])
{
	const struct petitioner who = { lines[HOST_ID], lines[TICKET], lines[POOLS] };
	struct petition petition;
	struct rblk_reason why;
	uuid_t host_id;

	if (petition_parse(lines[TEXT], &petition, &why))
		return misuse("%s", why.text);
	/* Such hosts could not be told from each other. */
	if (uuid_parse(who.host_id, host_id) || uuid_is_null(host_id))
		return fail("this host has no id; give it one with the option host_id=");
	return change_carry_out(&petition, &who);
}

static int work(char *description)
{
	const char *lines[NR_LINES];
	char *notes;
	int status;

	for (int i = 0; i < NR_LINES; i++)
		lines[i] = strsep(&description, "\n") ?: "";
	notes_keep();
	status = carry_out(lines);
	notes = notes_take();
	note("%s (%s): %s: %s%s%s", lines[HOST_NAME], lines[ADDRESS], lines[TEXT],
	     status ? "refused" : "done", notes ? ": " : "", notes ?: "");
	rule(strtoull(lines[NUMBER], NULL, 10), status, notes ?: "");
	free(notes);
	return EXIT_SUCCESS;
}

static void reap(struct server *server)
{
	int outcome = 0;

	waitpid(server->worker, &outcome, 0);
	if (outcome)
		rule(server->number, EXIT_BUSY, "the target's process died; try again");
	close(server->lifeline);
	server->worker = 0;
}

static void start_worker(struct server *server, char *description)
{
	int ends[2] = { -1, -1 };
	pid_t worker = pipe2(ends, O_CLOEXEC) ?: fork();

	server->number = strtoull(description, NULL, 10);
	/* Not _exit(), which would leave its keys in a keyring that its exports keep alive */
	if (!worker)
		exit(work(description));
	close(ends[1]);
	if (worker < 0) {
		close(ends[0]);
		rule(server->number, EXIT_BUSY, "the target cannot start a process");
		return;
	}
	server->worker = worker;
	server->lifeline = ends[0];
}

/* To ask is also a sign of life, for those that wait. */
static void take_next(struct server *server, int count_fd)
{
	const char *how = server->worker ? "busy" : server->has_taken ? "" : "afresh";
	struct rblk_admin_reply reply;
	char digit;

	if (read(count_fd, &digit, 1) != 1 || digit == '0' ||
	    ask_target("take_petition", how, &reply))
		return;
	server->has_taken = true;
	if (*reply.text)
		start_worker(server, reply.text);
}

void serve_petitions(struct server *server, unsigned int seconds)
{
	double deadline = uptime() + seconds;
	int left_ms;

	while ((left_ms = (int)((deadline - uptime()) * 1000)) > 0) {
		/* Anew each time, since the module may come and go. poll() passes over -1. */
		struct pollfd events[2] = { { open(COUNT_FILE, O_RDONLY | O_CLOEXEC), POLLPRI } };

		take_next(server, events[0].fd);
		events[1].fd = server->worker ? server->lifeline : -1;
		poll(events, ARRAY_SIZE(events), left_ms);
		if (events[1].revents)
			reap(server);
		if (events[0].fd >= 0)
			close(events[0].fd);
	}
}
