#include "scan/worker.h"

#include "expr/text_array.h"
#include "model/run.h"

enum {
    USUAL_SCRATCH_BYTES = 1 << 20,
    MOST_READ_AHEAD = 1 << 20,
};

void pfw_worker_free(pfw_worker *worker)
{
    pfw_memo_free(&worker->memo);
    pfw_codec_free(&worker->codec);
    pfw_buffer_free(&worker->bytes);
    pfw_arena_free(&worker->storage);
    pfw_buffer_free(&worker->children.bytes);
    for (size_t at = 0; at < worker->reads.count; at++)
        pfw_buffer_free(&worker->reads.items[at].bytes);
    free(worker->reads.items);
    pfw_chunk_text_free(&worker->text);
    pfw_arena_free(&worker->scratch);
    pfw_dictionary_free(&worker->own_texts);
}

static pfw_status fetch_own(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                            pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    const pfw_worker *worker =
        (const pfw_worker *)((const char *)list - offsetof(pfw_worker, own_list));

    (void)storage;
    (void)error;
    pfw_fetch_from_array(worker->own_texts.keys.items, cells, count, texts);
    return PFW_OK;
}

pfw_status pfw_worker_begin(pfw_worker *worker, const pfw_task *task, pfw_error *error)
{
    worker->task = task;
    worker->chunks_ahead = 0;
    worker->own_list = (pfw_text_list){fetch_own, .count = SIZE_MAX};

    /* One block from the start: growing into it would touch twice the memory. */
    if (!worker->scratch.total_bytes && !pfw_arena_room(&worker->scratch, USUAL_SCRATCH_BYTES, 1))
        return pfw_fail_memory(error);
    pfw_arena_clear(&worker->scratch);
    pfw_arena_clear(&worker->storage);
    return pfw_run_check_cancelled(worker->context->run, error);
}

pfw_status pfw_worker_read(pfw_worker *worker, const pfw_extent *extent, pfw_piece piece,
                           pfw_buffer *into, pfw_error *error)
{
    worker->stats.index_bytes_read += piece.length;
    return pfw_piece_read(extent, piece, into, error);
}

pfw_status pfw_worker_read_children(pfw_worker *worker, const pfw_extent *extent, pfw_piece list,
                                    pfw_error *error)
{
    pfw_read_ahead *held = &worker->children;

    if (held->extent == extent && held->offset == list.offset && held->bytes.length == list.length)
        return PFW_OK;
    held->extent = NULL;
    PFW_TRY(pfw_worker_read(worker, extent, list, &held->bytes, error));
    held->extent = extent;
    held->offset = list.offset;
    return PFW_OK;
}

static bool holds(const pfw_read_ahead *read, const pfw_extent *extent, pfw_piece piece)
{
    return read->extent == extent && piece.offset >= read->offset &&
           piece.length <= read->bytes.length &&
           piece.offset - read->offset <= read->bytes.length - piece.length;
}

static pfw_status read_stored(pfw_worker *worker, const pfw_extent *extent,
                              const pfw_column_piece *stored, size_t use, pfw_bytes *bytes,
                              pfw_error *error)
{
    pfw_piece piece = stored->piece;

    if (use >= worker->reads.count && !PFW_EXTEND(worker->reads, use + 1))
        return pfw_fail_memory(error);

    pfw_read_ahead *read = &worker->reads.items[use];
    if (!holds(read, extent, piece)) {
        /* Later pieces are about as long. */
        uint64_t likely =
            2 * worker->chunks_ahead * PFW_MIN(piece.length, (uint64_t)MOST_READ_AHEAD);
        uint64_t more = PFW_MIN(stored->rest, PFW_MIN(likely, (uint64_t)MOST_READ_AHEAD));

        read->extent = extent;
        read->offset = piece.offset;
        PFW_TRY(pfw_extent_read(extent, piece.offset, PFW_MAX(piece.length, piece.length + more),
                                &read->bytes, error));
        worker->stats.index_bytes_read += read->bytes.length;
    }
    *bytes = (pfw_bytes){read->bytes.data + (piece.offset - read->offset), piece.length};
    return pfw_piece_check(extent, piece, bytes->data, error);
}

/* Each column has two reads of its own, for its values and for its map. */
static size_t use_of(uint32_t id, size_t column)
{
    return 2 * (id < PFW_COLUMN_FIRST_KEY ? id : PFW_COLUMN_FIRST_KEY + column);
}

pfw_status pfw_worker_read_values(pfw_worker *worker, const pfw_extent *extent,
                                  const pfw_column_summary *stored, size_t column, pfw_bytes *bytes,
                                  pfw_error *error)
{
    return read_stored(worker, extent, &stored->values, use_of(stored->id, column), bytes, error);
}

pfw_status pfw_worker_read_map(pfw_worker *worker, const pfw_extent *extent,
                               const pfw_column_summary *stored, size_t column, size_t limit,
                               pfw_arena *storage, pfw_integers *map, pfw_error *error)
{
    pfw_column_decoder decoder = {worker->context->kernels, storage};
    pfw_bytes bytes = {0};

    PFW_TRY(
        read_stored(worker, extent, &stored->map, use_of(stored->id, column) + 1, &bytes, error));
    return pfw_extent_explain(extent, pfw_column_get_map(&decoder, bytes, limit, map), "column",
                              error);
}

pfw_status pfw_worker_cell(pfw_worker *worker, pfw_bytes text, pfw_cell *cell, pfw_error *error)
{
    pfw_decimal number;

    *cell = PFW_MISSING;
    if (!text.data)
        return PFW_OK;
    if (pfw_decimal_parse(text, &number)) {
        if (pfw_decimal_integer(number, cell))
            return PFW_OK;
        worker->bytes.length = 0;
        pfw_decimal_write(&worker->bytes, number);
        text = pfw_buffer_bytes(&worker->bytes);
    }

    uint32_t id = pfw_dictionary_add(&worker->own_texts, text);
    *cell = PFW_FIRST_TEXT + id;
    return id == PFW_NO_ID || worker->bytes.failed ? pfw_fail_memory(error) : PFW_OK;
}

void pfw_worker_end_batch(pfw_worker *worker)
{
    pfw_arena_clear(&worker->scratch);
    if (worker->own_texts.keys.count)
        pfw_dictionary_clear(&worker->own_texts);
}

pfw_status pfw_worker_deliver(pfw_worker *worker, pfw_batch *batch, pfw_error *error)
{
    const pfw_consumer *consumer = worker->context->consumer;

    if (batch->count || consumer->is_ordered)
        PFW_TRY(consumer->take_batch(consumer->context, worker->task, batch, error));
    pfw_worker_end_batch(worker);
    return PFW_OK;
}
