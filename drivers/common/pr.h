/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules of persistent reservations, which are SCSI's. A registrant is a host, over all of
 * its paths and attachments. What SCSI calls its key is a token here, since it is no secret.
 */
#ifndef RBLK_PR_H
#define RBLK_PR_H

#include <common/acl.h>
#include <uapi/rblk_state.h>

/* Whether its action, its flags and its type are known. */
bool rblk_pr_legal(const struct rblk_wire_pr *request);

/* Whether what a file has is a state that the rules can lead to. */
bool rblk_pr_sound(const struct rblk_state_pr *pr);

/*
 * Carries out a legal @request of the host with that id, which is not zero. Returns OK, or
 * changes nothing and returns CONFLICT, INVALID or NO_RESOURCES.
 */
enum rblk_control_status rblk_pr_apply(struct rblk_state_pr *pr, const u8 *host_id,
				       const struct rblk_wire_pr *request);

bool rblk_pr_has_registrant(const struct rblk_state_pr *pr, const u8 *host_id);
bool rblk_pr_has_holder(const struct rblk_state_pr *pr, const u8 *host_id);

/* What the reservation leaves that host. */
enum rblk_right rblk_pr_right(const struct rblk_state_pr *pr, const u8 *host_id);

/* @report starts as zeroes. */
void rblk_pr_report(const struct rblk_state_pr *pr, struct rblk_wire_pr_report *report);

#endif
