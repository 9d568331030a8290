// SPDX-License-Identifier: GPL-2.0
/*
 * Only death ends the kernel's wait for a disk or a state file, and the dead
 * cannot tidy up. So a writer does the waiting, and a keeper, in a session of
 * its own, outlives both it and the command.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <common/shim.h>

#include "kernel/admin.h"
#include "kernel/enable.h"
#include "util/message.h"

typedef int (*task_fn)(const char *name, struct rblk_admin_reply *reply);

/* A signal that is ignored, as under nohup, would still be queued while it is blocked. */
static void fill_awaited(sigset_t *set)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM };
	struct sigaction action;

	sigemptyset(set);
	sigaddset(set, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (!sigaction(endings[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(set, endings[i]);
}

static int await_child(pid_t child, int stop_signal)
{
	int outcome = 0, caught = 0;
	sigset_t awaited;

	fill_awaited(&awaited);
	while (!waitpid(child, &outcome, WNOHANG)) {
		int number = sigwaitinfo(&awaited, NULL);

		if (number > 0 && number != SIGCHLD) {
			caught = number;
			kill(child, stop_signal);
		}
	}
	if (caught)
		raise(caught);
	return caught || !WIFEXITED(outcome) ? -EINTR : -WEXITSTATUS(outcome);
}

/* The child gets @stop_signal if this process is told to end, or is killed. */
static int run_in_child(task_fn task, const char *name, struct rblk_admin_reply *reply,
			int stop_signal)
{
	pid_t parent = getpid(), child;

	signal(SIGCHLD, SIG_DFL);
	child = fork();
	if (child)
		return child < 0 ? -errno : await_child(child, stop_signal);

	prctl(PR_SET_PDEATHSIG, stop_signal);
	if (getppid() != parent)
		raise(stop_signal);
	_exit(-task(name, reply));
}

static int write_enable(const char *name, struct rblk_admin_reply *reply)
{
	return ask_export(name, "enable", "1", reply);
}

/* The rmdir would wait for the same thing as the start did, and takes effect even if killed. */
static void remove_at_once(const char *name)
{
	sigset_t timer;

	sigemptyset(&timer);
	sigaddset(&timer, SIGALRM);
	signal(SIGALRM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &timer, NULL);
	alarm(1);
	export_rmdir(name);
}

static int keep(const char *name, struct rblk_admin_reply *reply)
{
	int err;

	setsid();
	signal(SIGTERM, SIG_DFL);
	err = run_in_child(write_enable, name, reply, SIGKILL);
	if (err == -EINTR)
		remove_at_once(name);
	return err;
}

int enable_or_remove(const char *name, struct rblk_admin_reply *reply)
{
	struct rblk_admin_reply *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
					       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int err;

	or_exit(shared == MAP_FAILED ? NULL : shared);
	err = run_in_child(keep, name, shared, SIGTERM);
	*reply = *shared;
	munmap(shared, sizeof(*shared));
	reply_complete(reply, err);
	return err;
}
