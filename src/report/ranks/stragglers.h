/* The stragglers that diagnose finds, each with the part of the budget in which it loses its time.
 */
#ifndef PFW_REPORT_RANKS_STRAGGLERS_H
#define PFW_REPORT_RANKS_STRAGGLERS_H

#include "report/budget/tables.h"

typedef struct {
    bool is_compared;
    bool is_straggler;
    /* Of a straggler: the budget's column in which it is furthest above the median of the sound
     * ranks of its job, and by how much. */
    size_t cause;
    double excess_ns;
    pfw_cell name; /* in which diagnose found it slower; may be missing */
} pfw_rank_verdict;

/* It lasts until the current report returns. */
typedef struct {
    const pfw_table *ranks;
    pfw_rank_verdict *verdicts; /* by row of that */
    size_t compared;
    size_t count;
    size_t worst;       /* the row of the straggler with the largest excess */
    bool is_one_host;   /* they are all of one slow host */
    const char *remark; /* a sentence on ranks that are faster than most, or NULL */
} pfw_stragglers;

/* With only_if_uneven, no rank is compared where the budgets of all are about alike. That spares
 * the diagnosis, for a report that says nothing of a job without stragglers. */
PFW_MUST_USE pfw_status pfw_stragglers_find(pfw_reporter *reporter, bool only_if_uneven,
                                            pfw_stragglers *found, pfw_error *error);

/* "rank 1 spends 32.7 s on compute, where the median of the others is 24.6 s" */
const char *pfw_straggler_describe(pfw_reporter *reporter, const pfw_stragglers *found, size_t row);

#endif
