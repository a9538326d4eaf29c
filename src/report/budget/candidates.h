/* The threads of a run, with what tells the main thread of each rank: their times and their loops.
 */
#ifndef PFW_REPORT_BUDGET_CANDIDATES_H
#define PFW_REPORT_BUDGET_CANDIDATES_H

#include "report/gpu/gpus.h"

/* Of some of a thread's events. */
typedef struct {
    pfw_bounds single_ns;
    pfw_bounds aggregated_ns; /* the starts of such rows */
    uint64_t events;
} pfw_thread_times;

typedef struct {
    pfw_thread thread;
    pfw_thread_times whole;
    pfw_thread_times selected;
    bool is_selected;
    int64_t next_start_ns; /* of its first event after all selected ones */
    pfw_wide loop_ns;
} pfw_candidate;

/* By run_dir, rank and process. Empty when zeroed. */
typedef PFW_ARRAY(pfw_candidate) pfw_candidates;

/* A device has no threads. next_start_ns is set only with selects_time. The caller frees items,
 * after a failure too. */
PFW_MUST_USE pfw_status pfw_candidates_find(pfw_reporter *reporter, const pfw_gpus *gpus,
                                            bool selects_time, pfw_candidates *threads,
                                            pfw_error *error);

#endif
