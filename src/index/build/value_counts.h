/* Counts how often each value of each series' columns occurs in an extent, for as long as the
 * values are few. A range, a percentile or a grouping of one column then needs no rows. Durations
 * that are too many are counted by sketch bin. Empty when zeroed. A failed allocation is
 * remembered. */
#ifndef PFW_INDEX_BUILD_VALUE_COUNTS_H
#define PFW_INDEX_BUILD_VALUE_COUNTS_H

#include "base/dictionary.h"
#include "index/format/summary.h"
#include "sketch/counts.h"

/* Texts and integers from 0 to below this are counted in an array. */
enum {
    PFW_MOST_DENSE = 1 << 16
};

typedef struct {
    pfw_dictionary ids;
    PFW_ARRAY(struct pfw_counted_column) columns;
    size_t bytes;
    bool failed;
} pfw_value_counts;

/* Frees it, and leaves it empty. */
void pfw_value_counts_free(pfw_value_counts *all);

/* Adds one chunk's counts of cells. With none, the column can no longer be counted. */
void pfw_value_counts_add(pfw_value_counts *all, uint32_t series, uint32_t column,
                          const pfw_count *counts, size_t count);

/* Appends a column's counts to the extent and refers the column to them, if they are worth it. */
void pfw_value_counts_put(pfw_value_counts *all, const pfw_integer_kernels *kernels,
                          pfw_buffer *extent, const pfw_entry *entry, pfw_column_summary *column);

#endif
