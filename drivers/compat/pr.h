/* SPDX-License-Identifier: GPL-2.0 */
/* Persistent reservations. */
#ifndef RBLK_COMPAT_PR_H
#define RBLK_COMPAT_PR_H

#include <linux/blkdev.h>
#include <linux/pr.h>

#include <compat/probes.h>

/* It is SCSI's status, which is what callers got before it had this name. */
#ifndef RBLK_HAVE_PR_STATUS
#define PR_STS_RESERVATION_CONFLICT 0x18
#endif

#ifdef RBLK_HAVE_PR_READ
#define RBLK_PR_READ_OPS(keys, reservation) \
	.pr_read_keys = (keys), .pr_read_reservation = (reservation),
#else
#define RBLK_PR_READ_OPS(...)

/* Nothing calls the functions that take these. */
#define pr_keys			rblk_pr_keys
#define pr_held_reservation	rblk_pr_held_reservation

struct pr_keys {
	u32 num_keys, generation;
	u64 keys[];
};

struct pr_held_reservation {
	u32 type, generation;
	u64 key;
};
#endif

#endif
