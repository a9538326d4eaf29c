/* The time over which busy, peak, bandwidth and iops are taken: the selection's windows, cut into
 * buckets if a key says so. All times are on the trace's clock. */
#ifndef PFW_EXEC_AGGREGATE_TIME_AXIS_H
#define PFW_EXEC_AGGREGATE_TIME_AXIS_H

#include "exec/aggregate.h"
#include "expr/expression.h"
#include "sketch/intervals.h"

typedef struct {
    pfw_intervals windows; /* united; all of time if the selection has none */
    size_t bucket_key;     /* its place among the keys, or PFW_NO_COLUMN */
    int64_t bucket_ns;     /* 0 without one */
    int64_t key_origin_ns; /* the time at which that key is 0 */
    int64_t row_ns;        /* the interval of an aggregated row */
} pfw_time_axis;

/* It has no buckets yet, and their key is start. False if memory is short. Free windows.items
 * either way. */
PFW_MUST_USE bool pfw_time_axis_start(pfw_time_axis *axis, const pfw_run_facts *facts,
                                      const pfw_selection *selection);

/* Whether a test is "during" one window or several, and no more. */
bool pfw_tests_only_windows(const pfw_expression *test);

/* Takes the buckets of the first key that has them of start or ts. */
void pfw_time_axis_find_buckets(pfw_time_axis *axis, pfw_schema input,
                                const pfw_grouping *grouping);

/* Whether it has neither windows nor buckets. */
bool pfw_time_axis_is_whole(const pfw_time_axis *axis);

/* The place of the first window that ends after a time, or their count. */
size_t pfw_time_axis_window_after(const pfw_time_axis *axis, int64_t time_ns);

/* The bucket that holds a time; all of time without buckets. */
pfw_interval pfw_time_axis_bucket(const pfw_time_axis *axis, int64_t time_ns);

/* The times around one that share both its bucket and its window. Empty if it is in no window. */
pfw_interval pfw_time_axis_uncut(const pfw_time_axis *axis, int64_t time_ns);

/* How much of the bucket that starts at this key is inside the windows. */
uint64_t pfw_time_axis_length(const pfw_time_axis *axis, pfw_cell key);

/* A sum of times, held within 64 bits. */
static inline int64_t pfw_time_clamp(pfw_wide time_ns)
{
    return time_ns > INT64_MAX ? INT64_MAX : time_ns < INT64_MIN ? INT64_MIN : (int64_t)time_ns;
}

#endif
