#include "exec/aggregate/value_histogram.h"

#include "base/bulk.h"
#include "base/bytes.h"

enum {
    VALUES_FOR_UNIT = 64,
    SAMPLE_STEP = 32,
    WEIGHTED_WORTH = 12, /* the counters that fit where a log keeps a value and its weight */
    /* A narrow row saves its group a block, which is worth many counters. A wide one is read in
     * each pass, so its counters must be about as few as the values. */
    NARROW_BITS = 8,
    NARROW_COUNTERS_A_VALUE = 32,
};

void pfw_value_histogram_start(pfw_value_histogram *histogram, const pfw_cell *cells, size_t count,
                               int64_t largest_unit)
{
    uint64_t unit = (uint64_t)largest_unit;
    pfw_cell base = 0;

    for (size_t at = 0; at < PFW_MIN(count, VALUES_FOR_UNIT); at++) {
        if (pfw_cell_is_text(cells[at]))
            base = PFW_FIRST_TEXT;
        else if (cells[at] > 0)
            unit = pfw_common_divisor(unit, (uint64_t)cells[at]);
    }

    /* A larger unit could give a missing cell a bin. */
    unit = base || !unit || unit > UINT32_MAX ? 1 : unit;
    *histogram = (pfw_value_histogram){.bins = pfw_grid_of(base, unit)};
}

/* The greatest width whose upper half has enough values. */
static size_t worthwhile_width(const pfw_value_histogram *histogram, size_t rows)
{
    for (int bits = PFW_VALUE_HISTOGRAM_MOST_BITS; bits >= 0; bits--) {
        if (rows << bits <=
            (bits <= NARROW_BITS ? NARROW_COUNTERS_A_VALUE : 1) * histogram->seen[bits])
            return (size_t)1 << bits;
    }
    return 0;
}

bool pfw_value_histogram_review(pfw_value_histogram *histogram, const pfw_cell *cells, size_t count,
                                bool has_weights, size_t group_count, size_t *rows, size_t *width)
{
    uint64_t worth = has_weights ? WEIGHTED_WORTH : 1;

    for (size_t at = -histogram->seen_in_all % SAMPLE_STEP; at < count; at += SAMPLE_STEP) {
        uint64_t bin = pfw_grid_place(histogram->bins, cells[at]);

        if (bin >> PFW_VALUE_HISTOGRAM_MOST_BITS == 0)
            histogram->seen[63 - __builtin_clzll(2 * bin + 1)] += SAMPLE_STEP * worth;
    }
    histogram->seen_in_all += count * worth;

    bool has_rows = group_count <= histogram->rows;
    if (has_rows && histogram->seen_in_all < histogram->next_review)
        return false;

    histogram->next_review = histogram->seen_in_all + histogram->seen_in_all / 4;
    *rows = has_rows ? histogram->rows : group_count + group_count / 4;
    *width = worthwhile_width(histogram, *rows);
    /* Narrowing moves counts to the log, so it waits until most of the width is wasted. */
    if (*width < histogram->width && (has_rows || 8 * *width >= histogram->width))
        *width = histogram->width;
    return !has_rows || *width != histogram->width;
}

bool pfw_value_histogram_mostly_misses(const pfw_value_histogram *histogram)
{
    uint64_t hits = 0;

    for (int bits = 0; (size_t)1 << bits <= histogram->width; bits++)
        hits += histogram->seen[bits];
    return 4 * hits < histogram->seen_in_all;
}

bool pfw_value_histogram_resize(pfw_value_histogram *histogram, size_t rows, size_t width)
{
    size_t old_width = histogram->width;
    uint16_t *counts =
        reallocarray(histogram->counts, rows * PFW_MAX(width, old_width) + 1, sizeof *counts);

    if (!counts)
        return false;

    /* In place, since fresh pages are dear. Rows move in the order that overwrites none. */
    for (size_t step = 0; width != old_width && step < histogram->rows; step++) {
        size_t row = width > old_width ? histogram->rows - 1 - step : step;
        size_t kept = PFW_MIN(width, old_width);

        memmove(counts + row * width, counts + row * old_width, kept * sizeof *counts);
        memset(counts + row * width + kept, 0, (width - kept) * sizeof *counts);
    }
    memset(counts + histogram->rows * width, 0, (rows - histogram->rows) * width * sizeof *counts);
    histogram->counts = counts;
    histogram->rows = rows;
    histogram->width = width;
    return true;
}

bool pfw_value_histogram_move(pfw_value_histogram *into, size_t row, pfw_value_histogram *from,
                              size_t from_row)
{
    size_t width = from->width;
    uint16_t any = 0;

    if (from_row >= from->rows || !width)
        return true;
    if (row >= into->rows || into->width < width || into->bins.unit != from->bins.unit ||
        pfw_grid_value(into->bins, 0) != pfw_grid_value(from->bins, 0))
        return false;

    uint16_t *restrict sums = into->counts + row * into->width;
    uint16_t *restrict counts = from->counts + from_row * width;
    for (size_t bin = 0; bin < width; bin++)
        any |= sums[bin] | counts[bin];
    if (any > UINT16_MAX / 2)
        return false;
    for (size_t bin = 0; bin < width; bin++) {
        sums[bin] += counts[bin];
        counts[bin] = 0;
    }
    return true;
}
