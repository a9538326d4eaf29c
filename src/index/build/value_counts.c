#include "index/build/value_counts.h"

#include "base/hash.h"
#include "base/sort.h"
#include "index/format/column.h"
#include "sketch/ddsketch.h"
#include "trace/kernels.h"

enum {
    MOST_VALUES = 10 << 10, /* in a hash table */
    MOST_BYTES = 16 << 20,  /* of all the tables */
    ROWS_A_VALUE = 4,       /* with fewer, reading the rows is about as quick */
    LEAST_ROWS = 64,
    MANY_VALUES = 512, /* a hash table of more would miss the cache */
    PREFETCHED = 16,
    FIRST_SLOT_BITS = 4,
};

/* Small, since each chunk's text pushes the array of them out of the cache. */
typedef struct {
    uint64_t dur_sum;
    uint32_t dur_most;
    uint32_t rows;
} dense_count;

typedef struct pfw_counted_column {
    PFW_ARRAY(pfw_value_count) values;
    uint32_t *slots; /* a hash table of 1 more than a place in values */
    unsigned slot_bits;
    PFW_ARRAY(dense_count) dense;  /* more counts, by cell less the base */
    PFW_ARRAY(uint64_t) size_sums; /* of those */
    pfw_cell base;
    uint64_t rows; /* that have a value */
    bool is_binned;
    bool is_given_up;
} counted_column;

static void give_up(counted_column *counted)
{
    free(counted->values.items);
    free(counted->slots);
    free(counted->dense.items);
    free(counted->size_sums.items);
    *counted = (counted_column){.is_given_up = true};
}

void pfw_value_counts_free(pfw_value_counts *all)
{
    for (size_t at = 0; at < all->columns.count; at++)
        give_up(&all->columns.items[at]);
    free(all->columns.items);
    pfw_dictionary_free(&all->ids);
    *all = (pfw_value_counts){0};
}

static inline uint32_t *find_slot(const counted_column *counted, pfw_cell cell)
{
    size_t at = pfw_scatter((uint64_t)cell) >> (64 - counted->slot_bits);

    while (counted->slots[at] && counted->values.items[counted->slots[at] - 1].cell != cell)
        at = (at + 1) & (((size_t)1 << counted->slot_bits) - 1);
    return &counted->slots[at];
}

/* Here and below, false means that memory is short. A sparse table makes the first probe nearly
 * always the last, and so well predicted. */
static bool make_room(counted_column *counted, size_t more)
{
    size_t wanted = counted->values.count + more;
    unsigned bits = PFW_MAX(counted->slot_bits, (unsigned)FIRST_SLOT_BITS);

    while (2 * wanted > (size_t)1 << bits)
        bits++;
    if (bits != counted->slot_bits) {
        uint32_t *slots = pfw_array_slots((size_t)1 << bits, sizeof *slots);

        if (!slots)
            return false;
        free(counted->slots);
        counted->slots = slots;
        counted->slot_bits = bits;
        for (uint32_t at = 0; at < counted->values.count; at++)
            *find_slot(counted, counted->values.items[at].cell) = at + 1;
    }
    return PFW_RESERVE(counted->values, wanted);
}

/* There must be room. */
static inline void add_hashed(counted_column *counted, const pfw_value_count *count)
{
    pfw_cell cell = counted->is_binned ? pfw_sketch_bin_of(count->cell) : count->cell;
    uint32_t *slot = find_slot(counted, cell);

    if (!*slot) {
        counted->values.items[counted->values.count++] = pfw_no_count(cell);
        *slot = (uint32_t)counted->values.count;
    }
    pfw_value_count_add(&counted->values.items[*slot - 1], count);
}

static bool add_one(counted_column *counted, const pfw_value_count *count)
{
    if (!make_room(counted, 1))
        return false;
    add_hashed(counted, count);
    return true;
}

static inline bool add_dense(counted_column *counted, size_t place, const pfw_value_count *count)
{
    uint64_t size_sum = (uint64_t)count->totals[PFW_TOTALLED_SIZE_SUM];

    if (place >= counted->dense.count && !PFW_EXTEND(counted->dense, place + 1))
        return false;

    dense_count *into = &counted->dense.items[place];
    into->rows += (uint32_t)count->rows;
    into->dur_sum += (uint64_t)count->totals[PFW_TOTALLED_DUR_SUM];
    into->dur_most = PFW_MAX(into->dur_most, (uint32_t)count->totals[PFW_TOTALLED_DUR_MOST]);
    if (!size_sum)
        return true;
    if (place >= counted->size_sums.count && !PFW_EXTEND(counted->size_sums, place + 1))
        return false;
    counted->size_sums.items[place] += size_sum;
    return true;
}

