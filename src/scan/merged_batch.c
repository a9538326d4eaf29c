#include "scan/merged_batch.h"

#include "model/run.h"

enum {
    MOST_INSERTED = 64
};

/* The rows of the sources, end to end, are numbered from 0. */
typedef struct {
    pfw_batch batch;
    pfw_worker *worker;
    pfw_open_chunk *chunk;
    pfw_series_batch *sources; /* one for each part */
    size_t total;              /* of their rows */

    /* For each of the batch's rows: that number, and its place in the chunk. */
    uint32_t *numbers;
    uint32_t *rows;

    pfw_status keep_status; /* keep cannot report a failure, so the scan does afterwards */
    pfw_error keep_error;
} merged_batch;

/* For a few rows, which are put in order by insertion. */
static pfw_status insert_rows(merged_batch *self, uint32_t *numbers, pfw_error *error)
{
    for (uint32_t part = 0, number = 0; part < self->batch.part_count; part++) {
        pfw_chunk_rows set;

        PFW_TRY(pfw_series_batch_rows(&self->sources[part].batch, &set, error));
        for (size_t at = 0; at < set.count; at++, number++) {
            size_t place = number;

            for (; place && self->rows[place - 1] > set.rows[at]; place--) {
                self->rows[place] = self->rows[place - 1];
                numbers[place] = numbers[place - 1];
            }
            self->rows[place] = set.rows[at];
            numbers[place] = number;
        }
    }
    self->numbers = numbers;
    return PFW_OK;
}

/* Many consumers only count, so the order is read when it is first needed. */
static pfw_status read_order(merged_batch *self, pfw_error *error)
{
    const pfw_row_order *order = &self->chunk->order;

    if (self->numbers)
        return PFW_OK;
    PFW_TRY(pfw_chunk_read_order(self->worker, self->chunk, error));

    size_t chunk_rows = order->first_of_series[order->series_count];
    bool are_few = self->total <= MOST_INSERTED;
    uint32_t *numbers = pfw_arena_array(self->batch.scratch,
                                        (are_few ? self->total : chunk_rows) + 1, sizeof *numbers);
    if (!numbers || !PFW_BATCH_ROOM(&self->batch, self->rows, self->total + 1))
        return pfw_fail_memory(error);
    if (are_few)
        return insert_rows(self, numbers, error);
    for (uint32_t part = 0, number = 0; part < self->batch.part_count; part++) {
        pfw_chunk_rows set;

        PFW_TRY(pfw_series_batch_rows(&self->sources[part].batch, &set, error));
        for (size_t at = 0; at < set.count; at++)
            numbers[set.rows[at]] = ++number;
    }

    uint32_t *restrict rows = self->rows;
    for (size_t row = 0, kept = 0; row < chunk_rows; row++) {
        uint32_t number = numbers[row];

        numbers[kept] = number - 1;
        rows[kept] = (uint32_t)row;
        kept += number != 0;
    }
    self->numbers = numbers;
    return PFW_OK;
}

/* Whether one vector can hold the cells of both. If so, *all then describes both. */
static bool unite(pfw_vector *all, const pfw_vector *one)
{
    if (all->kinds & one->kinds & PFW_CELLS_NUMBERS && all->scale != one->scale)
        return false;
    if (all->kinds & one->kinds & PFW_CELLS_TEXTS && all->texts != one->texts)
        return false;
    if (one->kinds & PFW_CELLS_NUMBERS)
        all->scale = one->scale;
    if (one->kinds & PFW_CELLS_TEXTS)
        all->texts = one->texts;
    all->is_constant &= one->is_constant && (!all->kinds || *all->cells == *one->cells);
    all->cells = one->cells;
    all->kinds |= one->kinds;
    pfw_bounds_add(&all->numbers, one->numbers);
    return true;
}

/* For series that keep an argument in different ways. */
static pfw_status respell(merged_batch *self, const pfw_vector *from, pfw_cell *cell,
                          pfw_error *error)
{
    pfw_bytes text;

    PFW_TRY(pfw_vector_text(from, *cell, &self->worker->memo.digits[0], self->batch.scratch, &text,
                            error));
    return pfw_worker_cell(self->worker, text, cell, error);
}

static pfw_status concatenate(merged_batch *self, const pfw_vector *vectors, bool are_alike,
                              pfw_cell *restrict cells, pfw_error *error)
{
    for (size_t part = 0; part < self->batch.part_count; part++) {
        const pfw_vector *from = &vectors[part];
        size_t count = self->sources[part].batch.count;

        if (!from->is_constant)
            memcpy(cells, from->cells, count * sizeof *cells);
        for (size_t row = 0; from->is_constant && row < count; row++)
            cells[row] = *from->cells;
        for (size_t row = 0; !are_alike && row < count; row++)
            PFW_TRY(respell(self, from, &cells[row], error));
        cells += count;
    }
    return PFW_OK;
}

