/* The budget in words. */
#ifndef PFW_REPORT_BUDGET_SHARES_H
#define PFW_REPORT_BUDGET_SHARES_H

#include "report/budget/tables.h"

/* Sums over some rows of a table of the budget. Empty when zeroed. */
typedef struct {
    double times_ns[PFW_BUDGET_TIMES];
    double count;
} pfw_shares;

/* A part of the budget in a sentence: "waiting for data". */
const char *pfw_budget_part_name(size_t column);

/* The row stands for this many. */
void pfw_shares_add(pfw_shares *shares, const pfw_table *table, size_t row, double count);

pfw_shares pfw_shares_of_ranks(const pfw_table *ranks, pfw_cell job);

/* Of the rows of a table of periods that have a number in a column, or of those that have none.
 * Each counts once for each of its ranks. */
pfw_shares pfw_shares_of_periods(const pfw_table *periods, pfw_cell job, size_t column,
                                 bool has_number);

/* "82% compute, 16% communication and 1% waiting for data", the largest first. */
const char *pfw_shares_describe(pfw_reporter *reporter, const pfw_shares *shares);

#endif
