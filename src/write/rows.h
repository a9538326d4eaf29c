/* Rows as json, csv or tsv. A writer remembers the escaped form of recent texts, so it serves one
 * thread, one pool of texts and one set of columns. */
#ifndef PFW_WRITE_ROWS_H
#define PFW_WRITE_ROWS_H

#include "base/array.h"
#include "write/render.h"

/* Ready when zeroed but for the style. */
typedef struct {
    const pfw_style *style;
    pfw_buffer leads;              /* what goes before each column's value */
    PFW_ARRAY(size_t) lead_bounds; /* one more than there are columns */
    pfw_buffer escaped;
    struct pfw_escaped_text *recent; /* by a text's number */
} pfw_row_writer;

/* Appends the line of column names, if the format has one. */
void pfw_rows_write_header(pfw_buffer *out, const pfw_table *table, const pfw_style *style);

PFW_MUST_USE pfw_status pfw_row_writer_write(pfw_row_writer *writer, pfw_buffer *out,
                                             const pfw_table *table, pfw_error *error);
void pfw_row_writer_free(pfw_row_writer *writer);

#endif
