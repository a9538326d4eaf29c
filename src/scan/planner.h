/* Walks an extent's tree: skips or takes whole what it can, and lists the other chunks. */
#ifndef PFW_SCAN_PLANNER_H
#define PFW_SCAN_PLANNER_H

#include "scan/pruner.h"

/* In order of the work that each stands for. A file's is the greatest of its extents'. */
typedef enum {
    PFW_OUTCOME_BY_SUMMARY,
    PFW_OUTCOME_BY_BLOOM,
    PFW_OUTCOME_WHOLE,
    PFW_OUTCOME_NOT_REACHED,
    PFW_OUTCOME_OPENED,
} pfw_outcome;

void pfw_outcome_count(pfw_plan_level *level, pfw_outcome outcome, uint64_t nodes);

/* An extent that the catalog could not rule out. */
typedef struct {
    size_t trace;
    const pfw_extent *extent;
    uint64_t first_chunk; /* in the run's order */
    int64_t promise;
    pfw_outcome outcome;
} pfw_candidate;

typedef struct {
    pfw_extent_view *view;
    pfw_node node;
    uint64_t number; /* in the run's order */
    int64_t promise;
} pfw_chunk_task;

/* Empty when zeroed. */
typedef struct {
    pfw_extent_view view;
    PFW_ARRAY(pfw_chunk_task) tasks;
} pfw_extent_plan;

void pfw_extent_plan_free(pfw_extent_plan *plan);

/* Sets the candidate's outcome. */
PFW_MUST_USE pfw_status pfw_plan_extent(pfw_judge *judge, pfw_candidate *candidate,
                                        pfw_extent_plan *plan, pfw_error *error);

/* Sets only the candidate's promise. */
PFW_MUST_USE pfw_status pfw_plan_promise(pfw_judge *judge, pfw_candidate *candidate,
                                         pfw_error *error);

typedef PFW_ARRAY(pfw_candidate) pfw_candidates;

/* Lists the candidates in the run's order, from the catalog alone. */
PFW_MUST_USE pfw_status pfw_plan_candidates(pfw_judge *judge, pfw_candidates *candidates,
                                            pfw_error *error);

#endif