/* GCC drops the call of a function that only prefetches. */
__attribute__((always_inline)) static inline void prefetch_dense(const counted_column *counted,
                                                                 pfw_cell cell)
{
    uint64_t place = (uint64_t)cell - (uint64_t)counted->base;

    if (place < counted->dense.count)
        __builtin_prefetch(&counted->dense.items[place]);
    if (place < counted->size_sums.count)
        __builtin_prefetch(&counted->size_sums.items[place]);
}

static bool add_counts(counted_column *counted, const pfw_value_count *counts, size_t count,
                       bool may_be_dense)
{
    for (size_t at = 0; at < count; at++)
        counted->rows += counts[at].rows;
    if (!counted->dense.count && count)
        counted->base = pfw_cell_is_text(counts->cell) ? PFW_FIRST_TEXT : 0;
    may_be_dense &= counted->values.count >= MANY_VALUES && counted->rows <= UINT32_MAX;
    if (!make_room(counted, count))
        return false;

    for (const pfw_value_count *next = counts; next < counts + count; next++) {
        uint64_t place = (uint64_t)next->cell - (uint64_t)counted->base;

        if (counts + count - next > PREFETCHED)
            prefetch_dense(counted, next[PREFETCHED].cell);
        if (!may_be_dense || place >= PFW_MOST_DENSE ||
            (uint64_t)next->totals[PFW_TOTALLED_DUR_MOST] > UINT32_MAX)
            add_hashed(counted, next);
        else if (!add_dense(counted, place, next))
            return false;
    }
    return true;
}

/* Moves the dense counts to the values. Those that it adds there cannot be looked up. */
static bool list_dense(counted_column *counted)
{
    if (!PFW_EXTEND(counted->size_sums, counted->dense.count) ||
        !PFW_RESERVE(counted->values, counted->values.count + counted->dense.count))
        return false;
    for (size_t at = 0; at < counted->dense.count; at++) {
        dense_count next = counted->dense.items[at];
        pfw_value_count count = {counted->base + (int64_t)at,
                                 next.rows,
                                 {[PFW_TOTALLED_DUR_SUM] = (int64_t)next.dur_sum,
                                  [PFW_TOTALLED_DUR_MOST] = next.dur_most,
                                  [PFW_TOTALLED_SIZE_SUM] = (int64_t)counted->size_sums.items[at]}};
        uint32_t slot = count.rows ? *find_slot(counted, count.cell) : 0;

        if (slot)
            pfw_value_count_add(&counted->values.items[slot - 1], &count);
        else if (count.rows)
            counted->values.items[counted->values.count++] = count;
    }
    return true;
}

static bool turn_to_bins(counted_column *counted)
{
    counted_column exact = *counted;
    bool has_room = true;

    *counted = (counted_column){.rows = exact.rows, .is_binned = true};
    for (size_t at = 0; has_room && at < exact.values.count; at++)
        has_room = add_one(counted, &exact.values.items[at]);
    give_up(&exact);
    return has_room;
}

static size_t bytes_of(const counted_column *counted)
{
    return counted->values.count * sizeof(pfw_value_count) +
           (sizeof(uint32_t) << counted->slot_bits) + counted->dense.count * sizeof(dense_count) +
           counted->size_sums.count * sizeof(uint64_t);
}

void pfw_value_counts_add(pfw_value_counts *all, uint32_t series, uint32_t column,
                          const pfw_value_count *counts, size_t count)
{
    const uint32_t key[] = {series, column};
    uint32_t id = all->bytes < MOST_BYTES ? pfw_dictionary_add(&all->ids, PFW_BYTES_OF_VALUE(key))
                                          : pfw_dictionary_find(&all->ids, PFW_BYTES_OF_VALUE(key));

    /* Past the limit, bytes stays there: a column that is not begun must not be begun later. */
    all->failed |=
        id == PFW_NO_ID ? all->bytes < MOST_BYTES : !PFW_EXTEND(all->columns, (size_t)id + 1);
    if (id == PFW_NO_ID || all->failed || all->columns.items[id].is_given_up)
        return;

    counted_column *counted = &all->columns.items[id];
    size_t bytes_before = bytes_of(counted);

    all->failed |= !add_counts(counted, counts, count, column != PFW_COLUMN_DUR);
    all->bytes += bytes_of(counted) - bytes_before;

    bool has_too_many = counted->values.count > MOST_VALUES ||
                        (all->bytes >= MOST_BYTES && bytes_of(counted) > bytes_before);
    if (has_too_many && count && column == PFW_COLUMN_DUR && !counted->is_binned)
        all->failed |= !turn_to_bins(counted);
    else if (!count || (has_too_many && !counted->is_binned))
        give_up(counted);
}

