/* The operators that hold no rows. Each passes a batch on within the push that brought it. */
#ifndef PFW_EXEC_STREAMING_H
#define PFW_EXEC_STREAMING_H

#include "exec/operator.h"
#include "exec/rows.h"
#include "expr/value.h"

/* Each of these is NULL if memory is short. What they are given must outlive them. */

/* There is a value for each column of the output. */
pfw_operator *pfw_project_open(const pfw_execution *execution, const pfw_value *values,
                               pfw_schema output);

/* The output is the input's columns, then one for each value. The values are bound to the output.
 */
pfw_operator *pfw_compute_open(const pfw_execution *execution, const pfw_value *values,
                               size_t count, pfw_schema output);

typedef struct {
    size_t kind_column;
    size_t calls_column;
    const size_t *markers; /* an aggregated row cannot answer if it has one of these columns */
    size_t marker_count;   /* with none, no aggregated row can answer */
} pfw_single_calls;

/* Drops the aggregated rows that cannot answer, and counts their calls as left out. */
pfw_operator *pfw_single_calls_open(const pfw_execution *execution, pfw_schema input,
                                    pfw_single_calls rule);

/* Its input is ordered. */
pfw_operator *pfw_limit_open(const pfw_execution *execution, pfw_schema input, uint64_t limit,
                             unsigned gate);

PFW_MUST_USE pfw_status pfw_filter_open(const pfw_execution *execution, pfw_schema input,
                                        const pfw_expression *test, pfw_operator **opened,
                                        pfw_error *error);

/* What a sink has had, over all tries at a plan. */
typedef struct {
    const pfw_rows_sink *sink;
    bool has_begun;
    uint64_t rows;
    _Atomic bool has_stopped; /* it wants no more, or has failed in a way of its own */
} pfw_delivery;

/* The end of every plan. Gives the sink the first rows of ordered input, up to the limit, but for
 * those that an earlier try gave it. */
pfw_operator *pfw_deliver_open(const pfw_execution *execution, pfw_schema input, uint64_t limit,
                               bool keeps_lines, pfw_delivery *delivery);

/* Whether it would take more rows. Ask between pushes. */
bool pfw_deliver_wants_more(const pfw_operator *base);

/* Narrows the batch to count rows from first. */
PFW_MUST_USE pfw_status pfw_batch_keep_range(pfw_batch *batch, size_t first, size_t count,
                                             pfw_error *error);

#endif
