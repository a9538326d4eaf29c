/* Hands a chunk's selected events to a consumer, as pfw_batch. */
#include "scan/chunk_reader.h"

#include <unistd.h>

#include "model/run.h"

enum {
    USUAL_SCRATCH_BYTES = 1 << 20
};

static const pfw_batch_methods METHODS;

void pfw_chunk_reader_free(pfw_chunk_reader *reader)
{
    pfw_judge_free(&reader->judge);
    pfw_arena_free(&reader->scratch);
    pfw_buffer_free(&reader->columns);
    pfw_buffer_free(&reader->lanes);
    pfw_fetcher_close(reader->fetcher);
    pfw_buffer_free(&reader->window);
    pfw_buffer_free(&reader->path);
    if (reader->open_trace)
        close(reader->descriptor);
    free(reader->json.nodes.items);
    pfw_buffer_free(&reader->unescaped);
}

static pfw_status turn_to(pfw_chunk_reader *reader, const pfw_chunk_task *chunk, pfw_error *error)
{
    pfw_judge *judge = &reader->judge;
    size_t most_rows = chunk->node.place.text_length;

    /* One block from the start: growing into it would touch twice the memory. */
    if (!reader->scratch.total_bytes && !pfw_arena_room(&reader->scratch, USUAL_SCRATCH_BYTES, 1))
        return pfw_fail_memory(error);
    pfw_arena_clear(&reader->scratch);
    reader->chunk = (pfw_chunk_state){.number = chunk->number};
    PFW_TRY(pfw_judge_load(judge, chunk->view, &chunk->node, error));

    for (size_t at = 0; at < judge->parts.count; at++) {
        if (judge->parts.items[at].entry->rows > most_rows - reader->chunk.rows)
            return pfw_fail_extent(error, chunk->view->head.extent, "row count");
        reader->chunk.rows += judge->parts.items[at].entry->rows;
    }
    return PFW_SCRATCH(reader, reader->chunk.selection, reader->chunk.rows)
               ? PFW_OK
               : pfw_fail_memory(error);
}

pfw_status pfw_chunk_reader_run(pfw_chunk_reader *reader, const pfw_chunk_task *chunk,
                                const pfw_task *task, pfw_error *error)
{
    pfw_judge *judge = &reader->judge;
    const pfw_consumer *consumer = judge->question->consumer;

    PFW_TRY(turn_to(reader, chunk, error));
    bool needs_rows = pfw_judge_decide(judge, (pfw_bytes){0});
    PFW_TRY(pfw_judge_settle(judge, error));
    judge->stats.decoded_chunks += needs_rows;
    judge->stats.chunks.skipped_by_summary += !needs_rows;
    if (needs_rows)
        PFW_TRY(pfw_chunk_select(reader, error));

    pfw_batch rows = {.count = reader->chunk.selected.count,
                      .parts = judge->parts.items,
                      .part_count = judge->parts.count,
                      .has_aggregated = pfw_judge_any_in_play(judge, PFW_SERIES_AGGREGATED),
                      .scratch = &reader->scratch,
                      .methods = &METHODS,
                      .pool = judge->question->run->texts};

    if (!rows.count && !consumer->is_ordered)
        return PFW_OK;
    return consumer->take_batch(consumer->context, task, &rows, error);
}

static uint64_t address_of(const pfw_batch *rows, size_t position)
{
    return ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)))
                   ->chunk.number
               << 32 |
           pfw_row_at(
               pfw_chunk_selected(((pfw_chunk_reader *)((char *)rows->scratch -
                                                        offsetof(pfw_chunk_reader, scratch)))),
               position);
}

static void keep_rows(pfw_batch *rows, const uint32_t *positions, size_t count)
{
    pfw_chunk_state *chunk =
        &((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)))->chunk;
    pfw_row_set selected = pfw_chunk_selected(
        ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch))));

    for (size_t at = 0; at < count; at++)
        chunk->selection[at] = pfw_row_at(selected, positions[at]);
    chunk->selected = (pfw_row_set){chunk->selection, count};
    rows->count = count;
}

