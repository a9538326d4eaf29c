/* What holds the GPUs up: gpu-idle, exposed-communication, and the lags of stragglers. */
#ifndef PFW_REPORT_DIAGNOSE_GPUS_H
#define PFW_REPORT_DIAGNOSE_GPUS_H

#include "report/diagnose/lags.h"

/* As those of lags.h, by the time in which each rank's GPU computes. */
pfw_lag *pfw_lags_on_gpus(pfw_job *job);

/* The name of the kernel in which a rank is furthest above the median rank or, if most lag, the
 * fastest. May be NULL. */
const char *pfw_find_slower_kernel(pfw_job *job, pfw_cell rank, bool is_of_most);

/* The keys that tell the work of the job's GPUs apart. */
static inline const char *pfw_gpu_keys(const pfw_job *job)
{
    return job->has_ranks ? "rank" : "trace";
}

#endif
