/* The operators of one try at a plan, bound to their columns and linked in order. */
#ifndef PFW_EXEC_PIPELINE_H
#define PFW_EXEC_PIPELINE_H

#include "exec/steps.h"
#include "exec/streaming.h"

typedef struct {
    const pfw_plan *plan;
    pfw_execution execution;
    pfw_scan_fields scanned;
    PFW_ARRAY(pfw_operator *) operators; /* the last one delivers */
    bool reads_nothing;                  /* a limit of 0 comes before any use of the source */
    /* The first operator that needs all the rows, if processes can each feed one of their own: an
     * aggregate, a sort, or the last. Else NULL. */
    pfw_operator *shared;
    bool is_shared_state_small; /* merging it does not just add up the rows */
    pfw_arena storage;
} pfw_pipeline;

/* With a NULL run, this only finds the plan's mistakes, and opens no operator. The pipeline must
 * not move. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_pipeline_open(pfw_pipeline *pipeline, pfw_run *run,
                                          const pfw_plan *plan, pfw_delivery *delivery,
                                          pfw_query_stats *stats, pfw_error *error);
void pfw_pipeline_close(pfw_pipeline *pipeline);

/* Pushes the source into the first operator. traces is as in pfw_consumer. */
PFW_MUST_USE pfw_status pfw_pipeline_feed(pfw_pipeline *pipeline, const pfw_bounds *traces,
                                          pfw_error *error);

/* Finishes each operator before end in turn, or all if that is NULL. */
PFW_MUST_USE pfw_status pfw_pipeline_finish(pfw_pipeline *pipeline, const pfw_operator *end,
                                            pfw_error *error);

#endif