/* The part of the selected rows if that is just one, else NULL. */
static const pfw_part *only_part(const pfw_batch *rows)
{
    const pfw_part *only = NULL;

    for (size_t at = 0; at < rows->part_count; at++) {
        if (((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)))
                ->judge.fates.items[at] < PFW_FATE_ALL_ROWS)
            continue;
        if (only)
            return NULL;
        only = &rows->parts[at];
    }
    return only;
}

static pfw_status give_parts(pfw_batch *rows, const uint32_t **parts, pfw_error *error)
{
    pfw_chunk_reader *reader =
        ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)));

    uint32_t *gathered;

    const pfw_part *only = only_part(rows);

    if (!PFW_SCRATCH(reader, gathered, rows->count))
        return pfw_fail_memory(error);
    *parts = gathered;
    if (only) {
        for (size_t at = 0, count = rows->count; at < count; at++)
            gathered[at] = (uint32_t)(only - rows->parts);
        return PFW_OK;
    }

    PFW_TRY(pfw_chunk_part_of(reader, error));

    const uint32_t *selected = pfw_chunk_selected(reader).rows;
    if (!selected)
        *parts = reader->chunk.part_of;
    for (size_t at = 0, count = rows->count; selected && at < count; at++)
        gathered[at] = reader->chunk.part_of[selected[at]];
    return PFW_OK;
}

static pfw_status give_aggregated(pfw_batch *rows, const pfw_aggregated *const **aggregated,
                                  pfw_error *error)
{
    pfw_chunk_reader *reader =
        ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)));
    const pfw_aggregated **gathered = pfw_arena_room(&reader->scratch, rows->count, sizeof(void *));

    if (!gathered)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_chunk_aggregated(reader, error));
    for (size_t at = 0; at < rows->count; at++)
        gathered[at] = reader->chunk.aggregated[pfw_row_at(pfw_chunk_selected(reader), at)];
    *aggregated = gathered;
    return PFW_OK;
}

static pfw_status give_lines(pfw_batch *rows, const pfw_bytes **lines, pfw_error *error)
{
    pfw_bytes *found;

    if (!PFW_SCRATCH(
            ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch))),
            found, rows->count))
        return pfw_fail_memory(error);
    *lines = found;
    return pfw_chunk_lines(
        ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch))),
        pfw_chunk_selected(
            ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)))),
        found, error);
}

static pfw_status series_cells(pfw_batch *rows, pfw_field_id field, pfw_cell *cells,
                               pfw_error *error)
{
    const uint32_t *part_of;

    PFW_TRY(give_parts(rows, &part_of, error));
    for (size_t at = 0, count = rows->count; at < count; at++)
        cells[at] = rows->parts[part_of[at]].series->cells[field];
    return PFW_OK;
}

static pfw_status file_cells(pfw_batch *rows, pfw_cell *cells, pfw_error *error)
{
    pfw_judge *judge =
        &((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)))->judge;
    const pfw_cell *ids;
    bool any_has_one = pfw_judge_any_in_play(judge, PFW_SERIES_HAS_FILE);

    if (any_has_one)
        PFW_TRY(pfw_extent_view_load_files(judge->view, &judge->question->filter, &judge->codec,
                                           &judge->memo, error));
    PFW_TRY(pfw_chunk_selected_cells(
        ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch))),
        PFW_FIELD_FILE, &ids, error));

    /* The cell after the last file is a missing one. */
    static const pfw_cell no_files[] = {PFW_MISSING};
    const pfw_cell *files = any_has_one ? judge->view->files : no_files;
    uint64_t file_count = any_has_one ? judge->view->file_count : 0;
    for (size_t at = 0, count = rows->count; at < count; at++)
        cells[at] = files[PFW_MIN((uint64_t)ids[at], file_count)];
    return PFW_OK;
}

