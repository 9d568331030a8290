// SPDX-License-Identifier: GPL-2.0
/*
 * rblk-peer initiator ADDR SCRIPT...
 *
 * Runs each script on an epoch of its own, and prints a line with one word for
 * each step: the target's status or reason, or ENDED if it hung up. Whatever a
 * step needs is done first, correctly and without a word, unless "early=1".
 */
#include <err.h>
#include <stdio.h>
#include <string.h>

#include "epoch.h"
#include "roles.h"

static const struct action {
	const char *name;
	const char *(*run)(struct epoch *epoch, struct step *step, int op);
	enum stage needs;
	int op;
} actions[] = {
	/* Each of these leads on from its stage to the next. */
	[STAGE_NONE] = { "connect", epoch_connect, STAGE_NONE },
	[STAGE_CONNECTED] = { "hello", epoch_hello, STAGE_CONNECTED },
	[STAGE_GREETED] = { "attach", epoch_attach, STAGE_GREETED },
	[STAGE_ATTACHED] = { "queue", epoch_connect_io, STAGE_ATTACHED },

	{ "ping", epoch_request, STAGE_CONNECTED, RBLK_CONTROL_PING },
	{ "detach", epoch_request, STAGE_CONNECTED, RBLK_CONTROL_DETACH },
	{ "fence", epoch_request, STAGE_ATTACHED, RBLK_CONTROL_FENCE },
	{ "discover", epoch_request, STAGE_GREETED, RBLK_CONTROL_DISCOVER },
	{ "petition", epoch_request, STAGE_GREETED, RBLK_CONTROL_PETITION },
	{ "inquire", epoch_ban, STAGE_GREETED, RBLK_BAN_INQUIRE },
	{ "ban", epoch_ban, STAGE_GREETED, RBLK_BAN_IMPOSE },
	{ "lift", epoch_ban, STAGE_GREETED, RBLK_BAN_LIFT },
	{ "report", epoch_pr, STAGE_ATTACHED, RBLK_PR_REPORT },
	{ "register", epoch_pr, STAGE_ATTACHED, RBLK_PR_REGISTER },
	{ "reserve", epoch_pr, STAGE_ATTACHED, RBLK_PR_RESERVE },
	{ "clear", epoch_pr, STAGE_ATTACHED, RBLK_PR_CLEAR },
	{ "wait", epoch_await_end, STAGE_CONNECTED },
	{ "switch", epoch_switch, STAGE_CONNECTED },
	{ "hang-up", epoch_hang_up, STAGE_CONNECTED },

	{ "read", epoch_command, STAGE_READY, RBLK_OP_READ },
	{ "write", epoch_command, STAGE_READY, RBLK_OP_WRITE },
	{ "keyed-read", epoch_command, STAGE_READY, RBLK_OP_READ | KEYED },
	{ "keyed-write", epoch_command, STAGE_READY, RBLK_OP_WRITE | KEYED },
	{ "flush", epoch_command, STAGE_READY, RBLK_OP_FLUSH },
	{ "discard", epoch_command, STAGE_READY, RBLK_OP_DISCARD },
	{ "write-zeroes", epoch_command, STAGE_READY, RBLK_OP_WRITE_ZEROES },
	{ "credit", epoch_send_credit, STAGE_READY },
	{ "await-credit", epoch_await_credit, STAGE_READY },
};

static const struct action *find_action(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
		if (!strcmp(name, actions[i].name))
			return &actions[i];
	errx(2, "there is no step '%s'", name);
}

static const char *run_step(struct epoch *epoch, struct step *step)
{
	const struct action *action = find_action(step->name);
	enum stage needs = action->needs;
	const char *outcome;

	if (edit(step, "early", false) && needs > STAGE_CONNECTED && needs < STAGE_READY)
		needs--;
	while (epoch->stage < needs) {
		const struct action *first = &actions[epoch->stage];

		outcome = first->run(epoch, NULL, first->op);
		if (strcmp(outcome, "OK"))
			errx(1, "a correct '%s' met %s", first->name, outcome);
	}
	outcome = action->run(epoch, step, action->op);
	step_check_used(step);
	return outcome;
}

static void leave(struct epoch *epoch)
{
	const struct queue *control = epoch->control;

	if (epoch->stage >= STAGE_ATTACHED && control->state == QUEUE_CONNECTED &&
	    !control->error && strcmp(epoch_request(epoch, NULL, RBLK_CONTROL_DETACH), "ENDED"))
		errx(1, "the target did not disconnect after DETACH");
	epoch_hang_up(epoch, NULL, 0);
}

void play_initiator(const char *host, char **arguments)
{
	for (; *arguments; arguments++) {
		struct epoch epoch = { .host = host };
		struct script script;

		script_parse(&script, *arguments);
		epoch.script = &script;
		epoch.secret.key = script.key;
		for (size_t i = 0; i < script.nr_steps; i++)
			printf("%s%s", i ? " " : "", run_step(&epoch, &script.steps[i]));
		putchar('\n');
		leave(&epoch);
	}
}
