/* What aggregated rows cannot tell a grouping. It depends only on their series' flags, so summaries
 * and rows agree on it. */
#ifndef PFW_EXEC_AGGREGATE_ESTIMATES_H
#define PFW_EXEC_AGGREGATE_ESTIMATES_H

#include "exec/aggregate/layout.h"

enum {
    PFW_CALLS_ESTIMATED = 1 << 0, /* some aggregate counts them at their row's mean */
    PFW_CALLS_LEFT_OUT = 1 << 1,  /* some aggregate does not count them */
    PFW_CALLS_DROPPED = 1 << 2,   /* they belong to no group, so none does */
};

/* What happens to the calls of a series in one column of the output, and in all. Both give 0 for a
 * series that is not aggregated. */
unsigned pfw_column_treatment(const pfw_group_layout *layout, size_t column, unsigned flags);
unsigned pfw_series_treatment(const pfw_group_layout *layout, unsigned flags);

typedef struct {
    uint64_t left_out;
    uint64_t estimated;
    unsigned flags; /* those of all the series that were estimated */
} pfw_estimates;

void pfw_estimates_note(pfw_estimates *estimates, unsigned treatment, unsigned flags,
                        uint64_t calls);
void pfw_estimates_merge(pfw_estimates *into, pfw_estimates from);

#endif
