/* The epochs, or the steps, of one rank: the number that each moment has. Read-only once built. */
#ifndef PFW_CONTEXT_PERIOD_LIST_H
#define PFW_CONTEXT_PERIOD_LIST_H

#include "base/array.h"
#include "base/integers.h"
#include "base/sort.h"
#include "pfw/table.h"

typedef struct {
    int64_t begin_ns;
    int64_t end_ns;  /* later than begin_ns */
    pfw_cell number; /* or PFW_MISSING */
} pfw_numbered_span;

typedef PFW_ARRAY(pfw_numbered_span) pfw_numbered_spans;

/* By start, then the longer first, then by number. False if memory is short. */
PFW_MUST_USE bool pfw_numbered_spans_sort(pfw_numbered_spans *spans);

/* All are missing if numbers is PFW_NO_BOUNDS. */
typedef struct {
    pfw_bounds numbers;
    bool has_missing;
} pfw_period_bounds;

/* Empty when zeroed. */
typedef struct {
    /* From each key on, the number is its value, which may be missing. The first is INT64_MIN. */
    PFW_ARRAY(pfw_pair) changes;
    PFW_ARRAY(pfw_period_bounds) blocks; /* of a fixed number of changes each */
} pfw_period_list;

/* Takes sorted spans. Of those that hold a moment and have a number, the last counts. False if
 * memory is short. */
PFW_MUST_USE bool pfw_period_list_build(pfw_period_list *list, const pfw_numbered_spans *spans);
void pfw_period_list_free(pfw_period_list *list);

/* Of the moments from ts.least to ts.most. With a NULL list, here and below, all are missing. */
pfw_period_bounds pfw_period_list_bounds(const pfw_period_list *list, pfw_bounds ts);

/* Sets the number of each moment. It is quickest where they ascend. The arrays may be one. */
void pfw_period_list_number(const pfw_period_list *list, const int64_t *ts, size_t count,
                            pfw_cell *numbers);

#endif
