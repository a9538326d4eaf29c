/* How long each rank spent on each activity, as exact unions of intervals. A rank includes its
 * workers; a process without a rank stands alone. */
#ifndef PFW_REPORT_RANK_TIMES_H
#define PFW_REPORT_RANK_TIMES_H

#include "report/reporter.h"

/* A time is missing where the rank has no event for it. */
enum {
    PFW_RANK,
    PFW_RANK_PROCESS, /* only where there is no rank */
    PFW_RANK_HOST,
    PFW_RANK_COMPUTE,
    PFW_RANK_LOADING,
    PFW_RANK_WAITING,
    PFW_RANK_IO,
    PFW_RANK_LOADING_EXPOSED,
    PFW_RANK_IO_EXPOSED,
    PFW_RANK_BUSY, /* computing, waiting or in I/O */
    PFW_RANK_SPAN,
    PFW_RANK_BYTES,
    PFW_RANK_COLUMNS
};

/* Fills reporter->rank_times, in rank order, unless an earlier report did. Warns of the activities
 * among wanted that were not recorded. */
PFW_MUST_USE pfw_status pfw_rank_times(pfw_reporter *reporter, pfw_roles wanted, pfw_error *error);

/* Adds a section with these columns of reporter->rank_times, then the spec's own, which are
 * missing, and last the process if some row has no rank. */
pfw_table *pfw_rank_section(pfw_reporter *reporter, pfw_section_spec spec, const size_t *columns,
                            size_t count);

/* "rank 3" or "process node01:4242". */
const char *pfw_rank_label(pfw_reporter *reporter, size_t row);

#endif
