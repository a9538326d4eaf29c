/* Counts how often each value of each series' columns occurs in an extent, for as long as the
 * values are few, and totals dur and size for each. A range, a percentile or a grouping of one
 * column then needs no rows. Durations that are too many are counted by sketch bin. Empty when
 * zeroed. A failed allocation is remembered. */
#ifndef PFW_INDEX_BUILD_VALUE_COUNTS_H
#define PFW_INDEX_BUILD_VALUE_COUNTS_H

#include "base/dictionary.h"
#include "index/format/summary.h"

/* Texts and integers from 0 to below this are counted in an array. */
enum {
    PFW_MOST_DENSE = 1 << 16
};

typedef struct {
    pfw_cell cell;
    uint64_t rows;
    int64_t totals[PFW_TOTALLED_COUNT]; /* sums wrap; 0 for a field that the series lacks */
} pfw_value_count;

static inline pfw_value_count pfw_no_count(pfw_cell cell)
{
    return (pfw_value_count){cell, .totals[PFW_TOTALLED_DUR_MOST] = INT64_MIN};
}

static inline void pfw_value_count_add(pfw_value_count *into, const pfw_value_count *more)
{
    into->rows += more->rows;
#pragma GCC unroll 3
    for (pfw_totalled total = 0; total < PFW_TOTALLED_COUNT; total++)
        into->totals[total] =
            total == PFW_TOTALLED_DUR_MOST
                ? PFW_MAX(into->totals[total], more->totals[total])
                : (int64_t)((uint64_t)into->totals[total] + (uint64_t)more->totals[total]);
}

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
                          const pfw_value_count *counts, size_t count);

/* Appends a column's counts to the extent and refers the column to them, if they are worth it. */
void pfw_value_counts_put(pfw_value_counts *all, const pfw_integer_kernels *kernels,
                          pfw_buffer *extent, const pfw_entry *entry, pfw_column_summary *column);

#endif
