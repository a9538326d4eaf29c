/* Hands a series' events in a node to the consumer without reading a row. */
#ifndef PFW_SCAN_STATISTICS_ANSWER_H
#define PFW_SCAN_STATISTICS_ANSWER_H

#include "scan/series_batch.h"

/* For the summary of a node above a chunk. */
bool pfw_has_sketch(const pfw_series_summary *summary);

/* All its events are selected. */
PFW_MUST_USE pfw_status pfw_answer_by_summary(pfw_worker *worker, const pfw_extent_view *view,
                                              const pfw_open_series *series, pfw_error *error);

typedef enum {
    PFW_NOT_ANSWERED,
    PFW_ANSWERED_WITH_NONE,
    PFW_ANSWERED_WITH_EVENTS,
} pfw_answered;

/* As a batch with weights, if every needed column is constant, or all but one that has counts. Only
 * a node above a chunk has counts. */
PFW_MUST_USE pfw_status pfw_answer_by_counts(pfw_worker *worker, pfw_extent_view *view,
                                             const pfw_open_series *series, bool may_have_counts,
                                             pfw_answered *answered, pfw_error *error);

#endif
