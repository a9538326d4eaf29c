/* The rows of an answer as vectors, and the sink that takes them. No text is interned on the way,
 * so memory stays flat. */
#ifndef PFW_EXEC_ROWS_H
#define PFW_EXEC_ROWS_H

#include "expr/vector.h"
#include "pfw/plan.h"

typedef struct {
    const pfw_column *columns; /* without cells */
    const pfw_vector *vectors;
    size_t column_count;
    size_t count;
    const pfw_bytes *lines; /* or NULL */
    uint64_t first_row;
    const pfw_texts *pool; /* one whose cells keep their meaning from batch to batch */
} pfw_rows;

/* As pfw_sink. */
typedef struct {
    pfw_status (*begin)(void *context, const pfw_table *header, pfw_error *error);
    pfw_status (*render)(void *context, unsigned worker, const pfw_rows *rows, pfw_error *error);
    pfw_status (*emit)(void *context, unsigned worker, const pfw_rows *rows, pfw_error *error);
    void *context;
} pfw_rows_sink;

/* As pfw_plan_run. */
PFW_MUST_USE pfw_status pfw_plan_stream(pfw_run *run, const pfw_plan *plan,
                                        const pfw_rows_sink *sink, pfw_query_stats *stats,
                                        pfw_error *error);

/* Some rows of a table, which borrow from it and from storage. */
PFW_MUST_USE pfw_status pfw_rows_of_table(pfw_rows *rows, const pfw_table *table, size_t first,
                                          size_t count, pfw_arena *storage, pfw_error *error);

/* The rows as a table of the pool's cells, which borrows from them and from storage. */
PFW_MUST_USE pfw_status pfw_rows_intern(const pfw_rows *rows, pfw_texts *pool, pfw_arena *storage,
                                        pfw_table *table, pfw_error *error);

/* Appends the rows to a table of base/table.h, as cells of its pool. */
PFW_MUST_USE pfw_status pfw_rows_append(const pfw_rows *rows, pfw_table *table, pfw_error *error);

#endif
