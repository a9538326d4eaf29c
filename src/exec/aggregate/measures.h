/* What groups keep for busy, peak, bandwidth and iops. These are calls of the ordinary functions,
 * so they merge and spill as others do.
 *
 * An event is cut into at most three fragments for each window. Its parts in its first and last
 * buckets go to those groups. The buckets between are all alike, so it adds a step to the first of
 * them and takes that back at the last. A running total over the buckets in order then gives each
 * its due, and an event costs the same however many it covers. */
#ifndef PFW_EXEC_AGGREGATE_MEASURES_H
#define PFW_EXEC_AGGREGATE_MEASURES_H

#include "exec/aggregate/time_axis.h"

typedef enum {
    /* A step of these counts the intervals that cover a bucket. */
    PFW_OF_INTERVALS,       /* of events and aggregated rows */
    PFW_OF_EVENT_INTERVALS, /* of events alone; only in a run with aggregated rows */
    PFW_OF_SIZED_INTERVALS,
    /* These are spread evenly over an interval. */
    PFW_OF_BYTES,
    PFW_OF_CALLS,
    PFW_OF_ROW_TIME, /* the durations of an aggregated row's calls */
    PFW_SUBJECT_COUNT
} pfw_measure_subject;

typedef enum {
    PFW_TERM_BUSY,
    PFW_TERM_PEAK,
    /* The rest are sums. A fraction follows its whole, in units of 1 / PFW_FRACTION_UNITS. */
    PFW_TERM_WHOLE,
    PFW_TERM_FRACTION,
    PFW_TERM_STEP,
    PFW_TERM_STEP_FRACTION,
    PFW_TERM_COUNT
} pfw_measure_term;

/* Decimal, so that a tenth is exact, and such that thousands of fractions add up within a cell. */
#define PFW_FRACTION_UNITS INT64_C(1000000000000000)

typedef struct pfw_measure {
    const pfw_time_axis *axis;
    pfw_measure_subject subject;
    pfw_measure_term term;
} pfw_measure;

#endif
