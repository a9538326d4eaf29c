/* The ranks against which a straggler is measured. Usually that is all of them, whose median is a
 * sound rank. Where most ranks are slow, it is the fast ones. Times are by thread of the job. */
#ifndef PFW_REPORT_DIAGNOSE_REFERENCES_H
#define PFW_REPORT_DIAGNOSE_REFERENCES_H

#include "report/diagnose/job.h"

/* Ranks that do equal work take times that are closer than this. */
#define PFW_STRAGGLER_SHARE (PFW_STRAGGLER_PERCENT / 100.0)

/* Each sets is_reference of the main threads. */
void pfw_refer_to_all(pfw_job *job);

/* To the ranks that work far less than the median one. False, and to all, unless they are enough to
 * show what a sound rank takes. The fastest of them gets a remark, in case nobody is accused. */
bool pfw_refer_to_fast(pfw_job *job, const double *work_ns);

/* The lower median, which is a fast rank's when half are slow. */
double pfw_median_of_references(pfw_job *job, const double *times_ns);

/* Whether a rank makes about as many calls as a fast one, or fewer. More calls are more work. */
static inline bool pfw_has_equal_work(double calls, double reference_calls)
{
    return calls <= (1 + PFW_STRAGGLER_SHARE) * reference_calls;
}

#endif
