// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "check/counters.h"
#include "check/ramp.h"
#include "check/result.h"
#include "check/stream.h"
#include "check/tape.h"
#include "check/trace.h"
#include "cmd/command.h"
#include "host/blockdev.h"
#include "kernel/volumes.h"
#include "ops/volume.h"
#include "util/attr.h"
#include "util/message.h"

#define STEP_SECONDS		2
#define DEFAULT_TAPE_SECONDS	30
#define MAX_TAPE_SECONDS	3600
#define MAX_COMPRESSION		10
#define PROGRESS_WIDTH		50

static_assert(1 << (NR_STEPS - 1) == STREAM_MAX_DEPTH, "the last step is the deepest");

static struct {
	const char *tape;
	const char *compression;
	const char *seconds;
	bool json;
} options;

static struct {
	unsigned int tenths, total;	/* of a second; no total, no bar */
} progress;

static void show_progress(void)
{
	char bar[PROGRESS_WIDTH + 1] = "";

	if (!progress.total)
		return;
	progress.tenths++;
	memset(bar, '#', PROGRESS_WIDTH * progress.tenths / progress.total);
	/* The cursor goes back, so that a message replaces the bar. */
	fprintf(stderr, "[%-*s] %3u%%\r", PROGRESS_WIDTH, bar,
		100 * progress.tenths / progress.total);
}

static int measure_step(struct stream *stream, const char *volume, struct step *step)
{
	struct counters before = counters_read(volume), after;
	struct trace trace;
	int status = stream_run(stream, step->depth, STEP_SECONDS, &trace);

	after = counters_read(volume);
	counters_compare(&before, &after, step);
	step->rate = stream->rate;
	free(trace.bytes);
	return status;
}

/* A buffered reader, such as tar, has between one and two windows of read-ahead going. */
static unsigned int buffered_depth(const struct stream *stream)
{
	char *dir = blockdev_sysfs_dir(stream->device);
	char *kib = dir ? attr_read(dir, "queue/read_ahead_kb") : NULL;
	unsigned long depth = kib ? strtoul(kib, NULL, 10) * 1024 / stream->block : 0;

	free(kib);
	free(dir);
	return min(depth, STREAM_MAX_DEPTH) ?: 1;
}

static int measure(const struct volume_state *volume, unsigned int tape_seconds,
		   struct result *result)
{
	struct stream stream = { .each_tenth = show_progress };
	int status;

	if (!volume_is(volume, VOLUME_LIVE))
		return fail("%s is %s; see 'rblk status'", result->volume, volume->state);
	if (isatty(STDERR_FILENO))
		progress.total = 10 * (NR_STEPS * STEP_SECONDS + tape_seconds);

	status = stream_open(&stream, volume->device, volume->size);
	for (unsigned int i = 0; i < NR_STEPS && !status; i++) {
		result->steps[i].depth = 1U << i;
		status = measure_step(&stream, result->volume, &result->steps[i]);
	}
	if (!status && result->drive)
		status = stream_run(&stream, buffered_depth(&stream), tape_seconds, &result->trace);
	stream_close(&stream);
	if (progress.total)
		fputs("\033[K", stderr);
	if (!status && stream.nr_blank > stream.nr_blocks / 2)
		note("most of what was read is blank; an SSD or a thin volume reads data slower");
	return status;
}

static int gather_tape(struct result *result, unsigned int *seconds)
{
	char *end;

	if (!options.tape)
		return options.compression || options.seconds ?
		       misuse("--compression and --seconds are for --tape") : EXIT_SUCCESS;
	result->drive = tape_find_drive(options.tape);
	if (!result->drive)
		return misuse("--tape takes lto5 to lto10, not '%s'", options.tape);
	result->compression = strtod(options.compression ?: "1", &end);
	if ((*end && strcmp(end, ":1")) ||
	    !(result->compression >= 1 && result->compression <= MAX_COMPRESSION))
		return misuse("--compression must be from 1 to %d, not '%s'", MAX_COMPRESSION,
			      options.compression);
	if (!command_parse_count(options.seconds, MAX_TAPE_SECONDS, seconds))
		return misuse("--seconds must be from 1 to %d", MAX_TAPE_SECONDS);
	return EXIT_SUCCESS;
}

static int run_check(const struct arguments *args)
{
	struct volumes volumes = {};
	unsigned int tape_seconds = options.tape ? DEFAULT_TAPE_SECONDS : 0;
	struct result result = {};
	int status;

	status = gather_tape(&result, &tape_seconds) ?:
		 volume_find(args->operands[0], &volumes);
	if (!status) {
		const struct volume_state *volume = volumes.items;

		result.volume = volume->name;
		status = measure(volume, tape_seconds, &result) ?:
			 result_report(&result, options.json);
	}
	free(result.trace.bytes);
	volumes_free(&volumes);
	return status;
}

const struct command check_command = {
	.name = "check",
	.operands = { "NAME|DEVICE" },
	.summary = "say what limits a volume, and if it can feed a tape",
	.details = "Read a volume at rising depths, and say whether the limit is the disk, the\n"
		   "link, the target's queue, or a fabric that collapses under load. Nothing is\n"
		   "written, so it may be mounted. The exit status is 1 if the fabric collapses,\n"
		   "or if the drive of --tape would stop.",
	.options = {
		{ "tape", "DRIVE", .value = &options.tape,
		  .help = "then play one reader's stream against lto5 to lto10" },
		{ "compression", "RATIO", .value = &options.compression,
		  .help = "by how much the drive shrinks the data (default 1)" },
		{ "seconds", "N", .value = &options.seconds,
		  .help = "how long that stream is (default "
			  __stringify(DEFAULT_TAPE_SECONDS) ")" },
		{ "json", .flag = &options.json,
		  .help = "print JSON, whose keys rblk(8) describes" },
	},
	.run = run_check,
};
