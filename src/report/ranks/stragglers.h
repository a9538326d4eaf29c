/* Which ranks hold the others up, and with what. It goes by the budget, and so by main threads:
 * what a worker does matters only if the rank waits for it. */
#ifndef PFW_REPORT_RANKS_STRAGGLERS_H
#define PFW_REPORT_RANKS_STRAGGLERS_H

#include "report/budget/tables.h"

enum {
    /* Of the other ranks' busy time: ranks that do equal work stay well inside this. */
    PFW_STRAGGLER_PERCENT = 15,
    /* Of the rank's span: a job that is hardly ever busy has no straggler worth the name. */
    PFW_NOTICEABLE_PERCENT = 2
};

/* Times are above the median of the other ranks of its job. */
typedef struct {
    bool is_compared;
    bool is_straggler;
    size_t cause;     /* of a straggler: the budget's column with the largest excess */
    double excess_ns; /* in that column; of any other rank, in its busy time */
} pfw_lag;

/* It lasts until the current report returns. */
typedef struct {
    const pfw_table *ranks;
    const pfw_lag *lags; /* by row of that */
    size_t compared;
    size_t count;
    size_t worst;     /* the row of the straggler with the largest excess */
    bool is_one_host; /* they are all the ranks of one host, several, and have one cause */
} pfw_stragglers;

PFW_MUST_USE pfw_status pfw_stragglers_find(pfw_reporter *reporter, pfw_stragglers *found,
                                            pfw_error *error);

/* "rank 1 spends 32.7 s on compute, where the median of the others is 24.6 s" */
const char *pfw_straggler_describe(pfw_reporter *reporter, const pfw_stragglers *found, size_t row);

/* A part of the budget in a sentence: "waiting for data". */
const char *pfw_budget_part_name(size_t column);

#endif
