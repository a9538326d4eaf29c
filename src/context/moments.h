/* When the events that a filter selects can be running. */
#ifndef PFW_CONTEXT_MOMENTS_H
#define PFW_CONTEXT_MOMENTS_H

#include "expr/filter.h"

#define PFW_ALL_TIME ((pfw_bounds){INT64_MIN, INT64_MAX})

/* Each event that passes starts, or is running, at some moment in these bounds. */
pfw_bounds pfw_moments_of_test(const pfw_test *test, const pfw_run *run);

/* Of a PFW_FIELD_INNERMOST, on the trace's clock; INT64_MAX if it lies beyond that. */
int64_t pfw_moment_of_field(pfw_field field, const pfw_run *run);

#endif
