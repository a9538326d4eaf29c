#include "index/build/value_counts.h"

#include "base/sort.h"
#include "index/format/column.h"
#include "sketch/ddsketch.h"

enum {
    MOST_VALUES = 32 << 10,
    MOST_BYTES = 12 << 20, /* of all the tables */
    ROWS_A_VALUE = 4,      /* with fewer, reading the rows is about as quick */
    LEAST_ROWS = 64,
};

struct pfw_counted_column {
    pfw_counts counts;
    uint64_t rows; /* that have a value */
    bool is_binned;
    bool is_given_up;
};

void pfw_value_counts_free(pfw_value_counts *all)
{
    for (size_t at = 0; at < all->columns.count; at++)
        pfw_counts_free(&all->columns.items[at].counts);
    free(all->columns.items);
    pfw_dictionary_free(&all->ids);
    *all = (pfw_value_counts){0};
}

static void add_bins(pfw_counts *bins, const pfw_count *counts, size_t count)
{
    for (size_t at = 0; at < count; at++)
        pfw_counts_add(bins, (uint64_t)(int64_t)pfw_sketch_bin_of((int64_t)counts[at].key),
                       counts[at].count);
}

static void turn_to_bins(struct pfw_counted_column *counted)
{
    pfw_counts bins = {.failed = counted->counts.failed};

    pfw_counts_gather(&counted->counts);
    add_bins(&bins, counted->counts.slots, counted->counts.used);
    pfw_counts_free(&counted->counts);
    counted->counts = bins;
    counted->is_binned = true;
}

static void add_counts(struct pfw_counted_column *counted, const pfw_count *counts, size_t count)
{
    if (counted->is_binned)
        add_bins(&counted->counts, counts, count);
    for (size_t at = 0; at < count; at++) {
        if (!counted->is_binned)
            pfw_counts_add(&counted->counts, counts[at].key, counts[at].count);
        counted->rows += counts[at].count;
    }
}

void pfw_value_counts_add(pfw_value_counts *all, uint32_t series, uint32_t column,
                          const pfw_count *counts, size_t count)
{
    const uint32_t key[] = {series, column};
    uint32_t id = all->bytes < MOST_BYTES ? pfw_dictionary_add(&all->ids, PFW_BYTES_OF_VALUE(key))
                                          : pfw_dictionary_find(&all->ids, PFW_BYTES_OF_VALUE(key));

    /* Past the limit, bytes stays there: a column that is not begun must not be begun later. */
    all->failed |=
        id == PFW_NO_ID ? all->bytes < MOST_BYTES : !PFW_EXTEND(all->columns, (size_t)id + 1);
    if (id == PFW_NO_ID || all->failed || all->columns.items[id].is_given_up)
        return;

    struct pfw_counted_column *counted = &all->columns.items[id];
    size_t slots_before = counted->counts.slot_count;

    add_counts(counted, counts, count);
    all->bytes += (counted->counts.slot_count - slots_before) * sizeof(pfw_count);
    all->failed |= counted->counts.failed;

    bool has_too_many = counted->counts.used > MOST_VALUES ||
                        (all->bytes >= MOST_BYTES && counted->counts.slot_count > slots_before);
    if (has_too_many && count && column == PFW_COLUMN_DUR && !counted->is_binned) {
        turn_to_bins(counted);
    } else if (!count || (has_too_many && !counted->is_binned)) {
        pfw_counts_free(&counted->counts);
        counted->is_given_up = true;
    }
}

static bool put_sorted(const pfw_integer_kernels *kernels, pfw_buffer *extent, pfw_counts *counts)
{
    size_t count = counts->used;
    pfw_pair *pairs = calloc(count + 1, sizeof *pairs);
    int64_t *values = calloc(2 * count + 1, sizeof *values);

    pfw_counts_gather(counts);
    for (size_t at = 0; pairs && at < count; at++)
        pairs[at] =
            (pfw_pair){.key = (int64_t)counts->slots[at].key, .weight = counts->slots[at].count};

    bool is_sorted = pairs && values && !counts->failed && pfw_sort_pairs(pairs, count);
    for (size_t at = 0; is_sorted && at < count; at++) {
        values[at] = pairs[at].key;
        values[count + at] = (int64_t)pairs[at].weight;
    }
    if (is_sorted)
        pfw_column_put_counts(kernels, extent, values, values + count, count);
    free(pairs);
    free(values);
    return is_sorted;
}

void pfw_value_counts_put(pfw_value_counts *all, const pfw_integer_kernels *kernels,
                          pfw_buffer *extent, const pfw_entry *entry, pfw_column_summary *column)
{
    const uint32_t key[] = {entry->series, column->id};
    uint32_t id = pfw_dictionary_find(&all->ids, PFW_BYTES_OF_VALUE(key));
    size_t start = extent->length;
    pfw_cell constant;

    if (id >= all->columns.count || all->columns.items[id].is_given_up ||
        entry->rows < LEAST_ROWS || pfw_column_is_constant(column, &constant))
        return;

    struct pfw_counted_column *counted = &all->columns.items[id];
    bool are_few = counted->counts.used * ROWS_A_VALUE <= entry->rows;

    if (!are_few && column->id != PFW_COLUMN_DUR)
        return;
    if (!are_few && !counted->is_binned)
        turn_to_bins(counted);
    if (counted->rows < entry->rows)
        pfw_counts_add(&counted->counts, (uint64_t)PFW_MISSING, entry->rows - counted->rows);

    extent->failed |= !put_sorted(kernels, extent, &counted->counts);
    column->flags |= PFW_COLUMN_IS_STORED | (counted->is_binned ? PFW_COLUMN_IS_BINNED : 0);
    column->values = (pfw_column_piece){.piece = pfw_piece_since(extent, start)};
}
