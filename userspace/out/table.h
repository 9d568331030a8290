/* SPDX-License-Identifier: GPL-2.0 */
/* Tables for people. */
#ifndef RBLK_TOOL_OUT_TABLE_H
#define RBLK_TOOL_OUT_TABLE_H

#include <libsmartcols.h>
#include <stdbool.h>

/* A table of columns ends with an empty row. */
struct column {
	const char *heading;
	int flags;		/* SCOLS_FL_HIDDEN lasts until a cell has text */
};

/* A line that is being filled, from the left */
struct row {
	struct libscols_table *table;
	struct libscols_line *line;
	size_t column;
};

struct libscols_table *table_new(const struct column *columns);
void table_add_column(struct libscols_table *table, const struct column *column);

/* @parent may be NULL. Cells that are not filled stay empty. */
struct row table_add_row(struct libscols_table *table, const struct row *parent);

/* Both fill the next cell with @text, which may be NULL. The second takes it over. */
void row_add(struct row *row, const char *text);
void row_take(struct row *row, char *text);

/* Frees it too. */
void table_print(struct libscols_table *table);

static inline const char *mode_name(bool read_only)
{
	return read_only ? "ro" : "rw";
}

#endif
