/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a disk from front to back, past the page cache. */
#ifndef RBLK_CHECK_STREAM_H
#define RBLK_CHECK_STREAM_H

#include <libaio.h>
#include <stdbool.h>

#include "check/trace.h"

#define STREAM_MAX_DEPTH	32

struct stream {
	const char *device;
	int fd;
	io_context_t context;
	char *buffers;
	size_t block;			/* bytes in each read */
	unsigned long long size;
	unsigned long long offset;	/* of the next read; it goes round at the end */
	struct iocb reads[STREAM_MAX_DEPTH];
	bool arrived[STREAM_MAX_DEPTH];
	unsigned long nr_blocks, nr_blank;
	double rate;			/* over the last run, until its last read had ended */
	void (*each_tenth)(void);	/* is called ten times a second */
};

/* Both return an exit status. Close it even if opening fails. */
int stream_open(struct stream *stream, const char *device, unsigned long long size);

/* Fills in *@trace, whose bytes are for the caller to free. */
int stream_run(struct stream *stream, unsigned int depth, unsigned int seconds,
	       struct trace *trace);

void stream_close(struct stream *stream);

#endif
