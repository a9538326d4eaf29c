#include "exec/sort/best_rows.h"

#include "base/sort.h"
#include "exec/sort/value.h"

enum {
    BYTES_TO_FIND_A_VALUE = 32
};

/* The rows of a batch that have not lost to their thresholds yet. */
typedef struct {
    pfw_best_rows *held;
    pfw_batch *batch;
    size_t column_count;
    uint32_t *positions; /* ascending */
    uint32_t *ids;       /* of their values */
    bool *is_tied;
    size_t count;
    size_t tied_count;
} candidates;

static pfw_status load_column(const candidates *rows, size_t column, pfw_vector *vector,
                              pfw_error *error)
{
    const uint64_t *addresses;

    if (column < rows->column_count)
        return pfw_batch_vector(rows->batch, column, vector, error);
    PFW_TRY(pfw_batch_addresses(rows->batch, &addresses, error));
    *vector = pfw_vector_of((const pfw_cell *)addresses, NULL);
    return PFW_OK;
}

static pfw_status compare_slowly(const candidates *rows, pfw_order_key key,
                                 const pfw_vector *vector, const pfw_cell cells[2], int *order,
                                 pfw_error *error)
{
    pfw_arena *scratch = rows->batch->scratch;
    pfw_sort_value own;
    pfw_sort_value last;

    PFW_TRY(pfw_sort_value_of(vector, cells[0], scratch, &own, error));
    PFW_TRY(
        pfw_sort_value_of(&rows->held->rows->vectors[key.column], cells[1], scratch, &last, error));
    *order = pfw_sort_compare(rows->held->layout->columns[key.column].type, key.is_descending, &own,
                              &last);
    return PFW_OK;
}

/* Decides the rows that tie so far by one more key. */
static pfw_status break_ties(candidates *rows, pfw_order_key key, pfw_error *error)
{
    const pfw_vector *held = &rows->held->rows->vectors[key.column];
    const uint32_t *thresholds = rows->held->thresholds.items;
    pfw_vector vector;
    size_t kept = 0;

    PFW_TRY(load_column(rows, key.column, &vector, error));

    bool is_plain = vector.scale == held->scale &&
                    !pfw_type_is_real(rows->held->layout->columns[key.column].type);

    rows->tied_count = 0;
    for (size_t at = 0; at < rows->count; at++) {
        int order = -1;

        if (rows->is_tied[at]) {
            pfw_cell cells[2] = {pfw_vector_cell(&vector, rows->positions[at]),
                                 pfw_vector_cell(held, thresholds[rows->ids[at]] - 1)};

            order = PFW_COMPARE(cells[key.is_descending], cells[!key.is_descending]);
            if (!is_plain || !pfw_cell_is_integer(PFW_MIN(cells[0], cells[1])))
                PFW_TRY(compare_slowly(rows, key, &vector, cells, &order, error));
        }
        if (order > 0)
            continue;
        rows->positions[kept] = rows->positions[at];
        rows->ids[kept] = rows->ids[at];
        rows->is_tied[kept++] = !order;
        rows->tied_count += !order;
    }
    rows->count = kept;
    return PFW_OK;
}

/* Ascends with the order. A rank is as pfw_sort_rank gives it. */
static int64_t sort_key_of(pfw_cell rank, bool is_descending)
{
    if (rank == PFW_MISSING)
        return INT64_MAX;
    return is_descending ? ~rank : rank - 1;
}

/* Of rows that have one value, drops those that the limit's number of others beat on the first key.
 * So a batch costs little even if it beats the threshold whole, as when times ascend. */
