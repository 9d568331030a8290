// SPDX-License-Identifier: GPL-2.0
/*
 * Reports on made-up measurements as "rblk check" would.
 *
 * usage: rblk-replay json|text STEP{6} [DRIVE COMPRESSION SPELL...]
 *
 * A STEP is MB/s:DISK_PERCENT:RETRANSMISSIONS[:queued], and a SPELL SECONDS:MB/s.
 */
#include <math.h>

#include "check/result.h"
#include "util/message.h"

static double next_number(char **text)
{
	return strtod(strsep(text, ":"), NULL);
}

static void add_spell(struct trace *trace, char *text)
{
	size_t end = trace->nr_ticks + lround(next_number(&text) * TICKS_PER_SECOND);
	double bytes = next_number(&text) * MEGABYTE / TICKS_PER_SECOND;

	trace->bytes = or_exit(reallocarray(trace->bytes, end, sizeof(*trace->bytes)));
	while (trace->nr_ticks < end)
		trace->bytes[trace->nr_ticks++] = bytes;
}

int main(int argc, char **argv)
{
	struct result result = { .volume = "made-up" };
	char **word = argv + 2;
	int status;

	if (argc < 2 + NR_STEPS)
		return misuse("too few steps");
	for (unsigned int i = 0; i < NR_STEPS; i++, word++) {
		result.steps[i].depth = 1U << i;
		result.steps[i].rate = next_number(word) * MEGABYTE;
		result.steps[i].disk_share = next_number(word) / 100;
		result.steps[i].retransmissions = llround(next_number(word));
		result.steps[i].mostly_queued = *word;
	}
	if (*word) {
		result.drive = tape_find_drive(*word++);
		result.compression = next_number(word++);
		while (*word)
			add_spell(&result.trace, *word++);
	}
	status = result_report(&result, !strcmp(argv[1], "json"));
	free(result.trace.bytes);
	return status;
}
