/* The operator that counts a field's values in 65 bins: the negative ones, zero, and each power of
 * two. It takes the index's bounds and sketches where they suffice. */
#ifndef PFW_EXEC_HISTOGRAM_H
#define PFW_EXEC_HISTOGRAM_H

#include "exec/plan.h"

enum {
    PFW_BIN_COUNT = 65
};

/* Empty when zeroed. */
typedef struct {
    uint64_t counts[PFW_BIN_COUNT];
    int64_t least_negative;
    uint64_t estimated; /* calls of aggregated rows, counted at their row's mean */
} pfw_histogram;

void pfw_histogram_add(pfw_histogram *histogram, int64_t value, uint64_t count);
void pfw_histogram_merge(pfw_histogram *into, const pfw_histogram *from);

/* Ends a plan that has only filters so far. Running the plan then fills the histogram. */
void pfw_plan_histogram(pfw_plan *plan, const char *field, pfw_histogram *histogram);

#endif
