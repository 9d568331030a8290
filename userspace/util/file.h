/* SPDX-License-Identifier: GPL-2.0 */
/* Changes to files that a crash leaves either undone or whole. Each returns an exit status. */
#ifndef RBLK_TOOL_FILE_H
#define RBLK_TOOL_FILE_H

/*
 * Makes its folders too. A file that is there keeps its owner and mode, and a link
 * to it stays a link. Everybody may read a new one.
 */
int file_store(const char *path, const char *text);

/* Likewise, with a newline after @text. */
int file_replace(const char *path, const char *text);

/* It need not exist. */
int file_remove(const char *path);

/* These two return 0, or -1 with errno set. @path is absolute. */

/* Syncs the folder that holds it. */
int file_sync_name(const char *path);

/* Makes those that lead to it, for everybody to read. */
int file_make_folders_of(const char *path);

#endif
