/* Sets of times, as half-open intervals. A set is united when its intervals are in order, not
 * empty, and apart. */
#ifndef PFW_SKETCH_INTERVALS_H
#define PFW_SKETCH_INTERVALS_H

#include "base/array.h"
#include "base/sort.h"

/* [begin_ns, end_ns) */
typedef pfw_pair pfw_interval;

/* Empty when zeroed. The owner frees items. */
typedef PFW_ARRAY(pfw_interval) pfw_intervals;

/* Adds an interval, in any order; an empty one is ignored. Here and below, false means that memory
 * is short. */
PFW_MUST_USE bool pfw_intervals_add(pfw_intervals *set, int64_t begin_ns, int64_t end_ns);

/* Makes the set united. Its items may move. */
PFW_MUST_USE bool pfw_intervals_unite(pfw_intervals *set, unsigned threads);

/* Of a united set. */
uint64_t pfw_intervals_length(const pfw_intervals *set);

/* Replaces difference with the times that are in one united set and not in another. */
PFW_MUST_USE bool pfw_intervals_subtract(const pfw_intervals *set, const pfw_intervals *removed,
                                         pfw_intervals *difference);

#endif
