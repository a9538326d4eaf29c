/* Building a table that owns its columns and lines. pfw_table_close frees it. */
#ifndef PFW_BASE_TABLE_H
#define PFW_BASE_TABLE_H

#include "pfw/table.h"

/* An empty table with copies of the columns' names, types and marks. NULL if memory is short. */
pfw_table *pfw_table_open(pfw_texts *texts, const pfw_column *columns, size_t column_count);

/* Room for row_count rows in all, in each column. False if memory is short. */
bool pfw_table_reserve(pfw_table *table, size_t row_count);

/* Appends one cell to each column. False if memory is short. */
bool pfw_table_add_row(pfw_table *table, const pfw_cell *cells);

/* Appends the rows of a table with the same columns, and copies of its lines if it has them. */
bool pfw_table_append(pfw_table *table, const pfw_table *batch);

#endif
