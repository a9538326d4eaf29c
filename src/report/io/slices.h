/* A question about intervals, asked of one slice of time after another. The aggregate busy holds
 * every interval that it unites, so this keeps its memory flat, and the slices' answers add up. */
#ifndef PFW_REPORT_IO_SLICES_H
#define PFW_REPORT_IO_SLICES_H

#include "report/reporter.h"

/* The answers of the first stage for each slice, on the selected events that pass, are the input of
 * the second. */
PFW_MUST_USE pfw_status pfw_ask_by_slice(pfw_reporter *reporter, const pfw_expression *test,
                                         const pfw_stage stages[2], pfw_table **answer,
                                         pfw_error *error);

#endif
