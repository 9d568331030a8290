/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_ADMISSION_H
#define RBLK_ADMISSION_H

#include <linux/mutex.h>

struct rblk_path;
struct rblk_reason;
struct rblk_volume;
struct rblk_wire_held;

/* How an attach goes about it, besides what its SPEC says. */
enum rblk_attach_mode {
	RBLK_ATTACH_NOW,
	RBLK_ATTACH_BY_FORCE,
	RBLK_ATTACH_PATIENTLY,		/* takes no advantage of a lease */
	RBLK_ATTACH_AT_BOOT,		/* waits for the fabric and the target */
};

/*
 * The way to a volume's first admission. @mode is constant once the paths have
 * started. The rest changes under @lock, and not after the admission.
 */
struct rblk_admission {
	struct mutex lock;		/* lets one path ask at a time */
	enum rblk_attach_mode mode;
	unsigned long deadline;
	bool held;			/* a holder has been in the way, */
	unsigned long held_since;	/* since then */
	__le32 abandoned;		/* the hint of a holder that this host once was, or 0 */

	bool over;			/* so the limits are final; under the volume's lock */
};

void rblk_admission_init(struct rblk_admission *admission);
int rblk_admission_run(struct rblk_volume *volume, enum rblk_attach_mode mode,
		       struct rblk_reason *why);
void rblk_admission_attempt(struct rblk_path *path);
bool rblk_admission_outwait(struct rblk_volume *volume, const struct rblk_wire_held *held,
			    unsigned long asked);
bool rblk_admission_worth_waiting(const struct rblk_path *path);
void rblk_admission_refused(struct rblk_path *path);

#endif
