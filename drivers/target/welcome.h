/* SPDX-License-Identifier: GPL-2.0 */
/* What the running exports make of a peer that has yet to name one. */
#ifndef RBLKT_WELCOME_H
#define RBLKT_WELCOME_H

struct rblkt_invitations;
struct rblkt_settings;
struct sockaddr_storage;

enum rblkt_welcome {
	RBLKT_NOT_LISTENING,
	RBLKT_STRANGER,		/* none of them allows it */
	RBLKT_EXPECTED,
};

/* Returns NULL if memory is short. The caller frees them with kvfree(). */
struct rblkt_invitations *rblkt_invitations_create(const struct rblkt_settings *settings);

/* Under rblkt_lock. */
void rblkt_invitations_issue(struct rblkt_invitations *invitations);
void rblkt_invitations_withdraw(struct rblkt_invitations *invitations);
enum rblkt_welcome rblkt_welcome(const struct sockaddr_storage *local,
				 const struct sockaddr_storage *peer);

#endif
