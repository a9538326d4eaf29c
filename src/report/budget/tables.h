/* Where the time of each rank's main thread went: the tables that the reports and the page
 * share. Each is computed when first asked for, and lasts until the reporter closes.
 *
 * A moment belongs to the first of checkpoint, communication, waiting, compute and I/O that a
 * selected event of that thread covers, and else to other. The compute and then the communication
 * of its GPU come right after checkpoint. Only moments inside the selection's
 * windows count. So the six parts add up to the span. No time is missing; one not recorded is 0. */
#ifndef PFW_REPORT_BUDGET_TABLES_H
#define PFW_REPORT_BUDGET_TABLES_H

#include "report/budget/walk.h"

PFW_MUST_USE pfw_status pfw_budget_ranks(pfw_reporter *reporter, const pfw_table **ranks,
                                         pfw_error *error);

PFW_MUST_USE pfw_status pfw_budget_periods(pfw_reporter *reporter, const pfw_table **epochs,
                                           const pfw_table **steps, pfw_error *error);

/* Buckets start at multiples of their width from the origin. This one table is not kept: it lasts
 * until the current report returns. It is empty if phases are in aggregated rows. */
PFW_MUST_USE pfw_status pfw_budget_buckets(pfw_reporter *reporter, int64_t bucket_ns,
                                           const pfw_table **pieces, pfw_error *error);

/* The time in which a row was neither in communication nor in other. */
static inline int64_t pfw_budget_busy(const pfw_table *table, size_t row)
{
    return pfw_cell_at(table, PFW_BUDGET_SPAN, row) - pfw_cell_at(table, PFW_BUDGET_OTHER, row) -
           pfw_cell_at(table, PFW_BUDGET_COMMUNICATION, row);
}

/* The threads of the table by rank, which must have been asked for. */
const pfw_main_threads *pfw_budget_threads(const pfw_reporter *reporter);

/* "rank 3" or "process node01:4242", with " of FOLDER" where there are several jobs. */
const char *pfw_budget_label(pfw_reporter *reporter, size_t row);

#endif
