// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "stack/stack.h"
#include "util/format.h"
#include "util/message.h"

/* Higher than any real stack. A stale path in an overlay's options can make a loop. */
#define MAX_HEIGHT	256

static bool is_included(const struct layer *layer)
{
	return layer->is_stacked || layer->is_suspect;
}

/* Returns whether *@flag has changed. */
static bool inherit(bool *flag, bool from)
{
	bool changes = from && !*flag;

	*flag |= from;
	return changes;
}

static bool follow_link(struct layer *lower, struct layer *upper)
{
	bool changed = inherit(&upper->is_stacked, lower->is_stacked);

	changed |= inherit(&upper->is_suspect, lower->is_suspect);
	changed |= inherit(&upper->is_writable, lower->is_writable);
	changed |= inherit(&lower->is_vital, upper->is_vital);
	if (upper->height > lower->height || lower->height == MAX_HEIGHT)
		return changed;
	upper->height = lower->height + 1;
	return true;
}

static void follow_links(struct layers *host)
{
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < host->nr_links; i++)
			if (!host->links[i].upper->is_absent)
				changed |= follow_link(host->links[i].lower, host->links[i].upper);
	}
}

void stack_spare(struct stack *stack, struct layer *layer)
{
	layer->is_vital = true;
	follow_links(&stack->host);
}

static void mark_bases(struct layers *host, dev_t base)
{
	for (struct layer *layer = host->items; layer < host->items + host->count; layer++) {
		if (base == EVERY_VOLUME)
			layer->is_stacked = layer_is_volume(layer);
		else
			layer->is_stacked = layer == layers_find(host, LAYER_DEVICE, base);
		layer->is_writable = layer->is_stacked &&
				     !(layer->volume && layer->volume->settings.read_only);
	}
	follow_links(host);
}

bool stack_is_claimed(const char *device)
{
	int fd = open(device, O_RDONLY | O_EXCL | O_CLOEXEC);

	if (fd < 0)
		return errno == EBUSY;
	close(fd);
	return false;
}

/* Does something rest on it, or does no other layer explain a claim on its device? */
static bool is_real(const struct layers *host, const struct layer *unseen)
{
	const struct layer *device = layers_find(host, LAYER_DEVICE, unseen->id.number);

	if (unseen->links_up)
		return true;
	for (const struct link *link = device ? device->links_up : NULL; link; link = link->next_up)
		if (link->upper != unseen &&
		    (!link->upper->is_partition || stack_is_claimed(link->upper->name)))
			return false;
	return stack_is_claimed(unseen->name);
}

/* Returns whether a real one is stacked. */
static bool weed_out_unseen(struct layers *host)
{
	bool found = false;

	for (struct layer *layer = host->items; layer < host->items + host->count; layer++) {
		if (!layer_is_unseen(layer) || !layer->is_stacked)
			continue;
		layer->is_stacked = is_real(host, layer);
		layer->is_absent = !layer->is_stacked;
		found |= layer->is_stacked;
	}
	return found;
}

/* The daemon of a FUSE file system may have any file open. */
static void mark_suspects(struct layers *host, bool has_unseen)
{
	for (struct layer *layer = host->items; layer < host->items + host->count; layer++) {
		const struct mount *mount = layer->mount;

		if (layer->id.kind != LAYER_FILE_SYSTEM || !mount || layer->is_vital)
			continue;
		if (!strcmp(mount->type, "overlay"))
			layer->is_suspect = has_unseen && mount->has_lost_source;
		else
			layer->is_suspect = !strcmp(mount->type, "fuse") ||
					    skip_prefix(mount->type, "fuse.");
	}
	follow_links(host);
}

/* Of a partition, only what is on it counts. */
static void mark_covered(struct layers *host)
{
	const struct link *end = host->links + host->nr_links;

	for (const struct link *link = host->links; link < end; link++) {
		if (!is_included(link->lower) || !is_included(link->upper) ||
		    link->upper->is_partition)
			continue;
		link->lower->is_covered = true;
		link->lower->is_built_on |= link->upper->id.kind != LAYER_MOUNT;
		link->upper->is_inner |= link->lower->id.kind == LAYER_MOUNT;
	}
	for (const struct link *link = host->links; link < end; link++)
		if (link->upper->is_partition)
			link->lower->is_covered |= link->upper->is_covered;
}

/*
 * The kernel would let a mount go from under an overlay, and keep its file system
 * alive out of sight. An inner mount cannot wait, for it may be inside that overlay.
 */
static void delay_mounts(struct layers *host)
{
	for (const struct link *link = host->links; link < host->links + host->nr_links; link++)
		if (link->upper->id.kind == LAYER_MOUNT && !link->upper->is_inner &&
		    link->lower->is_built_on) {
			link->upper->is_covered = true;
			link->upper->is_vital |= link->lower->is_vital;
		}
}

static int higher_first(const void *one, const void *other)
{
	const struct layer *const *a = one, *const *b = other;

	return (int)(*b)->height - (int)(*a)->height;
}

void stack_survey(struct stack *stack, dev_t base)
{
	struct layers *host = &stack->host;

	layers_read(host, base == EVERY_VOLUME ? LAYERS_TO_TAKE_DOWN : LAYERS_AS_BUILT);
	mark_bases(host, base);
	mark_suspects(host, weed_out_unseen(host));
	mark_covered(host);
	delay_mounts(host);

	stack->order = or_exit(calloc(host->count + 1, sizeof(*stack->order)));
	stack->count = 0;
	for (size_t i = 0; i < host->count; i++)
		if (is_included(&host->items[i]))
			stack->order[stack->count++] = &host->items[i];
	qsort(stack->order, stack->count, sizeof(*stack->order), higher_first);
}

void stack_free(struct stack *stack)
{
	free(stack->order);
	layers_free(&stack->host);
}
