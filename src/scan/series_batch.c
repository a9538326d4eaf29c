#include "scan/series_batch.h"

#include "model/run.h"
#include "scan/address_ranges.h"
#include "scan/hash_texts.h"
#include "scan/series_columns.h"

struct pfw_loaded_column {
    pfw_vector vector;   /* without cells until it is loaded */
    size_t count;        /* of its rows; a batch only ever loses some */
    const pfw_cell *all; /* NULL if it was loaded for the selected rows alone */
};

pfw_statistics pfw_series_statistics(pfw_worker *worker, const pfw_extent_view *view,
                                     const pfw_open_series *series)
{
    return (pfw_statistics){.filter = &worker->context->filter,
                            .memo = &worker->memo,
                            .series = series->part.series,
                            .known_fields = PFW_ALL_FIELDS,
                            .summary = &series->summary,
                            .view = view};
}

/* NULL if memory is short. */
static const int64_t *gather(pfw_arena *scratch, const int64_t *all, const uint32_t *rows,
                             size_t count)
{
    int64_t *restrict some = pfw_arena_room(scratch, count, sizeof *some);

    if (!some)
        return NULL;
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++)
        some[at] = all[rows[at]];
    return some;
}

pfw_status pfw_series_batch_rows(pfw_batch *batch, pfw_chunk_rows *set, pfw_error *error)
{
    pfw_series_batch *self = (pfw_series_batch *)batch;
    pfw_worker *worker = self->worker;

    *set = (pfw_chunk_rows){worker, self->chunk, .count = self->batch.count};
    PFW_TRY(pfw_chunk_read_order(worker, self->chunk, error));
    return pfw_extent_explain(self->view->head.extent,
                              pfw_row_order_places(&self->chunk->order, self->series->place,
                                                   self->selected, set->count, &worker->storage,
                                                   &worker->scratch, &set->rows),
                              "order of rows", error);
}

static pfw_status load(pfw_series_batch *self, size_t column, struct pfw_loaded_column *loaded,
                       pfw_error *error)
{
    const pfw_field *field = &self->worker->context->columns.items[column];
    const pfw_column_summary *stored =
        field->key ? pfw_summary_column(&self->series->summary, self->view->columns[column].id)
                   : NULL;
    bool is_in_trace = stored && stored->flags & PFW_COLUMN_IS_IN_TRACE;
    pfw_chunk_rows set;

    if (is_in_trace) {
        loaded->count = self->batch.count;
        PFW_TRY(pfw_series_batch_rows(&self->batch, &set, error));
        PFW_TRY(pfw_chunk_argument(&set, pfw_bytes_of(field->key), &loaded->vector, error));
    } else {
        loaded->count = self->rows;
        PFW_TRY(pfw_series_column(self, column, &loaded->vector, error));
    }
    if (stored && pfw_is_hash_key(field->key))
        PFW_TRY(pfw_name_hashes(self->worker->context->run, self->view->trace, &loaded->vector,
                                loaded->count, self->batch.scratch, error));
    loaded->all = is_in_trace ? NULL : loaded->vector.cells;
    return PFW_OK;
}

static pfw_status give_vector(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error)
{
    pfw_series_batch *self = (pfw_series_batch *)batch;
    struct pfw_loaded_column *loaded = &self->columns[column];

    if (!loaded->vector.cells || (!loaded->all && loaded->count != batch->count))
        PFW_TRY(load(self, column, loaded, error));
    if (!loaded->vector.is_constant && loaded->count != batch->count) {
        loaded->count = batch->count;
        loaded->vector.cells = gather(batch->scratch, loaded->all, self->selected, batch->count);
    }
    *vector = loaded->vector;
    return vector->cells ? PFW_OK : pfw_fail_memory(error);
}