static pfw_status give_vector(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error)
{
    merged_batch *self = (merged_batch *)batch;
    bool are_alike = true;
    pfw_vector *vectors;
    pfw_cell *all;
    pfw_cell *cells;

    if (!PFW_BATCH_ROOM(batch, vectors, batch->part_count) ||
        !PFW_BATCH_ROOM(batch, all, self->total) || !PFW_BATCH_ROOM(batch, cells, batch->count))
        return pfw_fail_memory(error);
    *vector =
        (pfw_vector){.cells = cells, .is_constant = batch->part_count, .numbers = PFW_NO_BOUNDS};
    for (size_t part = 0; part < batch->part_count; part++) {
        PFW_TRY(pfw_batch_vector(&self->sources[part].batch, column, &vectors[part], error));
        are_alike = are_alike && unite(vector, &vectors[part]);
    }
    if (!are_alike)
        *vector = pfw_vector_of(NULL, &self->worker->own_list);
    if (vector->is_constant || !batch->part_count)
        return PFW_OK;

    PFW_TRY(read_order(self, error));
    PFW_TRY(concatenate(self, vectors, are_alike, all, error));
    for (size_t row = 0, count = batch->count; row < count; row++)
        cells[row] = all[self->numbers[row]];
    vector->cells = cells;
    return PFW_OK;
}

static void keep(pfw_batch *batch, const uint32_t *positions, size_t count)
{
    merged_batch *self = (merged_batch *)batch;

    if (count == batch->count)
        return;
    if (self->keep_status == PFW_OK)
        self->keep_status = read_order(self, &self->keep_error);
    batch->count = self->keep_status == PFW_OK ? count : 0;
    for (size_t at = 0; at < batch->count; at++) {
        self->numbers[at] = self->numbers[positions[at]];
        self->rows[at] = self->rows[positions[at]];
    }
}

static pfw_status list_rows(pfw_batch *batch, pfw_chunk_rows *set, pfw_error *error)
{
    merged_batch *self = (merged_batch *)batch;

    PFW_TRY(self->batch.count ? read_order(self, error) : PFW_OK);
    *set = (pfw_chunk_rows){self->worker, self->chunk, self->rows, self->batch.count};
    return PFW_OK;
}

static pfw_status give_parts(pfw_batch *batch, const uint32_t **parts, pfw_error *error)
{
    merged_batch *self = (merged_batch *)batch;
    uint32_t *all;
    uint32_t *some;

    if (!PFW_BATCH_ROOM(batch, all, self->total) || !PFW_BATCH_ROOM(batch, some, batch->count))
        return pfw_fail_memory(error);
    *parts = some;
    PFW_TRY(batch->count ? read_order(self, error) : PFW_OK);
    for (uint32_t part = 0, number = 0; part < batch->part_count; part++) {
        for (size_t left = self->sources[part].batch.count; left; left--)
            all[number++] = part;
    }
    for (size_t row = 0, count = batch->count; row < count; row++)
        some[row] = all[self->numbers[row]];
    return PFW_OK;
}

static pfw_status give_aggregated(pfw_batch *batch, const pfw_aggregated *const **aggregated,
                                  pfw_error *error)
{
    merged_batch *self = (merged_batch *)batch;
    const pfw_aggregated **all = pfw_arena_room(batch->scratch, self->total, sizeof(void *));
    const pfw_aggregated **some = pfw_arena_array(batch->scratch, batch->count, sizeof(void *));

    *aggregated = some;
    if (!all || !some)
        return pfw_fail_memory(error);
    if (!batch->has_aggregated)
        return PFW_OK;

    PFW_TRY(read_order(self, error));
    for (size_t part = 0, number = 0; part < batch->part_count; part++) {
        pfw_batch *source = &self->sources[part].batch;
        const pfw_aggregated *const *own;

        PFW_TRY(pfw_batch_aggregated(source, &own, error));
        for (size_t row = 0; row < source->count; row++)
            all[number++] = own[row];
    }
    for (size_t row = 0; row < batch->count; row++)
        some[row] = all[self->numbers[row]];
    return PFW_OK;
}

static const pfw_chunk_batch_methods METHODS = {{give_vector, keep, pfw_chunk_batch_lines,
                                                 pfw_chunk_batch_addresses, give_parts,
                                                 give_aggregated},
                                                list_rows};

pfw_status pfw_deliver_merged(pfw_worker *worker, pfw_open_chunk *chunk,
                              const pfw_open_series *series, size_t count, pfw_error *error)
{
    merged_batch self = {
        {&METHODS.base, .pool = worker->context->run->texts, .scratch = &worker->scratch},
        .worker = worker,
        .chunk = chunk};
    pfw_batch *batch = &self.batch;
    pfw_part *parts;

    if (!PFW_BATCH_ROOM(batch, self.sources, count) || !PFW_BATCH_ROOM(batch, parts, count))
        return pfw_fail_memory(error);
    batch->parts = parts;
    for (size_t at = 0; at < count; at++) {
        pfw_series_batch *source = &self.sources[batch->part_count];

        PFW_TRY(pfw_series_batch_of_rows(source, worker, chunk, &series[at], error));
        if (!source->batch.count)
            continue;
        parts[batch->part_count++] = series[at].part;
        batch->has_aggregated |= source->batch.has_aggregated;
        self.total = batch->count += source->batch.count;
    }
    PFW_TRY(
        pfw_worker_deliver(worker, batch->part_count == 1 ? &self.sources->batch : batch, error));
    return self.keep_status == PFW_OK
               ? PFW_OK
               : pfw_fail(error, self.keep_status, "%s", self.keep_error.message);
}
