// SPDX-License-Identifier: GPL-2.0
/*
 * Each round surveys the host anew and peels what is on top, since services
 * may still be stopping, and some layers go in their own time.
 */
#include <sys/sysmacros.h>
#include <unistd.h>

#include "host/mounts.h"
#include "ops/drain.h"
#include "ops/holders.h"
#include "stack/last-resort.h"
#include "stack/layer.h"
#include "stack/peel.h"
#include "stack/stack.h"
#include "stack/unstack.h"
#include "util/attr.h"
#include "util/format.h"
#include "util/message.h"
#include "util/parallel.h"
#include "util/uptime.h"

#define POLL_US		250000

/* Seconds. udev opens a device for a moment after each change. */
#define SUSPICION_AFTER	1
#define LEAST_PATIENCE	3

struct progress {
	double started;
	double last_step;
	size_t fewest;
};

struct round {
	struct stack stack;
	struct layer **picks;
	size_t nr_picks;
	bool takes_suspects;
	bool takes_writers;
};

/* Returns for how many seconds the stack has not shrunk. */
static double measure_stall(struct progress *progress, const struct stack *stack)
{
	size_t count = 0;

	for (size_t i = 0; i < stack->count; i++)
		count += stack->order[i]->is_stacked;
	if (progress->started && count >= progress->fewest)
		return uptime() - progress->last_step;
	progress->fewest = count;
	progress->last_step = uptime();
	progress->started = progress->started ?: progress->last_step;
	return 0;
}

static bool any(const struct stack *stack, bool (*matches)(const struct layer *layer))
{
	for (size_t i = 0; i < stack->count; i++)
		if (stack->order[i]->is_stacked && matches(stack->order[i]))
			return true;
	return false;
}

static bool can_go(const struct layer *layer)
{
	return !layer->is_vital && !layer->is_partition;
}

static bool is_worth_a_wait(const struct layer *layer)
{
	return can_go(layer) && layer->is_writable;
}

static bool serves_a_writer(const struct layer *layer)
{
	return layer->id.kind == LAYER_EXPORT && drain_has_writer(layer->export);
}

static bool is_in_round(const struct round *round, const struct layer *layer)
{
	return !layer->is_vital && (layer->is_stacked || round->takes_suspects);
}

/* Unmounting inside a bind of /dev or /sys must not take the host's own mounts along. */
static void isolate_foreign_mounts(const struct round *round)
{
	for (size_t i = 0; i < round->stack.count; i++) {
		const struct layer *layer = round->stack.order[i];

		if (layer->id.kind == LAYER_MOUNT && layer->is_inner && layer->is_covered &&
		    is_in_round(round, layer) &&
		    !layers_find(&round->stack.host, LAYER_FILE_SYSTEM,
				 layer->mount->number)->is_stacked)
			mount_isolate(layer->mount);
	}
}

/* A partition goes with its disk, and a file system with its last mount. */
static bool is_ripe(const struct round *round, const struct layer *layer)
{
	return is_in_round(round, layer) && !layer->is_covered && !layer->is_partition &&
	       layer->id.kind != LAYER_FILE_SYSTEM &&
	       (round->takes_writers || !serves_a_writer(layer));
}

/* The mounts of one file system go in turn, or each would keep its copies busy. */
static bool is_same_job(const struct layer *pick, const struct layer *layer)
{
	return pick == layer || (pick->id.kind == LAYER_MOUNT && layer->id.kind == LAYER_MOUNT &&
				 pick->mount->number == layer->mount->number);
}

static bool is_picked(const struct round *round, const struct layer *layer)
{
	for (size_t i = 0; i < round->nr_picks && layer->id.kind == LAYER_MOUNT; i++)
		if (is_same_job(round->picks[i], layer))
			return true;
	return false;
}

static int peel_pick(void *context, size_t index)
{
	const struct round *round = context;
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < round->stack.count; i++) {
		const struct layer *layer = round->stack.order[i];

		if (is_same_job(round->picks[index], layer) && is_ripe(round, layer))
			status = peel(&round->stack.host, layer) ?: status;
	}
	return status;
}

static int peel_top(struct round *round)
{
	int status;

	isolate_foreign_mounts(round);
	round->picks = or_exit(calloc(round->stack.count + 1, sizeof(*round->picks)));
	for (size_t i = 0; i < round->stack.count; i++) {
		struct layer *layer = round->stack.order[i];

		if (is_ripe(round, layer) && !is_picked(round, layer))
			round->picks[round->nr_picks++] = layer;
	}
	status = side_by_side(round->nr_picks, peel_pick, round);
	free(round->picks);
	return status;
}

static int give_up(struct stack *stack)
{
	last_resort(stack);
	for (size_t i = 0; i < stack->count; i++) {
		const struct layer *layer = stack->order[i];

		if (!layer_is_volume(layer))
			continue;
		if (!holders_name(layer->name))
			holders_name_hidden(layer->name);
		note("%s stays attached", layer->volume->name);
	}
	return EXIT_FAILURE;
}

static bool has_patience(const struct stack *stack, double stall, const struct patience *patience)
{
	return stall < LEAST_PATIENCE ||
	       (stall < patience->processes && any(stack, is_worth_a_wait));
}

int unstack_volumes(const struct patience *patience)
{
	struct progress progress = {};
	int status = EXIT_SUCCESS;

	for (bool goes_on = true; goes_on;) {
		struct round round = {};
		double stall;

		stack_survey(&round.stack, EVERY_VOLUME);
		stall = measure_stall(&progress, &round.stack);
		round.takes_suspects = stall >= SUSPICION_AFTER && any(&round.stack, can_go);
		round.takes_writers = uptime() >= progress.started + patience->hosts;
		if (!round.takes_writers && any(&round.stack, serves_a_writer))
			progress.last_step = uptime();
		goes_on = progress.fewest && has_patience(&round.stack, stall, patience);
		if (goes_on)
			status = peel_top(&round) ?: status;
		else if (progress.fewest)
			status = give_up(&round.stack);
		stack_free(&round.stack);
		if (goes_on && stall)
			usleep(POLL_US);
	}
	return status;
}

static bool is_a_use(const struct layer *layer)
{
	return layer->id.kind != LAYER_BCACHE &&
	       (layer->id.kind != LAYER_DEVICE || skip_prefix(layer->name, "/dev/loop"));
}

/* All else that could be on it or on a partition is a use. This saves a survey of the host. */
static bool may_be_built_on(dev_t disk)
{
	glob_t signs = find_paths("/sys/dev/block/%u:%u/{,*[0-9]/}{holders/*,bcache}",
				  major(disk), minor(disk));
	bool found = signs.gl_pathc;

	globfree(&signs);
	return found;
}

void unstack_if_idle(dev_t disk)
{
	struct progress progress = {};

	for (bool goes_on = may_be_built_on(disk); goes_on;) {
		struct round round = {};
		struct layer *base;

		stack_survey(&round.stack, disk);
		base = layers_find(&round.stack.host, LAYER_DEVICE, disk);
		goes_on = base && base->is_covered && !any(&round.stack, is_a_use) &&
			  measure_stall(&progress, &round.stack) < LEAST_PATIENCE;
		if (goes_on) {
			peel_top(&round);
			usleep(POLL_US);
		}
		stack_free(&round.stack);
	}
}
