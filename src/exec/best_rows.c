#include "exec/best_rows.h"

#include "base/sort.h"
#include "exec/sort_value.h"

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
} contest;

static pfw_status load_column(const contest *rows, size_t column, pfw_vector *vector,
                              pfw_error *error)
{
    const uint64_t *addresses;

    if (column < rows->column_count)
        return pfw_batch_vector(rows->batch, column, vector, error);
    PFW_TRY(pfw_batch_addresses(rows->batch, &addresses, error));
    *vector = pfw_vector_of((const pfw_cell *)addresses, NULL);
    return PFW_OK;
}

static pfw_status compare_slowly(const contest *rows, pfw_order_key key, const pfw_vector *vector,
                                 const pfw_cell cells[2], int *order, pfw_error *error)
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
static pfw_status break_ties(contest *rows, pfw_order_key key, pfw_error *error)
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
static pfw_status drop_beaten(contest *rows, pfw_error *error)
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

static pfw_status enter_rows(contest *rows, const pfw_bytes *values, size_t value_count,
                             pfw_error *error)
{
    pfw_best_rows *held = rows->held;

    if (!PFW_BATCH_ROOM(rows->batch, rows->positions, rows->count) ||
        !PFW_BATCH_ROOM(rows->batch, rows->ids, rows->count) ||
        !PFW_BATCH_ROOM(rows->batch, rows->is_tied, rows->count) ||
        !pfw_dictionary_add_many(&held->values, values, value_count, rows->ids) ||
        !PFW_EXTEND(held->thresholds, held->values.keys.count))
        return pfw_fail_memory(error);

    for (uint32_t row = 0; row < rows->count; row++) {
        rows->positions[row] = row;
        rows->ids[row] = rows->ids[value_count == 1 ? 0 : row];
        rows->is_tied[row] = held->thresholds.items[rows->ids[row]];
        rows->tied_count += rows->is_tied[row];
    }
    return PFW_OK;
}

static pfw_status append_winners(const contest *rows, pfw_error *error)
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
                             const pfw_bytes *values, size_t value_count, pfw_error *error)
{
    contest rows = {self, batch, column_count, .count = batch->count};

    PFW_TRY(enter_rows(&rows, values, value_count, error));
    for (size_t at = 0; rows.tied_count && at < self->layout->key_count; at++)
        PFW_TRY(break_ties(&rows, self->layout->keys[at], error));
    if (value_count == 1 && rows.count > self->limit)
        PFW_TRY(drop_beaten(&rows, error));
    return rows.count ? append_winners(&rows, error) : PFW_OK;
}

/* Lists the rows by value, and each value's in order: stable sorts from the last key to the first.
 */
static pfw_status order_rows(pfw_best_rows *self, pfw_pair *pairs, pfw_error *error)
{
    size_t count = self->rows->count;

    for (size_t row = 0; row < count; row++)
        pairs[row].value = (int64_t)row;
    for (size_t at = self->layout->key_count; at-- > 0;) {
        pfw_order_key key = self->layout->keys[at];
        const pfw_cell *ranks;

        if (self->rows->vectors[key.column].is_constant)
            continue;
        PFW_TRY(pfw_sort_rank(self->rows, key.column, &ranks, error));
        for (size_t row = 0; row < count; row++)
            pairs[row].key = sort_key_of(ranks[pairs[row].value], key.is_descending);
        if (!pfw_sort_pairs(pairs, count))
            return pfw_fail_memory(error);
    }

    for (size_t row = 0; row < count; row++)
        pairs[row].key = self->row_values.items[pairs[row].value];
    return pfw_sort_pairs(pairs, count) ? PFW_OK : pfw_fail_memory(error);
}

/* Lists the first rows of each value in the buffer's order, and returns how many they are. */
static size_t choose_rows(pfw_best_rows *self, const pfw_pair *pairs)
{
    size_t kept = 0;

    for (size_t first = 0, end; first < self->rows->count; first = end) {
        end = pfw_pairs_run_end(pairs, self->rows->count, first);
        for (size_t at = first; at < end && at - first < self->limit; at++) {
            self->rows->order[kept] = (uint64_t)pairs[at].value;
            self->row_values.items[kept++] = (uint32_t)pairs[at].key;
        }
        if (end - first >= self->limit)
            self->thresholds.items[pairs[first].key] = (uint32_t)kept;
    }
    return kept;
}

pfw_status pfw_best_rows_cut(pfw_best_rows *self, pfw_error *error)
{
    pfw_sort_buffer *all = self->rows;

    if (!all || all->count == self->cut_count)
        return PFW_OK;

    pfw_pair *pairs = pfw_arena_room(&all->scratch, all->count, sizeof *pairs);

    if (!pairs || (!self->spare && !(self->spare = pfw_sort_buffer_open(self->layout))))
        return pfw_fail_memory(error);
    PFW_TRY(order_rows(self, pairs, error));
    self->cut_count = self->row_values.count = choose_rows(self, pairs);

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
    return pfw_dictionary_bytes(&self->values) +
           (self->rows ? pfw_sort_buffer_bytes(self->rows) : 0);
}

void pfw_best_rows_free(pfw_best_rows *self)
{
    pfw_dictionary_free(&self->values);
    free(self->thresholds.items);
    pfw_sort_buffer_close(self->rows);
    free(self->row_values.items);
    pfw_sort_buffer_close(self->spare);
    *self = (pfw_best_rows){.layout = self->layout, .limit = self->limit};
}
