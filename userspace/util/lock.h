/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Commands that change one export, or one volume's file, run one after the other.
 * Each takes the lock of its name; the functions that they share expect it to be taken.
 */
#ifndef RBLK_TOOL_LOCK_H
#define RBLK_TOOL_LOCK_H

/* It ends with the process and its children, at the latest. */
struct lock {
	char *path;	/* NULL unless it is taken */
	int fd;
};

/*
 * For root, with a legal @name. @kind is "export" or "volume", or "disk" for an
 * id, which nests inside those, or, from the outside in, "scratch", "module", "pool" and
 * "pools", which are outside them. Any signal ends the wait. Returns an exit status.
 */
int lock_take(struct lock *lock, const char *kind, const char *name);

/* Does nothing to a lock that is zeroed, or that lock_take() failed to get. */
void lock_release(struct lock *lock);

#endif
