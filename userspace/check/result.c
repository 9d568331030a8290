// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "check/result.h"
#include "out/json.h"
#include "util/message.h"

#define MEBIBYTE	1048576.0
#define BAR_WIDTH	40
#define MAX_CHART_LINES	15

static const char *const limit_names[] = {
	[LIMIT_DISK]		= "disk",
	[LIMIT_LINK]		= "link",
	[LIMIT_QUEUE]		= "queue",
	[LIMIT_COLLAPSE]	= "collapse",
};

static void print_bar(double value, double most)
{
	long length = most > 0 ? lround(BAR_WIDTH * value / most) : 0;

	if (length)
		fputs("  ", stdout);
	while (length-- > 0)
		putchar('#');
	putchar('\n');
}

static void print_ramp(const struct step *steps, const struct step *best)
{
	puts("DEPTH      MB/s  ON DISK    RESENT");
	for (const struct step *step = steps; step < steps + NR_STEPS; step++) {
		printf("%5u  %8.1f  %6.0f%%  ", step->depth, step->rate / MEGABYTE,
		       100 * step->disk_share);
		if (step->retransmissions < 0)
			printf("%8s", "unknown");
		else
			printf("%8lld", step->retransmissions);
		print_bar(step->rate, best->rate);
	}
}

static void print_limit(const struct ramp_verdict *verdict)
{
	const struct step *best = verdict->best, *telling = verdict->telling;

	switch (verdict->limit) {
	case LIMIT_DISK:
		printf("\nThe disk is the limit, at %.1f MB/s.\n", best->rate / MEGABYTE);
		puts("A faster link would not help.");
		break;
	case LIMIT_LINK:
		printf("\nThe link is the limit, at %.1f MB/s.\n", best->rate / MEGABYTE);
		puts("If it should carry more, run 'rblk doctor' and look at both hosts' CPUs.");
		break;
	case LIMIT_QUEUE:
		printf("\nThe target holds it to %.1f MB/s.\n", best->rate / MEGABYTE);
		puts("Requests wait there for other I/O to the same disks, or for memory.");
		break;
	case LIMIT_COLLAPSE:
		printf("\nThe fabric collapses, from %.1f MB/s at depth %u to %.1f at %u.\n",
		       best->rate / MEGABYTE, best->depth, telling->rate / MEGABYTE,
		       telling->depth);
		puts("It loses packets under load. Run 'rblk doctor' on both hosts.");
		break;
	}
}

/* Each line is the slowest of its seconds, since a mean would hide a stall. */
static void print_stream(const struct trace *trace)
{
	size_t seconds = trace->nr_ticks / TICKS_PER_SECOND;
	size_t per_line = (seconds + MAX_CHART_LINES - 1) / MAX_CHART_LINES;
	double slowest = INFINITY, most = 0;

	for (size_t i = 0; i < seconds; i++)
		most = fmax(most, trace_rate(trace, i * TICKS_PER_SECOND, TICKS_PER_SECOND));
	puts("\nUNTIL  LEAST MB/s");
	for (size_t i = 0; i < seconds; i++) {
		slowest = fmin(slowest, trace_rate(trace, i * TICKS_PER_SECOND, TICKS_PER_SECOND));
		if ((i + 1) % per_line && i + 1 < seconds)
			continue;
		printf("%4zus  %10.1f", i + 1, slowest / MEGABYTE);
		print_bar(slowest, most);
		slowest = INFINITY;
	}
}

static void print_tape(const struct result *result, const struct tape_verdict *verdict)
{
	print_stream(&result->trace);
	printf("\nAt %g:1, %s takes from %.0f to %.0f MB/s.\n", result->compression,
	       result->drive->name, verdict->needed_rate / MEGABYTE, verdict->full_rate / MEGABYTE);
	printf("One reader gets %.1f MB/s, and %.1f in its slowest second.\n",
	       verdict->mean_rate / MEGABYTE, verdict->slowest_second / MEGABYTE);
	printf("Its longest stall is %.2f s.\n", verdict->longest_stall);
	if (verdict->too_slow)
		puts("The drive would stop. A buffer can only make that rarer.");
	else if (verdict->stops)
		printf("The drive would stop. Use at least 'mbuffer -m %.0fM'.\n",
		       ceil(verdict->missing_buffer / MEBIBYTE));
	else
		puts("The drive would keep streaming.");
}

static void add_whole(struct json_object *object, const char *name, double number)
{
	if (number < 0)
		json_out_null(object, name);
	else
		json_out_number(object, name, llround(number));
}

static void describe_steps(struct json_object *array, const struct step *steps)
{
	for (const struct step *step = steps; step < steps + NR_STEPS; step++) {
		struct json_object *object = json_out_object(array, NULL);

		add_whole(object, "depth", step->depth);
		add_whole(object, "rate", step->rate);
		add_whole(object, "disk_percent", 100 * step->disk_share);
		add_whole(object, "retransmissions", (double)step->retransmissions);
	}
}

static void describe_tape(struct json_object *object, const struct result *result,
			  const struct tape_verdict *verdict)
{
	json_out_text(object, "drive", result->drive->name);
	add_whole(object, "needed_rate", verdict->needed_rate);
	add_whole(object, "full_rate", verdict->full_rate);
	add_whole(object, "rate", verdict->mean_rate);
	add_whole(object, "slowest_second", verdict->slowest_second);
	add_whole(object, "longest_stall_ms", 1000 * verdict->longest_stall);
	json_out_flag(object, "stops", verdict->stops);
	add_whole(object, "mbuffer", verdict->too_slow ? -1 :
		  ceil(verdict->missing_buffer / MEBIBYTE) * MEBIBYTE);
}

int result_report(const struct result *result, bool as_json)
{
	struct ramp_verdict ramp = ramp_judge(result->steps, NR_STEPS);
	struct tape_verdict tape = {};

	if (result->drive)
		tape = tape_play(&result->trace, result->drive, result->compression);
	if (as_json) {
		struct json_object *root = json_out_root();

		json_out_text(root, "volume", result->volume);
		json_out_text(root, "limit", limit_names[ramp.limit]);
		add_whole(root, "rate", ramp.best->rate);
		describe_steps(json_out_array(root, "steps"), result->steps);
		if (result->drive)
			describe_tape(json_out_object(root, "tape"), result, &tape);
		else
			json_out_null(root, "tape");
		json_out_print(root);
	} else {
		print_ramp(result->steps, ramp.best);
		print_limit(&ramp);
		if (result->drive)
			print_tape(result, &tape);
	}
	return tape.stops || ramp.limit == LIMIT_COLLAPSE ? EXIT_FAILURE : EXIT_SUCCESS;
}