static pfw_status drop_beaten(candidates *rows, pfw_error *error)
{
    pfw_order_key key = rows->held->layout->keys[0];
    pfw_vector vector;
    pfw_pair *pairs;
    size_t kept = 0;

    PFW_TRY(load_column(rows, key.column, &vector, error));
    if (!pfw_cells_are_ordered(rows->held->layout->columns[key.column].type, &vector))
        return PFW_OK;
    if (!PFW_BATCH_ROOM(rows->batch, pairs, rows->count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < rows->count; at++)
        pairs[at].key =
            sort_key_of(pfw_vector_cell(&vector, rows->positions[at]), key.is_descending);
    if (!pfw_sort_least(pairs, rows->count, rows->held->limit, 1))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < rows->count; at++) {
        rows->positions[kept] = rows->positions[at];
        kept += sort_key_of(pfw_vector_cell(&vector, rows->positions[at]), key.is_descending) <=
                pairs[rows->held->limit - 1].key;
    }
    rows->count = kept;
    return PFW_OK;
}

static pfw_status enter_rows(candidates *rows, pfw_row_values values, pfw_error *error)
{
    pfw_best_rows *held = rows->held;

    if (!PFW_BATCH_ROOM(rows->batch, rows->positions, rows->count) ||
        !PFW_BATCH_ROOM(rows->batch, rows->ids, rows->count) ||
        !PFW_BATCH_ROOM(rows->batch, rows->is_tied, rows->count) ||
        !pfw_key_table_add_many(&held->values, values.columns, values.count, rows->ids) ||
        !PFW_EXTEND(held->thresholds, held->values.count))
        return pfw_fail_memory(error);

    for (uint32_t row = 0; row < rows->count; row++) {
        rows->positions[row] = row;
        rows->ids[row] = rows->ids[values.count == 1 ? 0 : row];
        rows->is_tied[row] = held->thresholds.items[rows->ids[row]];
        rows->tied_count += rows->is_tied[row];
    }
    return PFW_OK;
}

static pfw_status append_candidates(const candidates *rows, pfw_error *error)
{
    pfw_best_rows *held = rows->held;
    pfw_batch *batch = rows->batch;
    pfw_sort_rows added = {.count = rows->count};
    pfw_vector *vectors;

    if (!PFW_BATCH_ROOM(batch, vectors, held->layout->column_count) ||
        !PFW_RESERVE(held->row_values, held->row_values.count + rows->count) ||
        (!held->rows && !(held->rows = pfw_sort_buffer_open(held->layout))))
        return pfw_fail_memory(error);
    memcpy(held->row_values.items + held->row_values.count, rows->ids,
           rows->count * sizeof *rows->ids);
    held->row_values.count += rows->count;

    pfw_batch_keep(batch, rows->positions, rows->count);
    for (size_t column = 0; column < held->layout->column_count; column++)
        PFW_TRY(load_column(rows, column, &vectors[column], error));
    if (held->layout->has_lines)
        PFW_TRY(pfw_batch_lines(batch, &added.lines, error));
    added.vectors = vectors;
    return pfw_sort_buffer_append(held->rows, added, error);
}

pfw_status pfw_best_rows_add(pfw_best_rows *self, pfw_batch *batch, size_t column_count,
                             pfw_row_values values, pfw_error *error)
{
    candidates rows = {self, batch, column_count, .count = batch->count};

    PFW_TRY(enter_rows(&rows, values, error));
    for (size_t at = 0; rows.tied_count && at < self->layout->key_count; at++)
        PFW_TRY(break_ties(&rows, self->layout->keys[at], error));
    if (values.count == 1 && rows.count > self->limit)
        PFW_TRY(drop_beaten(&rows, error));
    return rows.count ? append_candidates(&rows, error) : PFW_OK;
}

/* Of the keys that differ among the rows. */
typedef struct {
    struct ranked_key {
        const pfw_cell *ranks;
        bool is_descending;
    } * keys;
    size_t count;
} ranking;

