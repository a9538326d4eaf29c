/* Keeping the first rows of each value of some columns. */
#ifndef PFW_EXEC_PER_VALUE_H
#define PFW_EXEC_PER_VALUE_H

#include "exec/aggregate/key_table.h"
#include "exec/operator.h"

enum {
    PFW_MOST_PRUNING_COLUMNS = 8 /* a value of more columns skips no part */
};

typedef struct {
    const size_t *columns;
    size_t column_count;
    uint64_t limit;
    bool is_of_events; /* the batches are the scan's */
} pfw_per_value;

/* The values of a batch's rows, as cells that are equal exactly when the values are. */
typedef struct {
    const pfw_cell *const *columns;
    size_t count; /* 1 if all rows are known to agree */
} pfw_row_values;

/* They last as long as the batch. */
PFW_MUST_USE pfw_status pfw_values_of_rows(const pfw_per_value *per, pfw_batch *batch,
                                           pfw_row_values *values, pfw_error *error);

/* An empty table to number them in. */
static inline pfw_key_table pfw_value_table(const pfw_per_value *per)
{
    return (pfw_key_table){.width = per->column_count, .column_count = per->column_count};
}

/* The number of the value that all events of a part have, which is added if it is new. PFW_NO_ID if
 * they may differ, or if memory is short. */
uint32_t pfw_value_of_part(const pfw_per_value *per, const pfw_operator *reader,
                           const pfw_part *part, pfw_key_table *values);

/* Its input is ordered, and it holds only a count for each value. NULL if memory is short. */
pfw_operator *pfw_limit_per_open(const pfw_execution *execution, pfw_schema input,
                                 pfw_per_value per, unsigned gate);

#endif
