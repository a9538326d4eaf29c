/* A percentile of a group's values, by radix selection. */
#ifndef PFW_EXEC_AGGREGATE_PERCENTILES_H
#define PFW_EXEC_AGGREGATE_PERCENTILES_H

#include "exec/aggregate/group_values.h"

/* The values have been surveyed, and have some number. The cell is at their scale. */
pfw_cell pfw_percentile_select(pfw_group_values *self, uint64_t percentile);

#endif