static pfw_status rank_keys(pfw_sort_buffer *rows, ranking *ranked, pfw_error *error)
{
    const pfw_sort_layout *layout = rows->layout;

    *ranked = (ranking){pfw_arena_room(&rows->scratch, layout->key_count, sizeof *ranked->keys), 0};
    if (!ranked->keys)
        return pfw_fail_memory(error);
    for (const pfw_order_key *key = layout->keys; key < layout->keys + layout->key_count; key++) {
        if (rows->vectors[key->column].is_constant)
            continue;
        ranked->keys[ranked->count].is_descending = key->is_descending;
        PFW_TRY(pfw_sort_rank(rows, key->column, &ranked->keys[ranked->count++].ranks, error));
    }
    return PFW_OK;
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const ranking *ranked = context;
    int order = 0;

    for (const struct ranked_key *key = ranked->keys; !order && key < ranked->keys + ranked->count;
         key++)
        order = PFW_COMPARE(sort_key_of(key->ranks[*(const uint64_t *)a], key->is_descending),
                            sort_key_of(key->ranks[*(const uint64_t *)b], key->is_descending));
    return order;
}

/* Lists the rows by value in the buffer's order, and sets where each value's end. */
static void group_rows(const pfw_best_rows *self, uint32_t *ends)
{
    const uint32_t *values = self->row_values.items;
    size_t count = self->row_values.count;
    uint32_t first = 0;

    for (size_t row = 0; row < count; row++)
        ends[values[row]]++;
    for (size_t value = 0; value < self->values.count; value++) {
        first += ends[value];
        ends[value] = first - ends[value];
    }
    for (size_t row = 0; row < count; row++)
        self->rows->order[ends[values[row]]++] = row;
}

/* Narrows that list to the first rows of each value, and returns how many they are. */
static size_t choose_rows(pfw_best_rows *self, const uint32_t *ends, ranking *ranked)
{
    uint64_t *order = self->rows->order;
    size_t kept = 0;

    for (uint32_t value = 0, first = 0; value < self->values.count; first = ends[value++]) {
        size_t count = ends[value] - first;
        bool has_new_rows = count && order[ends[value] - 1] >= self->cut_count;

        if (count >= self->limit && count > 1 && has_new_rows)
            qsort_r(order + first, count, sizeof *order, compare_rows, ranked);
        for (size_t at = 0; at < count && at < self->limit; at++) {
            order[kept] = order[first + at];
            self->row_values.items[kept++] = value;
        }
        if (count >= self->limit)
            self->thresholds.items[value] = (uint32_t)kept;
    }
    return kept;
}

pfw_status pfw_best_rows_cut(pfw_best_rows *self, pfw_error *error)
{
    pfw_sort_buffer *all = self->rows;

    if (!all || all->count == self->cut_count)
        return PFW_OK;

    uint32_t *ends = pfw_arena_array(&all->scratch, self->values.count, sizeof *ends);
    ranking ranked;

    if (!ends || (!self->spare && !(self->spare = pfw_sort_buffer_open(self->layout))))
        return pfw_fail_memory(error);
    PFW_TRY(rank_keys(all, &ranked, error));
    group_rows(self, ends);
    self->cut_count = self->row_values.count = choose_rows(self, ends, &ranked);

    PFW_TRY(pfw_sort_buffer_append(self->spare,
                                   pfw_sort_buffer_rows(all, all->order, self->cut_count), error));
    self->rows = self->spare;
    self->spare = all;
    pfw_sort_buffer_clear(all);
    pfw_arena_clear(&all->scratch);
    return PFW_OK;
}

size_t pfw_best_rows_bytes(const pfw_best_rows *self)
{
    return self->values.count * (self->values.width * sizeof(pfw_cell) + BYTES_TO_FIND_A_VALUE) +
           (self->rows ? pfw_sort_buffer_bytes(self->rows) : 0);
}

void pfw_best_rows_free(pfw_best_rows *self)
{
    pfw_key_table_free(&self->values);
    free(self->thresholds.items);
    pfw_sort_buffer_close(self->rows);
    free(self->row_values.items);
    pfw_sort_buffer_close(self->spare);
    *self = (pfw_best_rows){.layout = self->layout, .limit = self->limit, .values = self->values};
}
