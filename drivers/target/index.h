/* SPDX-License-Identifier: GPL-2.0 */
/* Links that lead to one export, or to its attachments, without a search. */
#ifndef RBLKT_INDEX_H
#define RBLKT_INDEX_H

struct kobject;
struct rblk_reason;
struct rblkt_attachment;
struct rblkt_export;

/* Part of an export, and under rblkt_lock. */
struct rblkt_index {
	struct kobject *dir;	/* NULL while it is not in the index */
	char disk[48];		/* the name of its link in by-disk */
};

int rblkt_index_init(void);
void rblkt_index_exit(void);

/* Under rblkt_lock. */
int rblkt_index_add(struct rblkt_export *export, struct rblk_reason *why);
int rblkt_index_add_attachment(struct rblkt_attachment *attachment);
void rblkt_index_remove_attachment(struct rblkt_attachment *attachment);

/* Takes rblkt_lock. Does nothing if the export is not in the index. */
void rblkt_index_remove(struct rblkt_export *export);

#endif
