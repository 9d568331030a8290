/* SPDX-License-Identifier: GPL-2.0 */
/* What the peer can play. The arguments are those after the first, and end with NULL. */
#ifndef RBLK_PEER_ROLES_H
#define RBLK_PEER_ROLES_H

void play_initiator(const char *host, char **arguments);
void play_crowd(const char *host, char **arguments);
void play_target(const char *host, char **arguments);
void play_meddler(const char *fault, char **arguments);
void check_vectors(const char *page, char **arguments);

#endif
