/* Adjusts a workload's sleeps until its simulation lasts as long as the traced run. */
#ifndef PFW_STATS_TUNER_H
#define PFW_STATS_TUNER_H

#include "stats/simulator.h"

typedef struct {
    double seconds;
    uint64_t seed;
    /* The traced times, whose percentiles give max_bound; NULL where there is to be no bound. */
    const pfw_sample *compute;
    const pfw_sample *preprocess;
} pfw_tuning_goal;

typedef struct {
    unsigned rounds;
    double scale;      /* of both sleeps */
    double percentile; /* of the bounds */
    double error;      /* the least found: simulated time over traced time, less 1 */
} pfw_tuning;

/* Leaves in training the best sleeps found. If even those miss the goal by far, something else is
 * the cause, and the sleeps stay as they were fitted. */
PFW_MUST_USE pfw_status pfw_tune(pfw_training *training, const pfw_tuning_goal *goal,
                                 pfw_tuning *tuning, pfw_error *error);

#endif
