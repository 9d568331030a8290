// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "kernel/control.h"
#include "kernel/listing.h"
#include "kernel/state.h"
#include "util/attr.h"
#include "util/message.h"

/* The kernel lists this many at a time. */
#define PAGE_EXPORTS	40

/* A target could make up names for ever. */
#define MAX_EXPORTS	10000

/* Adds the exports that follow the last of @exports. */
static int list_page(const char *target, struct json_object *exports, char **reason)
{
	size_t count = json_object_array_length(exports);
	char *question = format("%s", target);
	int err;

	if (count)
		append_word(&question,
			    state_text(json_object_array_get_idx(exports, count - 1), "name"));
	err = attr_write(INITIATOR_DIR, "discover", question);
	free(question);
	if (err)
		*reason = describe_discover_error(err);
	else
		state_read_discovered(exports);
	return err;
}

static int list_pages(const char *target, struct json_object *exports, char **reason)
{
	size_t before;
	int err;

	do {
		before = json_object_array_length(exports);
		if (before >= MAX_EXPORTS) {
			*reason = format("the target lists %d exports or more; giving up",
					 MAX_EXPORTS);
			return -E2BIG;
		}
		err = list_page(target, exports, reason);
	} while (!err && json_object_array_length(exports) - before == PAGE_EXPORTS);
	return err;
}

int listing_fetch_quietly(const char *target, struct json_object *exports, char **reason)
{
	int fd = open(INITIATOR_DIR "/discover", O_RDONLY | O_CLOEXEC);
	int err;

	/* The kernel keeps one answer, and one reason for a failure, for everybody. */
	if (fd < 0 || flock(fd, LOCK_EX))
		exit(fail("cannot lock " INITIATOR_DIR "/discover: %s", strerror(errno)));
	err = list_pages(target, exports, reason);
	close(fd);
	return err;
}

int listing_fetch(const char *target, struct json_object *exports)
{
	char *reason = NULL;
	int err = listing_fetch_quietly(target, exports, &reason);

	if (err)
		note("discover: %s", reason);
	free(reason);
	return err;
}

size_t listing_count_keyless(const char *target, const char *export)
{
	struct json_object *exports = or_exit(json_object_new_array());
	char *path = or_exit(strndup(target, strcspn(target, "+/,")));
	char *reason = NULL;
	size_t count = 0;

	if (!listing_fetch_quietly(path, exports, &reason))
		count = export ? !!state_find(exports, "name", export) :
				 json_object_array_length(exports);
	json_object_put(exports);
	free(reason);
	free(path);
	return count;
}
