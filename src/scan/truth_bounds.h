/* What a filter comes to on events of which only statistics are known. */
#ifndef PFW_SCAN_TRUTH_BOUNDS_H
#define PFW_SCAN_TRUTH_BOUNDS_H

#include "index/format/summary.h"
#include "scan/extent_view.h"

/* As much as is known. Without a summary, all that can be shown is that a test is false. */
typedef struct {
    const pfw_filter *filter;
    pfw_memo *memo;
    const pfw_resolved_series *series;
    pfw_field_set known_fields; /* of the series' cells */

    const pfw_extent *outline;     /* may be NULL */
    const pfw_extent_files *files; /* of that extent, not loaded; may be NULL */

    const pfw_series_summary *summary;
    const pfw_extent_view *view;
    pfw_bytes bloom;             /* may be empty */
    const bool *any_file_passes; /* by test, of the chunk's files; may be NULL */
} pfw_statistics;

pfw_truth_bounds pfw_truth_bounds_of(const pfw_test *test, const pfw_statistics *statistics);

#endif
