/* The jobs among the selected events, and what each of their threads does. */
#ifndef PFW_REPORT_DIAGNOSE_JOBS_H
#define PFW_REPORT_DIAGNOSE_JOBS_H

#include "report/diagnose/job.h"

typedef struct {
    const char *label; /* as in pfw_job, like the scope */
    const char *scope;
} pfw_job_bounds;

typedef PFW_ARRAY(pfw_job_bounds) pfw_job_list;

/* Each named folder is a job, unless they are the nodes of one. So is each stretch of time, in a
 * folder known to hold several.
 * run is a job with no scope, which is given one if some events are stray. The caller frees items.
 */
pfw_job_list pfw_jobs_list(pfw_job *run);

/* Fills the wall time, the threads and the GPUs. False if it holds jobs that ran at once. */
bool pfw_job_survey(pfw_job *job);

#endif
