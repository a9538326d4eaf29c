/* Why a job was slow: runs the rules on each job of the selection. */
#ifndef PFW_REPORT_DIAGNOSE_DIAGNOSE_H
#define PFW_REPORT_DIAGNOSE_DIAGNOSE_H

#include "report/diagnose/job.h"

/* Gives a sentence about one job, or NULL. */
typedef const char *pfw_job_describer(pfw_job *job);

/* Adds the section "findings" with the first so many, and their notes; with 0, no rule runs. Then
 * adds the sentences of the describers, a list that ends in NULL. */
PFW_MUST_USE pfw_status pfw_diagnose(pfw_reporter *reporter, size_t most,
                                     pfw_job_describer *const *describers, pfw_error *error);

#endif
