/* Counts in 65 bins: the negative values, zero, and each power of two. */
#ifndef PFW_REPORT_BINS_H
#define PFW_REPORT_BINS_H

#include "expr/field.h"
#include "report/reporter.h"

enum {
    PFW_BIN_COUNT = 65
};

/* The columns of a histogram. */
enum {
    PFW_BIN_FROM,
    PFW_BIN_TO,
    PFW_BIN_FIRST_COUNT
};

/* Empty when zeroed. */
typedef struct {
    uint64_t counts[PFW_BIN_COUNT];
    int64_t least_negative;
    uint64_t estimated; /* calls of aggregated rows, counted at their row's mean */
} pfw_bins;

void pfw_bins_add(pfw_bins *bins, int64_t value, uint64_t count);

/* Bins a field of the selected events, from the index's sketches and bounds where they suffice. */
PFW_MUST_USE pfw_status pfw_bins_scan(pfw_reporter *reporter, const pfw_selection *selection,
                                      pfw_field field, pfw_bins *bins, pfw_error *error);

/* Appends to a table of from, to and one count for each of bins, from the first bin that any of
 * them uses to the last. */
void pfw_bins_write(pfw_reporter *reporter, pfw_table *table, const pfw_bins *bins);

/* Adds the section "histogram", of from, to and count. */
pfw_table *pfw_bins_section(pfw_reporter *reporter, const char *title, pfw_type type,
                            const pfw_bins *bins);

#endif
