// SPDX-License-Identifier: GPL-2.0
#include "doctor/pile.h"
#include "util/message.h"

struct kept {
	struct kept *next;
	void *allocation;
};

static struct kept *latest;

void *pile_keep(void *allocation)
{
	int err = errno;
	struct kept *kept = or_exit(malloc(sizeof(*kept)));

	*kept = (struct kept) { latest, allocation };
	latest = kept;
	errno = err;
	return allocation;
}

void *pile_alloc(size_t count, size_t size)
{
	return pile_keep(or_exit(calloc(count ?: 1, size)));
}

const char *pile_join(const char *list, const char *item)
{
	return list ? pile_format("%s, %s", list, item) : item;
}

void pile_free_all(void)
{
	while (latest) {
		struct kept *kept = latest;

		latest = kept->next;
		free(kept->allocation);
		free(kept);
	}
}
