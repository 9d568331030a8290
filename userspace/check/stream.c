// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "check/stream.h"
#include "util/message.h"

#define BLOCK_BYTES	(1024UL * 1024)
#define SAMPLE_BYTES	512
#define BUFFER_ALIGN	65536
#define NS_PER_TICK	(1000000000 / TICKS_PER_SECOND)

static size_t current_tick(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * TICKS_PER_SECOND + now.tv_nsec / NS_PER_TICK;
}

int stream_open(struct stream *stream, const char *device, unsigned long long size)
{
	int err;

	stream->device = device;
	stream->size = size;
	stream->block = min(BLOCK_BYTES, size);
	stream->buffers = or_exit(aligned_alloc(BUFFER_ALIGN, STREAM_MAX_DEPTH * BLOCK_BYTES));
	stream->fd = open(device, O_RDONLY | O_DIRECT | O_CLOEXEC);
	if (stream->fd < 0)
		return fail("cannot open %s: %s", device, strerror(errno));
	err = io_queue_init(STREAM_MAX_DEPTH, &stream->context);
	return err ? fail("cannot set up asynchronous I/O: %s", strerror(-err)) : EXIT_SUCCESS;
}

void stream_close(struct stream *stream)
{
	if (stream->context)
		io_queue_release(stream->context);
	if (stream->fd >= 0)
		close(stream->fd);
	free(stream->buffers);
}

static int begin_read(struct stream *stream, unsigned int slot)
{
	struct iocb *read = &stream->reads[slot];
	int count;

	if (stream->offset + stream->block > stream->size)
		stream->offset = 0;
	io_prep_pread(read, stream->fd, stream->buffers + slot * BLOCK_BYTES, stream->block,
		      (long long)stream->offset);
	stream->offset += stream->block;
	stream->arrived[slot] = false;
	count = io_submit(stream->context, 1, &read);
	return count < 0 ? fail("cannot read %s: %s", stream->device, strerror(-count)) :
			   EXIT_SUCCESS;
}

/* Waits for a tick at most. */
static int collect(struct stream *stream)
{
	struct timespec patience = { .tv_nsec = NS_PER_TICK };
	struct io_event events[STREAM_MAX_DEPTH];
	int count = io_getevents(stream->context, 1, STREAM_MAX_DEPTH, events, &patience);

	if (count < 0 && count != -EINTR)
		return fail("cannot read %s: %s", stream->device, strerror(-count));
	for (int i = 0; i < count; i++) {
		long result = (long)events[i].res;

		if (events[i].res != stream->block)
			return fail("cannot read %s at byte %lld: %s", stream->device,
				    events[i].obj->u.c.offset,
				    strerror(result < 0 ? (int)-result : EIO));
		stream->arrived[events[i].obj - stream->reads] = true;
	}
	return EXIT_SUCCESS;
}

static int drain(struct stream *stream, unsigned int depth)
{
	int status = EXIT_SUCCESS;

	for (unsigned int slot = 0; slot < depth; slot++)
		while (!status && !stream->arrived[slot])
			status = collect(stream);
	return status;
}

static bool looks_blank(const void *block)
{
	static const char zeroes[SAMPLE_BYTES];

	return !memcmp(block, zeroes, sizeof(zeroes));
}

int stream_run(struct stream *stream, unsigned int depth, unsigned int seconds,
	       struct trace *trace)
{
	size_t start = current_tick(), tick = 0, tenths = 0, nr_reads = depth;
	int status = EXIT_SUCCESS;
	unsigned int oldest = 0;

	trace->nr_ticks = (size_t)seconds * TICKS_PER_SECOND;
	trace->bytes = or_exit(calloc(trace->nr_ticks, sizeof(*trace->bytes)));
	for (unsigned int slot = 0; slot < depth && !status; slot++)
		status = begin_read(stream, slot);

	while (!status && tick < trace->nr_ticks) {
		if (stream->arrived[oldest]) {
			trace->bytes[tick] += (double)stream->block;
			stream->nr_blocks++;
			stream->nr_blank += looks_blank(stream->reads[oldest].u.c.buf);
			status = begin_read(stream, oldest);
			nr_reads++;
			oldest = oldest + 1 < depth ? oldest + 1 : 0;
		} else {
			status = collect(stream);
		}
		tick = current_tick() - start;
		for (; tenths < min(tick, trace->nr_ticks) * 10 / TICKS_PER_SECOND; tenths++)
			stream->each_tenth();
	}
	status = status ?: drain(stream, depth);
	if (!status)
		stream->rate = (double)(nr_reads * stream->block) * TICKS_PER_SECOND /
			       (double)(current_tick() - start);
	return status;
}
