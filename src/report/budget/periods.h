/* Adds up the pieces of a walk over the ranks of each job, into a table by epoch or by step. Its
 * memory grows with the steps, and not with the ranks. */
#ifndef PFW_REPORT_BUDGET_PERIODS_H
#define PFW_REPORT_BUDGET_PERIODS_H

#include "report/budget/walk.h"

/* Zeroed but for the first three. */
typedef struct {
    pfw_table *table; /* has the columns of PFW_PERIOD_*, and gets the rows */
    bool by_step;
    int64_t origin_ns;

    pfw_dictionary rows;
    PFW_ARRAY(struct pfw_lateness) lateness; /* by row */
    size_t recent[2];                        /* the last row with a step, and without one */
} pfw_period_sums;

/* False if memory is short. */
PFW_MUST_USE bool pfw_period_sums_add(pfw_period_sums *sums, const pfw_budget_piece *piece,
                                      pfw_cell job, bool communicates);

/* Turns the sums into means, and frees all but the table. communicates is by job. */
void pfw_period_sums_finish(pfw_period_sums *sums, const bool *communicates);

#endif
