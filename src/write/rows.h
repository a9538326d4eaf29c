/* Rows as json, csv or tsv. A writer remembers the escaped form of recent texts, so it serves one
 * thread and one set of columns. */
#ifndef PFW_WRITE_ROWS_H
#define PFW_WRITE_ROWS_H

#include "base/array.h"
#include "exec/rows.h"
#include "write/cell.h"

/* Ready when zeroed but for the style. */
typedef struct {
    const pfw_style *style;
    PFW_ARRAY(struct pfw_column_writer) columns;
    PFW_ARRAY(struct pfw_row_piece) pieces;
    pfw_buffer fixed; /* what all rows of a batch share: keys, separators and constants */
    pfw_buffer lines; /* room for the rows that are being written */
} pfw_row_writer;

/* Appends the line of column names, if the format has one. */
void pfw_rows_write_header(pfw_buffer *out, const pfw_table *table, const pfw_style *style);

/* In a JSON array, every row is followed by a comma. */
PFW_MUST_USE pfw_status pfw_row_writer_write(pfw_row_writer *writer, pfw_buffer *out,
                                             const pfw_rows *rows, pfw_error *error);
void pfw_row_writer_free(pfw_row_writer *writer);

#endif
