/* Walks an extent's tree, and lists the row groups or chunks whose rows may be needed. */
#ifndef PFW_SCAN_PLANNER_H
#define PFW_SCAN_PLANNER_H

#include "scan/node_reader.h"

/* An extent that the catalog could not rule out. */
typedef struct {
    size_t trace;
    const pfw_extent *extent;
    uint64_t first_chunk; /* in the run's order */
    int64_t priority;
    pfw_outcome outcome;
} pfw_candidate;

/* Empty when zeroed. */
typedef struct {
    pfw_extent_view view; /* first, so that a task leads to its plan */
    PFW_ARRAY(pfw_node_task) tasks;
    size_t task_bytes; /* with their summaries */
    size_t tasks_done;
} pfw_extent_plan;

void pfw_extent_plan_free(pfw_extent_plan *plan);

/* Sets the candidate's outcome. If may_read, an extent of one chunk is read at once: its summary is
 * still at hand, and its memory serves the next. */
PFW_MUST_USE pfw_status pfw_plan_extent(pfw_worker *worker, pfw_candidate *candidate, bool may_read,
                                        pfw_extent_plan *plan, pfw_error *error);

/* Sets only the candidate's priority. */
PFW_MUST_USE pfw_status pfw_plan_priority(pfw_worker *worker, pfw_candidate *candidate,
                                          pfw_error *error);

typedef PFW_ARRAY(pfw_candidate) pfw_candidates;

/* Lists the candidates in the run's order, from the catalog alone. */
PFW_MUST_USE pfw_status pfw_plan_candidates(pfw_worker *worker, pfw_candidates *candidates,
                                            pfw_error *error);

#endif
