/* SPDX-License-Identifier: GPL-2.0 */
/* The target's one roster, and keeping its file up to date. */
#ifndef RBLKT_ROSTER_FILE_H
#define RBLKT_ROSTER_FILE_H

#include <common/roster.h>

struct rblk_reason;

/* Under rblkt_lock. Freed at the unloading. */
extern struct rblk_roster *rblkt_roster;

int rblkt_roster_init(void);
void rblkt_roster_exit(void);

/* Before anything can admit a host, or ban one. Takes rblkt_lock, and can be killed. */
int rblkt_roster_load(struct rblk_reason *why);

/* Under rblkt_lock. */
void rblkt_roster_enrol(const struct rblk_host *host);
void rblkt_roster_record_bans(void);
enum rblk_control_status rblkt_roster_status(struct rblk_reason *why);

#endif