/* Sums were taken modulo 2^64, which lost nothing if no sum of these values can be that large. */
static bool sums_fit(pfw_bounds values, uint64_t rows)
{
    return (pfw_wide)PFW_MAX(values.most, -values.least) * rows < PFW_INTEGER_LIMIT;
}

/* Only where every row has a number, or every row a text, were all rows totalled. */
static bool has_totals(const pfw_entry *entry, const pfw_column_summary *column)
{
    return column->id != PFW_COLUMN_DUR && !pfw_column_is_mixed(column->flags) &&
           sums_fit(entry->dur, entry->rows) && sums_fit(entry->size, entry->rows);
}

/* sorted has a pfw_value_count for each cell, and room has twice as many items. */
static void put_sorted(const pfw_integer_kernels *kernels, pfw_buffer *extent,
                       const pfw_pair *sorted, size_t count, int64_t *room, bool with_totals,
                       pfw_column_summary *column)
{
    size_t start = extent->length;

    for (size_t at = 0; at < count; at++) {
        room[at] = sorted[at].key;
        room[count + at] = (int64_t)((const pfw_value_count *)sorted[at].item)->rows;
    }
    pfw_column_put_counts(kernels, extent, room, room + count, count);
    column->values = (pfw_column_piece){.piece = pfw_piece_since(extent, start)};
    column->flags |= PFW_COLUMN_IS_STORED;
    if (!with_totals)
        return;

    start = extent->length;
    for (pfw_totalled total = 0; total < PFW_TOTALLED_COUNT; total++) {
        for (size_t at = 0; at < count; at++)
            room[at] = ((const pfw_value_count *)sorted[at].item)->totals[total];
        pfw_column_put_total(kernels, extent, room, count);
    }
    column->map = (pfw_column_piece){.piece = pfw_piece_since(extent, start)};
    column->flags |= PFW_COLUMN_HAS_TOTALS;
}

static bool put_counted(const pfw_integer_kernels *kernels, pfw_buffer *extent,
                        const counted_column *counted, bool with_totals, pfw_column_summary *column)
{
    size_t count = counted->values.count;
    pfw_pair *pairs = calloc(count + 1, sizeof *pairs);
    int64_t *room = calloc(2 * count + 1, sizeof *room);

    for (size_t at = 0; pairs && at < count; at++)
        pairs[at] =
            (pfw_pair){.key = counted->values.items[at].cell, .item = &counted->values.items[at]};

    bool is_sorted = pairs && room && pfw_sort_pairs(pairs, count);
    if (is_sorted)
        put_sorted(kernels, extent, pairs, count, room, with_totals, column);
    column->flags |= counted->is_binned ? PFW_COLUMN_IS_BINNED : 0;
    free(pairs);
    free(room);
    return is_sorted;
}

void pfw_value_counts_put(pfw_value_counts *all, const pfw_integer_kernels *kernels,
                          pfw_buffer *extent, const pfw_entry *entry, pfw_column_summary *column)
{
    const uint32_t key[] = {entry->series, column->id};
    uint32_t id = pfw_dictionary_find(&all->ids, PFW_BYTES_OF_VALUE(key));
    pfw_cell constant;

    if (id >= all->columns.count || all->columns.items[id].is_given_up ||
        entry->rows < LEAST_ROWS || pfw_column_is_constant(column, &constant))
        return;

    counted_column *counted = &all->columns.items[id];
    pfw_value_count missing = {PFW_MISSING, .rows = entry->rows - counted->rows};

    extent->failed |= (missing.rows && !add_one(counted, &missing)) || !list_dense(counted);

    bool are_few = counted->values.count * ROWS_A_VALUE <= entry->rows;
    if (!are_few && column->id != PFW_COLUMN_DUR)
        return;
    extent->failed |= (!are_few && !counted->is_binned && !turn_to_bins(counted)) ||
                      !put_counted(kernels, extent, counted, has_totals(entry, column), column);
    give_up(counted);
}
