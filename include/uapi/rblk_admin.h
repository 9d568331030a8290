/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* An administrator's requests, each with a reply of its own. See Documentation/ABI/dev-rblk. */
#ifndef _UAPI_RBLK_ADMIN_H
#define _UAPI_RBLK_ADMIN_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "rblk_wire.h"

/* In /dev */
#define RBLK_INITIATOR_DEVICE	"rblk-control"
#define RBLK_TARGET_DEVICE	"rblk-target-control"

#define RBLK_REASON_SIZE	256
#define RBLK_ADMIN_FILE_SIZE	32
#define RBLK_ADMIN_TEXT_SIZE	4096
#define RBLK_ADMIN_ANSWER_SIZE	3584

/*
 * Tells apart the failures that share an errno, so that no program need read the
 * sentence. Codes are only ever added; take an unknown one for RBLK_REASON_OTHER.
 */
enum rblk_reason_code {
	RBLK_REASON_OTHER		= 0,	/* the errno says it all */
	RBLK_REASON_NO_FABRIC_PATH	= 1,	/* though the address was resolved */
	RBLK_REASON_RDMA_UNANSWERED	= 2,	/* to a connection request */
	RBLK_REASON_NOT_A_TARGET	= 3,	/* something else listens there */
	RBLK_REASON_HANDSHAKE_SILENT	= 4,
	RBLK_REASON_MTU			= 5,	/* only small packets pass */
	RBLK_REASON_IMPOSTOR		= 6,	/* the target cannot prove that it has the key */
	RBLK_REASON_BAD_LISTING		= 7,	/* of exports: refused, or impossible */
	RBLK_REASON_EXPORT_HELD		= 8,	/* by another host */
	RBLK_REASON_VOLUME_OPEN		= 9,
	RBLK_REASON_STALE_QP		= 10,	/* the target remembers one of that number */
	RBLK_REASON_ATTACHED_ALREADY	= 11,	/* with the very same SPEC */
	RBLK_REASON_NEEDS_CIPHER	= 12,	/* the export encrypts, and the volume does not */
};

/* A write to one of the files in sysfs or configfs. Each string ends in a NUL. */
struct rblk_admin_request {
	char	export_name[RBLK_NAME_SIZE];	/* empty unless it is for an export */
	char	file[RBLK_ADMIN_FILE_SIZE];
	char	text[RBLK_ADMIN_TEXT_SIZE];
};

struct rblk_admin_reply {
	__u32	code;				/* of a failure: enum rblk_reason_code */
	char	reason[RBLK_REASON_SIZE];	/* of a failure, for a person; may be empty */
	char	text[RBLK_ADMIN_ANSWER_SIZE];	/* of a success, if it has an answer */
};

struct rblk_admin_call {
	struct rblk_admin_request request;
	struct rblk_admin_reply reply;
};

#define RBLK_ADMIN_CALL		_IOWR(0xbd, 0x01, struct rblk_admin_call)

#endif
