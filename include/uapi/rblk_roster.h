/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * A target's roster, STATE_DIR/hosts.roster: the hosts that it has met, and which of them
 * are fenced. Only the target writes it; the tool reads it.
 *
 * A record is a head, and then nr_hosts hosts, oldest first.
 */
#ifndef _UAPI_RBLK_ROSTER_H
#define _UAPI_RBLK_ROSTER_H

#include "rblk_wire.h"

#define RBLK_ROSTER_FILE	"hosts.roster"
#define RBLK_ROSTER_MAGIC	0x74736f726b6c6272ULL	/* "rblkrost" */
#define RBLK_ROSTER_FORMAT	1
#define RBLK_ROSTER_STRIDE	393216	/* from the first copy to the second */
#define RBLK_ROSTER_MAX_HOSTS	4096

enum rblk_roster_flag {
	RBLK_ROSTER_BANNED	= 1 << 0,
	RBLK_ROSTER_BY_NAME	= 1 << 1,	/* its latest ban covers its name, under any id */
};

struct rblk_roster_head {
	__le64	magic;
	__le32	format;
	__le32	crc;		/* CRC-32, as in zlib, of the rest of the record */
	__le32	nr_hosts;
	__le32	latest_ban;	/* no banned_at, and no stamp, has been later */
};

/* A host that has had several names or ids has one for each pair, the latest last. */
struct rblk_roster_host {
	__u8	id[RBLK_UUID_SIZE];	/* zero if it gave none */
	__u8	name[RBLK_NAME_SIZE];
	__le32	flags;		/* enum rblk_roster_flag */
	__le32	banned_at;	/* of its latest ban, in seconds since 1970; or 0 */
};

#endif
