/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RBLK_STATE_H
#define RBLK_STATE_H

#include <common/convert.h>

struct rblk_reason;
struct rblk_volume;

#define RBLK_DISK_GONE_TEXT	"the target's disk is gone; I/O fails until it is back"

/* What becomes of a request. It follows from the volume's other fields. */
enum rblk_volume_state {
	RBLK_LIVE,
	RBLK_RECONNECTING,
	RBLK_OFFLINE,
	RBLK_FAILED,
};

/* These need the volume's lock. */
enum rblk_volume_state rblk_volume_state(const struct rblk_volume *volume);
enum rblk_health rblk_volume_health(const struct rblk_volume *volume);
const char *rblk_volume_trouble(const struct rblk_volume *volume);
void rblk_volume_fail_locked(struct rblk_volume *volume, int err,
			     const struct rblk_reason *why);

const char *rblk_volume_state_name(enum rblk_volume_state state);
__printf(3, 4)
void rblk_volume_fail(struct rblk_volume *volume, int err, const char *fmt, ...);
int rblk_volume_error(struct rblk_volume *volume, struct rblk_reason *why);

#endif
