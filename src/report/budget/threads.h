/* The main thread of each rank that has a selected event. It is the thread that spends longest in
 * the spans of a loop, over the whole run. Without those, it is the first whose tid is its pid, or
 * else the first. A thread with no selected event is passed over, unless its GPU has one. */
#ifndef PFW_REPORT_BUDGET_THREADS_H
#define PFW_REPORT_BUDGET_THREADS_H

#include "exec/cover.h"
#include "report/gpu/gpus.h"

typedef struct {
    pfw_track
        track; /* its span is its life with its GPU's, or what a test of time selects of that */
    pfw_track rank; /* the selected events of all its rank's threads */
    pfw_cell job;   /* as PFW_BUDGET_JOB */
    bool has_loop;
    bool has_gpu;
    bool stands_in; /* for a main thread that has no selected event */
} pfw_main_thread;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_main_thread) rows; /* by run_dir, rank and process */
    pfw_dictionary keys;
    pfw_gpus gpus;
    size_t job_count;
    bool mixes_jobs;       /* one folder holds several, so each process stands alone */
    pfw_intervals windows; /* the selection's, or all of time, less pauses between profiles */
    pfw_field_set tested;  /* by the selection */
} pfw_main_threads;

/* Free them after a failure too. */
PFW_MUST_USE pfw_status pfw_main_threads_find(pfw_main_threads *threads, pfw_reporter *reporter,
                                              pfw_error *error);
void pfw_main_threads_free(pfw_main_threads *threads);

/* The row that a process belongs to, or PFW_NO_ID. */
uint32_t pfw_main_threads_row(const pfw_main_threads *threads, pfw_cell run_dir, pfw_cell rank,
                              pfw_cell process);

/* The same for a series of a cover's scan. GPU work is in the row of its process, and an operator
 * in none if its row has a GPU: there the CPU only launches what the GPU computes. */
uint32_t pfw_main_threads_row_of(const pfw_main_threads *threads, const pfw_run *run,
                                 const pfw_resolved_series *series);

#endif
