/* Exact figures of any number of delays, which spill to a temporary file. */
#ifndef PFW_REPORT_GPU_DELAYS_H
#define PFW_REPORT_GPU_DELAYS_H

#include "base/number.h"
#include "base/spool.h"

/* Empty when zeroed. The owner frees the spool. */
typedef struct {
    int64_t count;
    pfw_wide sum_ns;
    int64_t most_ns;
    pfw_spool values;
} pfw_delays;

/* A delay is not negative. */
PFW_MUST_USE pfw_status pfw_delays_add(pfw_delays *delays, int64_t delay_ns, pfw_error *error);

/* By nearest rank, of one delay or more. */
PFW_MUST_USE pfw_status pfw_delays_percentile(const pfw_delays *delays, unsigned percent,
                                              int64_t *delay_ns, pfw_error *error);

#endif
