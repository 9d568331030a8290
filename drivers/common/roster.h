/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hosts that a target has met, and its bans. A ban is what "rblk fence" leaves behind.
 *
 * A cluster knows a node by its name, which the node may not have had when it attached.
 * So a ban of a name also covers every id that has been met under that name, unless the id
 * has since moved on to another name, and left this one to another id.
 */
#ifndef RBLK_ROSTER_H
#define RBLK_ROSTER_H

#include <common/shim.h>
#include <uapi/rblk_roster.h>

/* A record, as the file has it. Too large for a stack. */
struct rblk_roster {
	struct rblk_roster_head head;
	struct rblk_roster_host hosts[RBLK_ROSTER_MAX_HOSTS];
};

/* Who a host says that it is. The subject of a ban has only one of the two. */
struct rblk_host {
	u8 id[RBLK_UUID_SIZE];		/* zero for none */
	char name[RBLK_NAME_SIZE];	/* empty for none */
};

/*
 * Makes its name the latest of its id. Returns whether the roster has changed. A full one
 * forgets a host that is not banned.
 */
bool rblk_roster_enrol(struct rblk_roster *roster, const struct rblk_host *host);

/* Each returns whether the roster has changed. @now is in seconds since 1970. */
bool rblk_roster_ban(struct rblk_roster *roster, const struct rblk_host *subject, u32 now);
bool rblk_roster_lift(struct rblk_roster *roster, const struct rblk_host *subject);

/* As far as the roster can tell: whether all that @subject fits is banned, or none, or some. */
enum rblk_standing rblk_roster_standing(const struct rblk_roster *roster,
					const struct rblk_host *subject);

/* A time for a new attachment: before every later ban, and before no earlier one. */
u32 rblk_roster_stamp(const struct rblk_roster *roster, u32 now);

/* Whether @host is banned now. */
bool rblk_roster_bans(const struct rblk_roster *roster, const struct rblk_host *host);

/* Likewise, or has been since it made an attachment with that @stamp. */
bool rblk_roster_has_banned(const struct rblk_roster *roster, const struct rblk_host *host,
			    u32 stamp);

/* Whether @host is banned, or has the name of one that is. */
bool rblk_roster_suspects(const struct rblk_roster *roster, const struct rblk_host *host);

/* Whether the latest ban of @subject was meant for @host. */
bool rblk_roster_links(const struct rblk_roster *roster, const struct rblk_host *subject,
		       const struct rblk_host *host);

/* The latest name that has been met with that id, or an empty one. */
const char *rblk_roster_name(const struct rblk_roster *roster, const u8 id[RBLK_UUID_SIZE]);

/* Adds the hosts and the bans of @other. */
void rblk_roster_merge(struct rblk_roster *roster, const struct rblk_roster *other);

/* In bytes, the part that is in use. */
size_t rblk_roster_length(const struct rblk_roster *roster);

/* Completes the head. */
void rblk_roster_encode(struct rblk_roster *roster);

/*
 * Decodes the first whole copy. @read is like pread(), but returns a negative errno.
 *
 * Returns 0; -ENOENT if the file has never been written to its end; -EPROTONOSUPPORT if a
 * later release wrote it; an error of @read's; or -EUCLEAN if both copies are damaged.
 */
int rblk_roster_decode(struct rblk_roster *roster,
		       ssize_t (*read)(void *file, void *buffer, size_t size, loff_t position),
		       void *file);

#endif
