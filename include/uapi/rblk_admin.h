/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* An administrator's requests, each with a reply of its own. See Documentation/ABI/dev-rblk. */
#ifndef _UAPI_RBLK_ADMIN_H
#define _UAPI_RBLK_ADMIN_H

#include <linux/types.h>

#define RBLK_REASON_SIZE	256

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
};

#endif
