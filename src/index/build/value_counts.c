#include "index/build/value_counts.h"

#include "base/sort.h"
#include "index/format/column.h"
#include "sketch/ddsketch.h"

enum {
    MOST_VALUES = 10 << 10,
    MOST_BYTES = 12 << 20, /* of all the tables */
    ROWS_A_VALUE = 4,      /* with fewer, reading the rows is about as quick */
    LEAST_ROWS = 64,
    MANY_VALUES = 64, /* in one chunk; a hash table of them would miss the cache */
};

struct pfw_counted_column {
    pfw_counts counts;
    PFW_ARRAY(uint32_t) dense; /* more counts, by cell less the base */
    pfw_cell base;
    uint64_t rows; /* that have a value */
    bool is_binned;
    bool is_given_up;
};

void pfw_value_counts_free(pfw_value_counts *all)
{
    for (size_t at = 0; at < all->columns.count; at++) {
        pfw_counts_free(&all->columns.items[at].counts);
        free(all->columns.items[at].dense.items);
    }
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

static void add_counts(struct pfw_counted_column *counted, const pfw_count *counts, size_t count,
                       bool may_be_dense)
{
    uint64_t rows = 0;

    for (size_t at = 0; at < count; at++)
        rows += counts[at].count;
    if (!counted->dense.count && count)
        counted->base = pfw_cell_is_text((pfw_cell)counts->key) ? PFW_FIRST_TEXT : 0;
    counted->rows += rows;
    may_be_dense &= count >= MANY_VALUES && counted->rows <= UINT32_MAX;

    if (counted->is_binned)
        add_bins(&counted->counts, counts, count);
    for (size_t at = 0; at < count && !counted->is_binned; at++) {
        uint64_t place = counts[at].key - (uint64_t)counted->base;

        if (may_be_dense && (place < counted->dense.count ||
                             (place < PFW_MOST_DENSE && PFW_EXTEND(counted->dense, place + 1))))
            counted->dense.items[place] += (uint32_t)counts[at].count;
        else
            pfw_counts_add(&counted->counts, counts[at].key, counts[at].count);
    }
}

static size_t bytes_of(const struct pfw_counted_column *counted)
{
    return counted->counts.slot_count * sizeof(pfw_count) +
           counted->dense.capacity * sizeof(uint32_t);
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
    size_t bytes_before = bytes_of(counted);

    add_counts(counted, counts, count, column != PFW_COLUMN_DUR);
    all->bytes += bytes_of(counted) - bytes_before;
    all->failed |= counted->counts.failed;

    bool has_too_many = counted->counts.used > MOST_VALUES ||
                        (all->bytes >= MOST_BYTES && bytes_of(counted) > bytes_before);
    if (has_too_many && count && column == PFW_COLUMN_DUR && !counted->is_binned) {
        turn_to_bins(counted);
    } else if (!count || (has_too_many && !counted->is_binned)) {
        pfw_counts_free(&counted->counts);
        counted->is_given_up = true;
    }
}

/* Lists the counts in any order, where a value may stand twice. Returns their number. */
static size_t list_counts(struct pfw_counted_column *counted, pfw_pair *pairs)
{
    size_t count = 0;

    for (size_t at = 0; at < counted->dense.count; at++) {
        pairs[count] =
            (pfw_pair){.key = counted->base + (int64_t)at, .weight = counted->dense.items[at]};
        count += counted->dense.items[at] != 0;
    }
    pfw_counts_gather(&counted->counts);
    for (size_t at = 0; at < counted->counts.used; at++)
        pairs[count++] = (pfw_pair){.key = (int64_t)counted->counts.slots[at].key,
                                    .weight = counted->counts.slots[at].count};
    return count;
}

/* Puts nothing if there are more than most values. False if memory is short. */
static bool put_sorted(const pfw_integer_kernels *kernels, pfw_buffer *extent,
                       struct pfw_counted_column *counted, size_t most)
{
    size_t room = counted->counts.used + counted->dense.count + 1;
    pfw_pair *pairs = malloc(room * sizeof *pairs);
    int64_t *values = calloc(2 * room, sizeof *values);
    size_t listed = pairs ? list_counts(counted, pairs) : 0;
    bool is_sorted = pairs && values && !counted->counts.failed && pfw_sort_pairs(pairs, listed);
    size_t count = 0;

    for (size_t at = 0; is_sorted && at < listed; at++) {
        count += !at || pairs[at].key != pairs[at - 1].key;
        values[count - 1] = pairs[at].key;
        values[room + count - 1] += (int64_t)pairs[at].weight;
    }
    if (is_sorted && count <= most)
        pfw_column_put_counts(kernels, extent, values, values + room, count);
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

    extent->failed |=
        !put_sorted(kernels, extent, counted,
                    column->id == PFW_COLUMN_DUR ? SIZE_MAX : entry->rows / ROWS_A_VALUE);
    if (extent->length == start)
        return;
    column->flags |= PFW_COLUMN_IS_STORED | (counted->is_binned ? PFW_COLUMN_IS_BINNED : 0);
    column->values = (pfw_column_piece){.piece = pfw_piece_since(extent, start)};
}
