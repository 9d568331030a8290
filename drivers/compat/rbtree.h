/* SPDX-License-Identifier: GPL-2.0 */
/* Walking a red-black tree by a comparison. */
#ifndef RBLK_COMPAT_RBTREE_H
#define RBLK_COMPAT_RBTREE_H

#include <linux/rbtree.h>

#include <compat/probes.h>

#ifndef RBLK_HAVE_RB_FIND
static inline void rb_add(struct rb_node *new, struct rb_root *root,
			  bool (*less)(struct rb_node *a, const struct rb_node *b))
{
	struct rb_node **place, *above = NULL;

	for (place = &root->rb_node; *place;
	     place = less(new, above) ? &above->rb_left : &above->rb_right)
		above = *place;
	rb_link_node(new, above, place);
	rb_insert_color(new, root);
}

static inline struct rb_node *rb_find(const void *key, const struct rb_root *root,
				      int (*compare)(const void *key, const struct rb_node *at))
{
	struct rb_node *at;
	int order;

	for (at = root->rb_node; at; at = order < 0 ? at->rb_left : at->rb_right) {
		order = compare(key, at);
		if (!order)
			break;
	}
	return at;
}
#endif

#endif
