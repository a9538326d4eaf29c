/* How many of a group's cells differ: by a bitmap where they are dense, else by hash sets. */
#ifndef PFW_EXEC_AGGREGATE_DISTINCT_VALUES_H
#define PFW_EXEC_AGGREGATE_DISTINCT_VALUES_H

#include "exec/aggregate/group_values.h"

/* The values have been surveyed. False if memory is short. */
PFW_MUST_USE bool pfw_distinct_values_count(pfw_group_values *self, pfw_cell *distinct);

#endif
