/* One job's part of the budget's tables, so that the reports cannot disagree. */
#ifndef PFW_REPORT_DIAGNOSE_JOB_BUDGET_H
#define PFW_REPORT_DIAGNOSE_JOB_BUDGET_H

#include "report/budget/shares.h"
#include "report/diagnose/job.h"

/* Sets the waiting of the main threads, which holds their own loading outside any wait. */
void pfw_job_take_waiting(pfw_job *job);

/* These are empty where the budget does not tell. */
pfw_shares pfw_job_shares(pfw_job *job);
pfw_shares pfw_job_shares_in_steps(pfw_job *job);

#endif
