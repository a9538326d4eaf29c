/* The checkpoints that a DLIO workload is to write. */
#ifndef PFW_REPORT_DLIO_CHECKPOINTS_H
#define PFW_REPORT_DLIO_CHECKPOINTS_H

#include "report/dlio/traced_loop.h"

/* Zeroed for none. */
typedef struct {
    size_t count;
    size_t steps_between; /* within each epoch; 0 if they come at the ends of epochs */
    size_t first_epoch;
    size_t epochs_between;
    bool by_all_ranks; /* or by rank 0 */
    uint64_t bytes;    /* of one rank; 0 if the trace does not tell */
} pfw_checkpoints;

PFW_MUST_USE pfw_status pfw_checkpoints_choose(pfw_reporter *reporter, const pfw_traced_loop *loop,
                                               pfw_checkpoints *checkpoints, pfw_error *error);

#endif
