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

/* The columns of the verdicts, which have a row for each rank that was compared with others. */
enum {
    PFW_VERDICT_RUN_DIR,
    PFW_VERDICT_RANK,
    PFW_VERDICT_PROCESS,
    PFW_VERDICT_IS_STRAGGLER,
    PFW_VERDICT_SLOW_HOST, /* these three may be missing */
    PFW_VERDICT_NAME,      /* in which a straggler is slower */
    PFW_VERDICT_REMARK,    /* on its job */
    PFW_VERDICT_COLUMNS
};

/* Who the stragglers are. It runs the rules unless an earlier report has, and adds only
 * warnings. The table lasts until the reporter closes. */
PFW_MUST_USE pfw_status pfw_diagnose_ranks(pfw_reporter *reporter, const pfw_table **verdicts,
                                           pfw_error *error);

#endif
