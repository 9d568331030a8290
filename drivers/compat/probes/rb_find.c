// SPDX-License-Identifier: GPL-2.0
/* A red-black tree can be searched by a comparison. */
#include <linux/rbtree.h>

static __maybe_unused struct rb_node *probe(struct rb_root *root)
{
	return rb_find(NULL, root, NULL);
}
