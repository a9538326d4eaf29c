/* Follows each rank through its epochs, steps, items and checkpoints. Times are seconds. */
#ifndef PFW_REPORT_DLIO_RANK_STEPS_H
#define PFW_REPORT_DLIO_RANK_STEPS_H

#include "report/dlio/trainers.h"
#include "stats/simulator.h"

/* A rank with its workers, or a training process without a rank. */
typedef struct {
    size_t epochs; /* with a step */
    size_t steps;
    size_t checkpoints;      /* all that it saves between two steps is one */
    size_t first_batch;      /* the most items that a worker had loaded by the first step */
    double seconds;          /* from each epoch's start to the end of its last step, less pauses */
    double compute_seconds;  /* less communication */
    PFW_ARRAY(double) reads; /* each item less its preprocessing, in order of start */
} pfw_traced_rank;

/* Empty when zeroed. The samples are finished. */
typedef struct {
    PFW_ARRAY(pfw_traced_rank) ranks;
    pfw_sample compute;
    pfw_sample preprocess;
    pfw_sample step_times;
    bool has_epochs;
} pfw_rank_steps;

/* There must be a training thread. Free the steps whatever this returns. */
PFW_MUST_USE pfw_status pfw_rank_steps_read(pfw_reporter *reporter, const pfw_trainers *trainers,
                                            pfw_rank_steps *steps, pfw_error *error);
void pfw_rank_steps_free(pfw_rank_steps *steps);

#endif
