/* Adds events to the measures of a table's groups, cut as measures.h says. One thread. */
#ifndef PFW_EXEC_AGGREGATE_CLIP_H
#define PFW_EXEC_AGGREGATE_CLIP_H

#include "exec/aggregate/lookup.h"
#include "exec/field_statistics.h"

/* rows has the groups in which the events start. This may add groups, so no count can be pending.
 * aggregated is NULL in a batch that has no such rows. */
PFW_MUST_USE pfw_status pfw_clip_batch(pfw_group_lookup *lookup, pfw_batch *batch,
                                       const pfw_aggregated *const *aggregated,
                                       pfw_grouped_rows *rows, pfw_arena *scratch,
                                       pfw_error *error);

/* Whether a part's summary tells all that the state of a measure needs, and if so, what. */
bool pfw_clip_summarize(const pfw_part *part, const pfw_state *state,
                        pfw_field_statistics *statistics);

#endif
