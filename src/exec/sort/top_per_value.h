/* The operator before a sort whose first rows are wanted for each value. It passes on those rows
 * and few others, so memory grows with the values and the limit, and not with the input. */
#ifndef PFW_EXEC_SORT_TOP_PER_VALUE_H
#define PFW_EXEC_SORT_TOP_PER_VALUE_H

#include "exec/per_value.h"
#include "exec/sort.h"

/* Its output has the columns of its input and, if those are events, their addresses. It goes to a
 * sort, in no order. The limit is above 0. The schema and the keys must outlive it. */
PFW_MUST_USE pfw_status pfw_top_per_value_open(const pfw_execution *execution, pfw_schema input,
                                               pfw_sorting sorting, pfw_per_value per,
                                               pfw_operator **opened, pfw_error *error);

#endif
