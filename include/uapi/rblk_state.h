/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * An export's state file, STATE_DIR/ID.state. Documentation/admin/recovery.rst gives
 * the rules. Only the target writes it; the tool reads and removes it.
 *
 * A record is a head, from format 2 on a disk and a lineage, from format 3 on a reservation,
 * and then nr_hosts hosts.
 */
#ifndef _UAPI_RBLK_STATE_H
#define _UAPI_RBLK_STATE_H

#include "rblk_wire.h"

#define RBLK_STATE_MAGIC	0x746174736b6c6272ULL	/* "rblkstat" */
#define RBLK_STATE_FORMAT	3
#define RBLK_STATE_COPIES	2
#define RBLK_STATE_STRIDE	131072	/* from one copy to the next */
#define RBLK_STATE_MAX_HOSTS	1024
#define RBLK_STATE_MAX_STARTS	128
#define RBLK_STATE_MAX_BOOTS	8

enum rblk_state_flag {
	RBLK_STATE_FLUSHED	= 1 << 0,
	RBLK_STATE_SEALED	= 1 << 1,
};

enum rblk_state_host_flag {
	RBLK_STATE_HOST_READ_ONLY	= 1 << 0,
	RBLK_STATE_HOST_EXCLUSIVE	= 1 << 1,	/* it believes that it is the only writer */
	RBLK_STATE_HOST_OUTDATED	= 1 << 2,	/* the disk was written under it */
};

/* The same in every format. */
struct rblk_state_head {
	__le64	magic;
	__le32	format;
	__le32	crc;		/* CRC-32, as in zlib, of the rest of the record */
	__le64	incarnation;
	__le32	flags;
	__le32	nr_hosts;
};

/* What the hosts were attached to. */
struct rblk_state_disk {
	__u8	export_name[RBLK_NAME_SIZE];
	__u8	own_id[RBLK_ID_SIZE];	/* empty if the disk has none */
	__le64	sectors;
	__le32	logical_block_size;
	/* The seal: how the disk was left, if RBLK_STATE_SEALED. */
	__le32	digest;
	__le64	sectors_written;
	__le64	boot;		/* of the host that counted those: its time, in ns */
};

/* What a disk's record said of an earlier boot, which may be another host's and not yet over. */
struct rblk_state_count {
	__le64	sectors_written;
	__le64	boot;
};

/* The starts of the export that led to this record, on whichever hosts. */
struct rblk_state_lineage {
	__le64	family;		/* drawn as the file is first written; never zero */
	__le64	instances[RBLK_STATE_MAX_STARTS];	/* newest first, then zeroes */
	struct rblk_state_count counts[RBLK_STATE_MAX_BOOTS];	/* likewise */
};

struct rblk_state_registrant {
	__u8	host_id[RBLK_UUID_SIZE];
	__le64	token;		/* never zero */
};

/* The persistent reservation. */
struct rblk_state_pr {
	__le32	generation;
	__le32	type;		/* enum rblk_pr_type */
	__le32	nr_registrants;
	__le32	reserved;
	__u8	holder[RBLK_UUID_SIZE];	/* the id of the host that took it */
	struct rblk_state_registrant registrants[RBLK_MAX_REGISTRANTS];
};

/* In format 1 it ends before host_id, and in format 2 before pr_done. */
struct rblk_state_host {
	__u8	uuid[RBLK_UUID_SIZE];
	__u8	name[RBLK_NAME_SIZE];
	__le32	flags;		/* enum rblk_state_host_flag */
	__le32	stamp;		/* when it attached, beside a roster's banned_at; or 0 */
	__u8	host_id[RBLK_UUID_SIZE];	/* zero if the host gave none */
	__le64	pr_done;	/* the serial number of its last change to the reservation */
};

#endif
