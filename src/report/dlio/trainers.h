/* The threads of one job that train, and what is not training: the times when the job pauses, and
 * the loading that is for evaluation. All lasts until the report returns. */
#ifndef PFW_REPORT_DLIO_TRAINERS_H
#define PFW_REPORT_DLIO_TRAINERS_H

#include "exec/threads.h"
#include "report/reporter.h"
#include "sketch/intervals.h"

/* Empty when zeroed. */
typedef struct {
    const pfw_expression *computes; /* the spans that stand for compute */
    pfw_table *threads;             /* of those: a thread's columns, first and last; by rank */
    /* The selection's windows less the pauses, in which a training thread saves, restores or
     * evaluates, and the others wait for it at their next barrier. */
    pfw_intervals unpaused;
    const pfw_expression *not_evaluating; /* of events on any thread; NULL if all pass */
} pfw_trainers;

/* PFW_BAD_INPUT if they are of several jobs. Free them whatever this returns. */
PFW_MUST_USE pfw_status pfw_trainers_find(pfw_reporter *reporter, pfw_trainers *trainers,
                                          pfw_error *error);
void pfw_trainers_free(pfw_trainers *trainers);

/* Narrows a test of loading, which workers may do, to that for training. */
const pfw_expression *pfw_trainers_loading(pfw_reporter *reporter, const pfw_trainers *trainers,
                                           const pfw_expression *test);

/* The length of a stretch less its pauses. */
double pfw_trainers_seconds(const pfw_trainers *trainers, int64_t begin_ns, int64_t end_ns);

/* The most threads that load for one of the ranks at a time, without the training ones. */
PFW_MUST_USE pfw_status pfw_trainers_count_workers(pfw_reporter *reporter,
                                                   const pfw_trainers *trainers, size_t ranks,
                                                   size_t *workers, pfw_error *error);

#endif
