/* The time of aggregated rows in a budget. Their calls could lie anywhere, so it is an estimate. */
#ifndef PFW_REPORT_BUDGET_AGGREGATED_H
#define PFW_REPORT_BUDGET_AGGREGATED_H

#include "report/budget/walk.h"

/* Moves it out of each rank's column other, as far as that goes, and marks the columns as
 * approximate. Sets the number of those calls. */
PFW_MUST_USE pfw_status pfw_budget_add_aggregated(pfw_reporter *reporter,
                                                  const pfw_main_threads *threads, pfw_table *ranks,
                                                  uint64_t *calls, pfw_error *error);

#endif
