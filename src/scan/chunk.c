#include "scan/chunk.h"

#include "scan/shifted_times.h"

/* Where each series of the summary begins among the chunk's rows, if those are sorted by series. */
static pfw_status list_series(pfw_worker *worker, pfw_open_chunk *chunk)
{
    size_t most = chunk->node.summary.length / 3; /* a record has a series, rows and a length */
    uint32_t *firsts = pfw_arena_room(&worker->storage, most + 1, sizeof *firsts);
    pfw_wire in = pfw_wire_over(chunk->node.summary);
    size_t count = 0;

    if (!firsts)
        return PFW_NO_MEMORY;
    firsts[0] = 0;
    for (pfw_stored_series next; pfw_stored_series_next(&in, chunk->view->head.series.count, &next);
         count++) {
        if (next.rows > chunk->node.place.text_length - firsts[count])
            return PFW_DAMAGED;
        firsts[count + 1] = firsts[count] + (uint32_t)next.rows;
    }
    chunk->order = (pfw_row_order){.series_count = count, .first_of_series = firsts};
    return in.failed ? PFW_DAMAGED : PFW_OK;
}

static pfw_status decode_order(pfw_worker *worker, pfw_open_chunk *chunk)
{
    pfw_column_decoder decoder = {worker->context->kernels, &worker->storage};
    size_t length = worker->bytes.length;
    char *copy = pfw_arena_room(&worker->storage, length + PFW_BUFFER_SLACK, 1);

    if (!copy)
        return PFW_NO_MEMORY;
    memcpy(copy, worker->bytes.data, length);
    PFW_TRY(list_series(worker, chunk));
    return pfw_row_order_get(&decoder, &worker->codec, (pfw_bytes){copy, length}, &worker->bytes,
                             &chunk->order);
}

pfw_status pfw_chunk_read_order(pfw_worker *worker, pfw_open_chunk *chunk, pfw_error *error)
{
    const pfw_extent *extent = chunk->view->head.extent;

    if (chunk->order.planes)
        return PFW_OK;
    PFW_TRY(pfw_worker_read(worker, extent, chunk->node.order, &worker->bytes, error));
    return pfw_extent_explain(extent, decode_order(worker, chunk), "order of rows", error);
}

static pfw_status list_rows(pfw_batch *batch, pfw_chunk_rows *set, pfw_error *error)
{
    return ((const pfw_chunk_batch_methods *)batch->methods)->list_rows(batch, set, error);
}

pfw_status pfw_chunk_batch_addresses(pfw_batch *batch, const uint64_t **addresses, pfw_error *error)
{
    pfw_chunk_rows set;
    uint64_t *room;

    PFW_TRY(list_rows(batch, &set, error));
    if (!PFW_BATCH_ROOM(batch, room, set.count))
        return pfw_fail_memory(error);

    const uint32_t *rows = set.rows;
    uint64_t first = set.chunk->number << 32;

    for (size_t at = 0, count = set.count; at < count; at++)
        room[at] = first | rows[at];
    *addresses = room;
    return PFW_OK;
}

static pfw_status load_text(const pfw_chunk_rows *set, pfw_error *error)
{
    pfw_worker *worker = set->worker;
    pfw_open_chunk *chunk = set->chunk;
    pfw_column_decoder decoder = {worker->context->kernels, &worker->storage};
    pfw_row_order order = chunk->order;
    size_t lines = 0;

    if (!set->count)
        return PFW_OK;
    if (!chunk->lines)
        PFW_TRY(
            pfw_extent_explain(chunk->view->head.extent,
                               pfw_row_order_lines(&decoder, &order, &chunk->lines, &chunk->starts),
                               "line number", error));
    for (size_t at = 0; at < set->count; at++)
        lines = PFW_MAX(lines, (size_t)chunk->lines[set->rows[at]] + 1);
    return pfw_chunk_text_load(&worker->text, chunk->view, &chunk->node, chunk->number, lines,
                               &worker->stats, error);
}

pfw_status pfw_chunk_batch_lines(pfw_batch *batch, const pfw_bytes **lines, pfw_error *error)
{
    pfw_chunk_rows set;
    pfw_bytes *records;

    PFW_TRY(list_rows(batch, &set, error));
    if (!PFW_BATCH_ROOM(batch, records, set.count))
        return pfw_fail_memory(error);
    *lines = records;
    PFW_TRY(load_text(&set, error));

    for (size_t at = 0; at < set.count; at++) {
        uint32_t row = set.rows[at];

        PFW_TRY(pfw_chunk_text_record(&set.worker->text, set.chunk->lines[row],
                                      set.chunk->starts[row], batch->scratch, &records[at], error));
    }
    return pfw_shift_lines(set.worker, batch, records, error);
}

pfw_status pfw_chunk_argument(const pfw_chunk_rows *set, pfw_bytes key, pfw_vector *vector,
                              pfw_error *error)
{
    pfw_worker *worker = set->worker;
    pfw_cell *cells = pfw_arena_room(&worker->scratch, set->count, sizeof *cells);

    if (!cells)
        return pfw_fail_memory(error);
    *vector = pfw_vector_of(cells, &worker->own_list);
    PFW_TRY(load_text(set, error));
    for (size_t at = 0; at < set->count; at++) {
        uint32_t row = set->rows[at];
        pfw_bytes text;

        PFW_TRY(pfw_chunk_text_argument(&worker->text, set->chunk->lines[row],
                                        set->chunk->starts[row], key, &text, error));
        PFW_TRY(pfw_worker_cell(worker, text, &cells[at], error));
    }
    return PFW_OK;
}
