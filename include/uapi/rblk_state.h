/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * An export's state file, STATE_DIR/ID.state. Documentation/admin/recovery.rst gives
 * the rules. Only the target writes it; the tool reads and removes it.
 *
 * A record is a head, from format 2 on a disk, and then nr_hosts hosts.
 */
#ifndef _UAPI_RBLK_STATE_H
#define _UAPI_RBLK_STATE_H

#include "rblk_wire.h"

#define RBLK_STATE_MAGIC	0x746174736b6c6272ULL	/* "rblkstat" */
#define RBLK_STATE_FORMAT	2
#define RBLK_STATE_COPIES	2
#define RBLK_STATE_STRIDE	131072	/* from one copy to the next */
#define RBLK_STATE_MAX_HOSTS	1024

enum rblk_state_flag {
	RBLK_STATE_FLUSHED	= 1 << 0,
	RBLK_STATE_SEALED	= 1 << 1,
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
};

/* In format 1 it ends before host_id. */
struct rblk_state_host {
	__u8	uuid[RBLK_UUID_SIZE];
	__u8	name[RBLK_NAME_SIZE];
	__le32	flags;		/* RBLK_ATTACH_READ_ONLY, or 0 */
	__le32	reserved;
	__u8	host_id[RBLK_UUID_SIZE];	/* zero if the host gave none */
};

#endif
