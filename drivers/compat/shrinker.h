/* SPDX-License-Identifier: GPL-2.0 */
/* Shrinkers that carry data of their owner's. */
#ifndef RBLK_COMPAT_SHRINKER_H
#define RBLK_COMPAT_SHRINKER_H

#include <linux/mm.h>
#include <linux/slab.h>

#include <compat/probes.h>

#ifdef RBLK_HAVE_SHRINKER_ALLOC
#define rblk_shrinker_data(shrinker) ((shrinker)->private_data)

/* Frees it if it fails. */
static inline int rblk_shrinker_register(struct shrinker *shrinker)
{
	shrinker_register(shrinker);
	return 0;
}
#else
struct rblk_shrinker {
	struct shrinker shrinker;
	void *private_data;
	char name[80];
};

#define rblk_shrinker_of(inner)		container_of(inner, struct rblk_shrinker, shrinker)
#define rblk_shrinker_data(shrinker)	(rblk_shrinker_of(shrinker)->private_data)

/* Not inline: before Linux 5.4 that can mean always, which "..." rules out. */
static __maybe_unused __printf(2, 3)
struct shrinker *shrinker_alloc(unsigned int flags, const char *fmt, ...)
{
	struct rblk_shrinker *outer = kzalloc(sizeof(*outer), GFP_KERNEL);
	va_list args;

	if (!outer)
		return NULL;
	outer->shrinker.flags = flags;
	outer->shrinker.seeks = DEFAULT_SEEKS;
	va_start(args, fmt);
	vsnprintf(outer->name, sizeof(outer->name), fmt, args);
	va_end(args);
	return &outer->shrinker;
}

static inline int rblk_shrinker_register(struct shrinker *shrinker)
{
#ifdef RBLK_HAVE_SHRINKER_NAME
	int err = register_shrinker(shrinker, "%s", rblk_shrinker_of(shrinker)->name);
#else
	int err = register_shrinker(shrinker);
#endif

	if (err)
		kfree(rblk_shrinker_of(shrinker));
	return err;
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	if (!shrinker)
		return;
	unregister_shrinker(shrinker);
	kfree(rblk_shrinker_of(shrinker));
}
#endif

#endif
