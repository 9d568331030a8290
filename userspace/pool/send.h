/* SPDX-License-Identifier: GPL-2.0 */
/* A node's side of petitions. Each int is an exit status. */
#ifndef RBLK_TOOL_POOL_SEND_H
#define RBLK_TOOL_POOL_SEND_H

#include "pool/petition.h"

/* Copies @given to a name of a petition, if it is a legal one. NULL leaves that alone. */
int petition_set_name(char name[RBLK_NAME_SIZE], const char *given);

/*
 * To the target of @spec, which is ADDR[+ADDR...]/NAME[,OPTION...], and of which the
 * NAME is not looked at. @key is the value of --key. The target's notes become ours.
 */
int petition_send(struct petition *petition, const char *spec, const char *key);

/* Names the volume by @subject, which is [ADDR/]NAME, and has it carried out there or here. */
int petition_submit(struct petition *petition, const char *subject, const char *key);

#endif
