// SPDX-License-Identifier: GPL-2.0
/* The refusals of an ATTACH that mean the same to a connection and to the trial of a key. */
#include <rdma/rdma_cm.h>

#include <common/reason.h>

#include "control.h"
#include "path-ends.h"
#include "refusal.h"

/* Fails the QP group of @control, for any @status. */
int rblk_fail_shut_out(struct rblk_control *control, const char *export, u16 status)
{
	const struct sockaddr_storage *self = &control->fabric.cm_id->route.addr.src_addr;
	const struct sockaddr_storage *target = &control->ends->target;
	struct rblk_qp_group *group = control->fabric.group;

	switch (status) {
	case RBLK_CONTROL_NO_EXPORT:
		return rblk_qp_group_fail(group, -ENOENT, "%pISpc has no export named '%s'",
					  target, export);
	case RBLK_CONTROL_NOT_ALLOWED:
		return rblk_qp_group_fail(group, -EACCES,
					  "export '%s' does not allow this host (%pISc); see --allow on the target",
					  export, self);
	case RBLK_CONTROL_NEEDS_CIPHER:
		return rblk_qp_group_fail_as(group, RBLK_REASON_NEEDS_CIPHER, -EACCES,
					     "export '%s' now encrypts, and this volume does not; unmount it, and attach it again",
					     export);
	case RBLK_CONTROL_NO_CIPHER:
		return rblk_qp_group_fail(group, -EACCES,
					  "export '%s' does not encrypt, and this volume must; export it with --encrypt",
					  export);
	case RBLK_CONTROL_NOT_OWNER:
		return rblk_qp_group_fail(group, -EACCES,
					  "export '%s' is a temporary volume of another host",
					  export);
	case RBLK_CONTROL_BANNED:
		return rblk_qp_group_fail(group, -EACCES,
					  "%pISpc has fenced this host; 'rblk unfence' there lets it in again",
					  target);
	default:
		return rblk_qp_group_fail(group, -EPROTO,
					  "%pISpc refused the handshake, with status %u",
					  target, status);
	}
}
