// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/parallel.h"

int side_by_side(size_t count, job_fn job, void *context)
{
	int status = EXIT_SUCCESS, outcome;

	for (size_t i = 0; i < count; i++) {
		pid_t child = fork();

		if (!child)
			_exit(job(context, i));
		if (child < 0 && job(context, i))
			status = EXIT_FAILURE;
	}
	while (wait(&outcome) > 0)
		if (outcome)
			status = EXIT_FAILURE;
	return status;
}