static void keep(pfw_batch *batch, const uint32_t *positions, size_t count)
{
    pfw_series_batch *self = (pfw_series_batch *)batch;
    uint64_t *weights = (uint64_t *)batch->weights;

    if (count == batch->count)
        return;
    if (!self->selected && count)
        memcpy(self->room, positions, count * sizeof *positions);
    for (size_t at = 0; self->selected && at < count; at++)
        self->room[at] = self->room[positions[at]];
    for (size_t at = 0; weights && at < count; at++)
        weights[at] = weights[positions[at]];
    self->selected = self->room;
    batch->count = count;
}

static pfw_status give_parts(pfw_batch *batch, const uint32_t **parts, pfw_error *error)
{
    *parts = pfw_arena_array(batch->scratch, batch->count, sizeof **parts);
    return *parts ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status give_aggregated(pfw_batch *batch, const pfw_aggregated *const **aggregated,
                                  pfw_error *error)
{
    pfw_series_batch *self = (pfw_series_batch *)batch;
    const pfw_aggregated **each = pfw_arena_array(batch->scratch, batch->count, sizeof(void *));
    pfw_aggregated *all;

    *aggregated = each;
    if (!each)
        return pfw_fail_memory(error);
    if (!batch->has_aggregated)
        return PFW_OK;
    PFW_TRY(pfw_series_aggregated(self, &all, error));
    for (size_t at = 0; at < batch->count; at++)
        each[at] = &all[self->selected ? self->selected[at] : at];
    return PFW_OK;
}

static const pfw_chunk_batch_methods METHODS = {{give_vector, keep, pfw_chunk_batch_lines,
                                                 pfw_chunk_batch_addresses, give_parts,
                                                 give_aggregated},
                                                pfw_series_batch_rows};

static pfw_truth_bounds bounds_of(void *statistics, const pfw_test *test)
{
    return pfw_truth_bounds_of(test, statistics);
}

static pfw_status start(pfw_series_batch *self, bool only_counts, pfw_error *error)
{
    pfw_worker *worker = self->worker;
    const pfw_scan_context *context = worker->context;

    self->batch =
        (pfw_batch){.methods = &METHODS.base,
                    .count = self->rows,
                    .weights = self->batch.weights,
                    .parts = &self->series->part,
                    .part_count = 1,
                    .has_aggregated = self->series->part.series->flags & PFW_SERIES_AGGREGATED,
                    .pool = context->run->texts,
                    .scratch = &worker->scratch};
    self->columns =
        pfw_arena_array(&worker->scratch, context->columns.count, sizeof *self->columns);
    if (!self->columns || !PFW_BATCH_ROOM(&self->batch, self->room, self->rows))
        return pfw_fail_memory(error);
    if (!self->series->needs_test)
        return PFW_OK;
    if (self->chunk &&
        pfw_consumer_overlap(context->consumer, self->chunk->number, 1) != PFW_OVERLAP_ALL)
        PFW_TRY(pfw_ranges_keep(context->consumer->rows, &self->batch, error));

    pfw_statistics statistics = pfw_series_statistics(worker, self->view, self->series);
    pfw_evaluator evaluator = {
        &context->filter, &worker->memo, context->kernels, context->filter_columns,
        bounds_of,        &statistics,   only_counts};
    return pfw_evaluate(&evaluator, &self->batch, &worker->stats.left_out, error);
}

static pfw_status start_rows(pfw_series_batch *self, pfw_worker *worker, pfw_open_chunk *chunk,
                             const pfw_open_series *series, bool only_counts, pfw_error *error)
{
    *self = (pfw_series_batch){.worker = worker,
                               .view = chunk->view,
                               .series = series,
                               .chunk = chunk,
                               .rows = series->summary.entry.rows};
    if (self->rows > chunk->node.place.text_length)
        return pfw_fail_extent(error, chunk->view->head.extent, "row count");
    return start(self, only_counts, error);
}

pfw_status pfw_series_batch_of_rows(pfw_series_batch *self, pfw_worker *worker,
                                    pfw_open_chunk *chunk, const pfw_open_series *series,
                                    pfw_error *error)
{
    const pfw_scan_context *context = worker->context;
    bool are_all_alike = context->consumer->takes_weights && !context->consumer->is_ordered &&
                         context->consumer_fields < PFW_FIELD_BIT(PFW_FIELD_TID) &&
                         !(series->part.series->flags & PFW_SERIES_AGGREGATED);

    return start_rows(self, worker, chunk, series, are_all_alike, error);
}

pfw_status pfw_series_batch_count(pfw_worker *worker, pfw_open_chunk *chunk,
                                  const pfw_open_series *series, size_t *count, pfw_error *error)
{
    pfw_series_batch rows;

    PFW_TRY(start_rows(&rows, worker, chunk, series, true, error));
    *count = rows.batch.count;
    pfw_arena_clear(&worker->scratch);
    return PFW_OK;
}

pfw_status pfw_read_counts(pfw_worker *worker, const pfw_extent *extent,
                           const pfw_column_summary *column, uint64_t rows, pfw_integers *cells,
                           uint64_t **counts, pfw_error *error)
{
    pfw_column_decoder decoder = {worker->context->kernels, &worker->scratch};

    PFW_TRY(pfw_worker_read(worker, extent, column->values.piece, &worker->bytes, error));
    return pfw_extent_explain(extent,
                              pfw_column_get_counts(&decoder, column,
                                                    pfw_buffer_bytes(&worker->bytes), rows, cells,
                                                    counts),
                              "counts of values", error);
}

pfw_status pfw_series_batch_of_counts(pfw_series_batch *self, pfw_worker *worker,
                                      pfw_extent_view *view, const pfw_open_series *series,
                                      const pfw_column_summary *counted, pfw_error *error)
{
    pfw_integers cells = {.count = 1};
    uint64_t *weights = pfw_arena_room(&worker->scratch, 1, sizeof *weights);

    if (!weights)
        return pfw_fail_memory(error);
    *weights = series->summary.entry.rows;
    if (counted)
        PFW_TRY(
            pfw_read_counts(worker, view->head.extent, counted, *weights, &cells, &weights, error));

    *self = (pfw_series_batch){.batch.weights = weights,
                               .worker = worker,
                               .view = view,
                               .series = series,
                               .counted = cells.values,
                               .rows = cells.count};
    return start(self, false, error);
}

static bool is_wanted(const pfw_series_batch *self, pfw_totalled total)
{
    const pfw_consumer *consumer = self->worker->context->consumer;
    bool is_size = total == PFW_TOTALLED_SIZE_SUM;

    return consumer->totalled_fields & PFW_FIELD_BIT(is_size ? PFW_FIELD_SIZE : PFW_FIELD_DUR) &&
           self->series->part.series->flags & (is_size ? PFW_SERIES_HAS_SIZE : PFW_SERIES_HAS_DUR);
}

pfw_status pfw_series_batch_add_totals(pfw_series_batch *self, const pfw_column_summary *counted,
                                       pfw_error *error)
{
    pfw_worker *worker = self->worker;
    const pfw_extent *extent = self->view->head.extent;
    pfw_column_decoder decoder = {worker->context->kernels, &worker->scratch};

    PFW_TRY(pfw_worker_read(worker, extent, counted->map.piece, &worker->bytes, error));
    for (pfw_totalled total = 0; total < PFW_TOTALLED_COUNT; total++) {
        pfw_integers all;

        if (!is_wanted(self, total))
            continue;
        PFW_TRY(pfw_extent_explain(extent,
                                   pfw_column_get_total(&decoder, self->series->part.entry,
                                                        pfw_buffer_bytes(&worker->bytes), total,
                                                        self->rows, &all),
                                   "totals of values", error));
        for (size_t at = 0; self->selected && at < self->batch.count; at++)
            all.values[at] = all.values[self->selected[at]];
        self->batch.totals[total] = all.values;
    }
    return PFW_OK;
}
