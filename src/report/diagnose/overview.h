/* Where a job's time went, in a sentence each. NULL if the selection does not tell. */
#ifndef PFW_REPORT_DIAGNOSE_OVERVIEW_H
#define PFW_REPORT_DIAGNOSE_OVERVIEW_H

#include "report/diagnose/job.h"

const char *pfw_describe_gpus(pfw_job *job);
const char *pfw_describe_loop(pfw_job *job);
const char *pfw_describe_io(pfw_job *job);

#endif