static pfw_cell argument_cell(pfw_chunk_reader *reader, pfw_bytes text)
{
    pfw_texts *texts = reader->judge.view->run->texts;
    pfw_decimal number;
    int64_t integer;

    if (!pfw_decimal_parse(text, &number))
        return pfw_texts_add(texts, text);
    if (pfw_decimal_integer(number, &integer))
        return integer;

    reader->unescaped.length = 0;
    pfw_decimal_write(&reader->unescaped, number);
    return reader->unescaped.failed ? PFW_MISSING
                                    : pfw_texts_add(texts, pfw_buffer_bytes(&reader->unescaped));
}

static pfw_status argument_cells(pfw_batch *rows, const char *key, pfw_cell *cells,
                                 pfw_error *error)
{
    pfw_chunk_reader *reader =
        ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)));
    pfw_bytes *texts;

    if (!PFW_SCRATCH(reader, texts, rows->count))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_chunk_argument(reader, pfw_chunk_selected(reader), pfw_bytes_of(key),
                               (pfw_bytes){0}, texts, error));

    for (size_t at = 0; at < rows->count; at++) {
        if (!texts[at].data)
            cells[at] = PFW_MISSING;
        else if (at && texts[at - 1].data && pfw_bytes_equal(texts[at - 1], texts[at]))
            cells[at] = cells[at - 1];
        else if ((cells[at] = argument_cell(reader, texts[at])) == PFW_MISSING)
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status start_cells(pfw_batch *rows, pfw_cell *cells, pfw_error *error)
{
    uint64_t origin = (uint64_t)((pfw_chunk_reader *)((char *)rows->scratch -
                                                      offsetof(pfw_chunk_reader, scratch)))
                          ->judge.view->run->index.facts.origin_ns;
    const pfw_cell *ts;

    PFW_TRY(pfw_chunk_selected_cells(
        ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch))),
        PFW_FIELD_TS, &ts, error));
    for (size_t at = 0, count = rows->count; at < count; at++)
        cells[at] = (pfw_cell)((uint64_t)ts[at] - origin);
    return PFW_OK;
}

static pfw_status give_cells(pfw_batch *rows, size_t number, const pfw_cell **cells,
                             pfw_error *error)
{
    pfw_chunk_reader *reader =
        ((pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch)));
    const pfw_field *field = &reader->judge.question->consumer->fields[number];
    const pfw_cell *integers;
    pfw_cell *room;

    if (!PFW_SCRATCH(reader, room, rows->count))
        return pfw_fail_memory(error);
    *cells = room;
    if (!rows->count)
        return PFW_OK;

    if (field->id < PFW_FIELD_TID)
        return series_cells(rows, field->id, room, error);
    if (field->id == PFW_FIELD_START)
        return start_cells(rows, room, error);
    if (field->id == PFW_FIELD_FILE)
        return file_cells(rows, room, error);
    if (field->id != PFW_FIELD_ARGUMENT)
        return pfw_chunk_selected_cells(reader, field->id, cells, error);

    PFW_TRY(pfw_chunk_integer_argument(reader, pfw_bytes_of(field->key), &integers, error));
    return integers ? pfw_chunk_gather(reader, integers, cells, error)
                    : argument_cells(rows, field->key, room, error);
}

static pfw_status give_vector(pfw_batch *rows, size_t column, pfw_vector *vector, pfw_error *error)
{
    pfw_chunk_reader *reader =
        (pfw_chunk_reader *)((char *)rows->scratch - offsetof(pfw_chunk_reader, scratch));

    *vector = pfw_vector_of(NULL, &reader->judge.question->pool);
    return give_cells(rows, column, &vector->cells, error);
}

static pfw_status give_addresses(pfw_batch *rows, const uint64_t **addresses, pfw_error *error)
{
    uint64_t *room;

    if (!PFW_BATCH_ROOM(rows, room, rows->count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < rows->count; at++)
        room[at] = address_of(rows, at);
    *addresses = room;
    return PFW_OK;
}

static const pfw_batch_methods METHODS = {give_vector,    keep_rows,  give_lines,
                                          give_addresses, give_parts, give_aggregated};
