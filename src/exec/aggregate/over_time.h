/* The aggregate operator of a grouping that has busy, peak, bandwidth or iops. */
#ifndef PFW_EXEC_AGGREGATE_OVER_TIME_H
#define PFW_EXEC_AGGREGATE_OVER_TIME_H

#include "exec/aggregate.h"

/* Whether some call is one of those, and no measure that stands for one. */
bool pfw_grouping_is_over_time(const pfw_grouping *grouping);

/* As pfw_aggregate_open. */
PFW_MUST_USE pfw_status pfw_over_time_open(const pfw_execution *execution, pfw_schema input,
                                           const pfw_grouping *grouping, pfw_operator **opened,
                                           pfw_error *error);

#endif
