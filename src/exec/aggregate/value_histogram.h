/* A row of 16-bit counters for each group. Bin i counts the value base + i * unit exactly. Most
 * durations are small multiples of the tracer's unit, and texts are numbered densely, so this
 * counts most values with no hashing. The width follows a sample of the values. */
#ifndef PFW_EXEC_AGGREGATE_VALUE_HISTOGRAM_H
#define PFW_EXEC_AGGREGATE_VALUE_HISTOGRAM_H

#include "base/grid.h"
#include "pfw/table.h"

enum {
    PFW_VALUE_HISTOGRAM_MOST_BITS = 23
};

typedef struct {
    uint16_t *counts;
    size_t rows;
    size_t width; /* a power of two, or 0 */
    pfw_grid bins;
    /* About how many values had a bin number of each bit length. */
    uint64_t seen[PFW_VALUE_HISTOGRAM_MOST_BITS + 1];
    uint64_t seen_in_all;
    uint64_t next_review;
} pfw_value_histogram;

/* Fits the base and the unit to the first values. The unit divides largest_unit, unless that is 0.
 */
void pfw_value_histogram_start(pfw_value_histogram *histogram, const pfw_cell *cells, size_t count,
                               int64_t largest_unit);

/* Notes values that are about to be counted. Returns whether the histogram should now have the
 * rows and the width that it sets. */
bool pfw_value_histogram_review(pfw_value_histogram *histogram, const pfw_cell *cells, size_t count,
                                bool has_weights, size_t group_count, size_t *rows, size_t *width);

bool pfw_value_histogram_mostly_misses(const pfw_value_histogram *histogram);

/* Counts beyond the new width are lost. False if memory is short. */
PFW_MUST_USE bool pfw_value_histogram_resize(pfw_value_histogram *histogram, size_t rows,
                                             size_t width);

/* Moves the counts of one row to another histogram's. False, with nothing changed, unless that has
 * the same bins and room for them. */
bool pfw_value_histogram_move(pfw_value_histogram *into, size_t row, pfw_value_histogram *from,
                              size_t from_row);

#endif
