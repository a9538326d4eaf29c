/* Histograms as tables. */
#ifndef PFW_REPORT_BINS_H
#define PFW_REPORT_BINS_H

#include "exec/histogram.h"
#include "report/reporter.h"

/* The columns of a histogram. */
enum {
    PFW_BIN_FROM,
    PFW_BIN_TO,
    PFW_BIN_FIRST_COUNT
};

/* Counts a field of the selected events that pass. */
PFW_MUST_USE pfw_status pfw_bins_count(pfw_reporter *reporter, const pfw_expression *test,
                                       const char *field, pfw_histogram *bins, pfw_error *error);

/* Appends to a table of from, to and one count for each of bins, from the first bin that any of
 * them uses to the last. */
void pfw_bins_write(pfw_reporter *reporter, pfw_table *table, const pfw_histogram *bins);

/* Adds the section "histogram", of from, to and count. */
pfw_table *pfw_bins_section(pfw_reporter *reporter, const char *title, pfw_type type,
                            const pfw_histogram *bins);

#endif
