/* The most intervals that hold one moment. */
#ifndef PFW_EXEC_AGGREGATE_PEAK_H
#define PFW_EXEC_AGGREGATE_PEAK_H

#include "base/array.h"

/* Empty when zeroed. The owner frees ends_ns.items. */
typedef struct {
    /* A heap with the earliest on top. An interval takes the place of one that has ended, so its
     * count is the peak so far. */
    PFW_ARRAY(int64_t) ends_ns;
} pfw_peak;

/* Intervals come in order of their starts, and none is empty. False if memory is short. */
PFW_MUST_USE bool pfw_peak_add(pfw_peak *peak, int64_t begin_ns, int64_t end_ns);

#endif
