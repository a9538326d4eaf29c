/* Keeping the first rows of each value of some columns. */
#ifndef PFW_EXEC_PER_VALUE_H
#define PFW_EXEC_PER_VALUE_H

#include "exec/operator.h"

typedef struct {
    const size_t *columns;
    size_t column_count;
    uint64_t limit;
    bool is_of_events; /* the batches are the scan's */
} pfw_per_value;

/* Each row's value, as bytes that are equal exactly when the values are. count is 1 if all rows are
 * known to agree. They last as long as the batch. */
PFW_MUST_USE pfw_status pfw_values_of_rows(const pfw_per_value *per, pfw_batch *batch,
                                           pfw_bytes **values, size_t *count, pfw_error *error);

/* The id, among such values, of the one that all events of a part have. PFW_NO_ID if they may
 * differ, or if it is not there. */
uint32_t pfw_value_of_part(const pfw_per_value *per, const pfw_operator *reader,
                           const pfw_part *part, const pfw_dictionary *values);

/* The origin that pfw_statistics_of_part takes. */
int64_t pfw_origin_or_zero(const pfw_execution *execution);

/* Its input is ordered, and it holds only a count for each value. NULL if memory is short. */
pfw_operator *pfw_limit_per_open(const pfw_execution *execution, pfw_schema input,
                                 pfw_per_value per, unsigned gate);

#endif
