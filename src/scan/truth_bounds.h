/* What a filter comes to on events of which only a summary is known. */
#ifndef PFW_SCAN_TRUTH_BOUNDS_H
#define PFW_SCAN_TRUTH_BOUNDS_H

#include "index/format/summary.h"
#include "scan/extent_view.h"

/* Each event's truth lies between these. */
typedef struct {
    unsigned char least;
    unsigned char most;
} pfw_verdict;

/* As much as is known. Without an entry, all that a verdict can show is that a test is false. */
typedef struct {
    const pfw_filter *filter;
    pfw_memo *memo;
    const pfw_resolved_series *series;
    unsigned known_fields; /* of the series' cells */

    const pfw_extent *outline; /* may be NULL */

    const pfw_entry *entry;
    const pfw_extent_view *view;
    const pfw_summary *summary;
    pfw_bytes bloom; /* may be empty */
} pfw_evidence;

pfw_verdict pfw_verdict_of(const pfw_test *test, const pfw_evidence *evidence);

/* The truth of a range test on calls whose values lie within the bounds; PFW_UNKNOWN if some could
 * pass and some fail. */
pfw_truth pfw_range_truth(const pfw_test *test, pfw_bounds values);

/* A failed call has no size, though its aggregated row's sizes start at 0 for it. */
bool pfw_may_hide_failures(pfw_field_id field, int64_t least, unsigned flags);

/* As pfw_range_truth, for calls of a series with these flags, some of which may lack the field. */
pfw_truth pfw_calls_truth(const pfw_test *test, pfw_bounds values, unsigned flags);

/* Whether a test of an argument could pass a call that only KEY_min and KEY_max tell of. */
bool pfw_spreads_may_pass(const pfw_test *test, const pfw_extent_view *view,
                          const pfw_summary *summary);

/* The flag that a series must have for its events to have the field; 0 if all do. */
unsigned pfw_field_flag(pfw_field_id field);

/* NULL if the summary has no such argument. */
const pfw_argument_entry *pfw_summary_argument(const pfw_summary *summary, uint32_t key);

#endif
