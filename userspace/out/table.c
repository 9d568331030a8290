// SPDX-License-Identifier: GPL-2.0
#include "out/table.h"
#include "util/format.h"
#include "util/message.h"

void table_add_column(struct libscols_table *table, const struct column *column)
{
	or_exit(scols_table_new_column(table, column->heading, 0, column->flags));
}

struct libscols_table *table_new(const struct column *columns)
{
	struct libscols_table *table = or_exit(scols_new_table());

	scols_table_set_column_separator(table, "  ");
	for (; columns->heading; columns++)
		table_add_column(table, columns);
	return table;
}

struct row table_add_row(struct libscols_table *table, const struct row *parent)
{
	struct libscols_line *line = scols_table_new_line(table, parent ? parent->line : NULL);

	return (struct row) { table, or_exit(line) };
}

void row_add(struct row *row, const char *text)
{
	struct libscols_column *column = scols_table_get_column(row->table, row->column);

	if (text && *text) {
		scols_column_set_flags(column, scols_column_get_flags(column) & ~SCOLS_FL_HIDDEN);
		scols_line_refer_data(row->line, row->column, format("%s", text));
	}
	row->column++;
}

void row_take(struct row *row, char *text)
{
	row_add(row, text);
	free(text);
}

void table_print(struct libscols_table *table)
{
	scols_print_table(table);
	scols_unref_table(table);
}
