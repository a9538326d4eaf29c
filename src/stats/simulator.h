/* What DLIO does with a workload: ranks with prefetching workers, sleeps in place of compute and
 * preprocessing, and a barrier after each step. Times are seconds. */
#ifndef PFW_STATS_SIMULATOR_H
#define PFW_STATS_SIMULATOR_H

#include "base/error.h"
#include "stats/model.h"
#include "stats/sample.h"

/* The batches that PyTorch, under DLIO's defaults, lets each worker have ready. */
enum {
    PFW_PREFETCH_FACTOR = 2
};

typedef struct {
    pfw_model model;
    double max_bound; /* a larger draw is replaced by the model's mean; 0 for no bound */
    bool reflects;    /* a negative draw sleeps its absolute value, rather than not at all */
} pfw_sleep;

/* DLIO really reads, so a rank's read times are not drawn: they are the trace's, in its order. */
typedef struct {
    const double *seconds;
    size_t count; /* they repeat if there are too few; with none, reads take no time */
} pfw_reads;

typedef struct {
    size_t ranks;
    size_t workers; /* of each rank; with none, the rank loads its own batches */
    size_t epochs;
    size_t steps; /* of each epoch */
    size_t batch_size;
    const pfw_reads *reads; /* by rank */
    pfw_sleep compute;
    pfw_sleep preprocess;
} pfw_training;

/* What a simulated run is scored by. */
typedef struct {
    double seconds;        /* of all epochs */
    double rank_stdev;     /* of the ranks' total compute */
    pfw_sample step_times; /* from the start of one compute to the next, within an epoch */
} pfw_simulated_run;

/* The caller frees step_times, which is filled only if with_steps. */
PFW_MUST_USE pfw_status pfw_simulate(const pfw_training *training, uint64_t seed, bool with_steps,
                                     pfw_simulated_run *simulated, pfw_error *error);

#endif
