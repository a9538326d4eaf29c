/* The first rows of each value that one thread has seen, in a sort's order. The last of them is the
 * value's threshold. Rows are added past the limit, and cut back once they have doubled. */
#ifndef PFW_EXEC_SORT_BEST_ROWS_H
#define PFW_EXEC_SORT_BEST_ROWS_H

#include "exec/per_value.h"
#include "exec/sort/buffer.h"

/* Empty when zeroed, but for the first three, which must be set. */
typedef struct {
    pfw_sort_layout *layout; /* a column past the batches' own is their addresses */
    uint64_t limit;
    pfw_key_table values;
    PFW_ARRAY(uint32_t) thresholds; /* by value: a row plus one, or 0 while it has too few */
    pfw_sort_buffer *rows;
    PFW_ARRAY(uint32_t) row_values;
    size_t cut_count; /* of the rows after the last cut */
    pfw_sort_buffer *spare;
} pfw_best_rows;

/* Adds the rows that come before their value's threshold. Other columns than keys are read for no
 * other row. */
PFW_MUST_USE pfw_status pfw_best_rows_add(pfw_best_rows *self, pfw_batch *batch,
                                          size_t column_count, pfw_row_values values,
                                          pfw_error *error);

/* Keeps at most the limit of rows for each value, and moves the thresholds. */
PFW_MUST_USE pfw_status pfw_best_rows_cut(pfw_best_rows *self, pfw_error *error);

size_t pfw_best_rows_bytes(const pfw_best_rows *self);

/* Leaves it empty. */
void pfw_best_rows_free(pfw_best_rows *self);

#endif
