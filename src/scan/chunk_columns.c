/* Decodes a chunk's stored columns (index/columns.h) into a cell for each row. */
#include "scan/chunk_reader.h"

static pfw_status damaged(const pfw_chunk_reader *reader, pfw_error *error)
{
    return pfw_fail_extent(error, reader->judge.view->head.extent, "column");
}

static pfw_status load_piece(pfw_chunk_reader *reader, pfw_error *error)
{
    pfw_chunk_state *chunk = &reader->chunk;

    if (chunk->has_columns)
        return PFW_OK;
    PFW_TRY(pfw_judge_read(&reader->judge, reader->judge.node->columns, &reader->columns, error));

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&reader->columns));
    chunk->mark_count = pfw_get_below(&in, chunk->rows + 2);
    chunk->run_count = pfw_get_below(&in, chunk->rows + 1);
    for (size_t column = 0; column < PFW_COLUMN_COUNT; column++)
        chunk->stored[column] = pfw_get_string(&in);

    chunk->has_columns = true;

    return in.failed ? damaged(reader, error) : PFW_OK;
}

/* A column of count values. There is room for one more than the rows, so a loop may look ahead. */
static pfw_status decode(pfw_chunk_reader *reader, pfw_stored_column column, size_t count,
                         int64_t **values, pfw_error *error)
{
    pfw_judge *judge = &reader->judge;

    PFW_TRY(load_piece(reader, error));
    if (!PFW_SCRATCH(reader, *values, reader->chunk.rows + 1))
        return pfw_fail_memory(error);
    (*values)[PFW_MIN(count, reader->chunk.rows)] = 0;

    pfw_status status =
        pfw_codec_get_integers(&judge->codec, reader->chunk.stored[column], *values, count);
    return pfw_head_explain(&judge->view->head, status, "column", error);
}

pfw_status pfw_chunk_part_of(pfw_chunk_reader *reader, pfw_error *error)
{
    pfw_judge *judge = &reader->judge;
    pfw_chunk_state *chunk = &reader->chunk;
    int64_t *scratch;
    uint32_t *part_of;

    if (chunk->part_of)
        return PFW_OK;
    PFW_TRY(load_piece(reader, error));
    if (!PFW_SCRATCH(reader, scratch, chunk->rows) || !PFW_SCRATCH(reader, part_of, chunk->rows))
        return pfw_fail_memory(error);

    chunk->part_of = part_of;
    pfw_status status = pfw_codec_get_ids(&judge->codec, chunk->stored[PFW_COLUMN_SERIES], part_of,
                                          chunk->rows, judge->parts.count, scratch);
    return pfw_head_explain(&judge->view->head, status, "column", error);
}

/* Which parts have a flag. */
typedef struct {
    unsigned char *of_part;
    size_t rows; /* that they hold */
} having;

static pfw_status find_having(pfw_chunk_reader *reader, unsigned flag, having *has,
                              pfw_error *error)
{
    const pfw_part *parts = reader->judge.parts.items;

    if (!PFW_SCRATCH(reader, has->of_part, reader->judge.parts.count))
        return pfw_fail_memory(error);
    has->rows = 0;
    for (size_t at = 0; at < reader->judge.parts.count; at++) {
        has->of_part[at] = (parts[at].series->flags & flag) != 0;
        has->rows += has->of_part[at] ? parts[at].entry->rows : 0;
    }
    return has->rows == reader->chunk.rows ? PFW_OK : pfw_chunk_part_of(reader, error);
}

/* Gives the values, in order, to the rows that have one. */
static pfw_status spread_out(pfw_chunk_reader *reader, const having *has, const int64_t *values,
                             const pfw_cell **result, pfw_error *error)
{
    const uint32_t *part_of = reader->chunk.part_of;
    const unsigned char *has_value = has->of_part;
    size_t rows = reader->chunk.rows;
    size_t used = 0;
    pfw_cell *cells;

    *result = values;
    if (has->rows == rows)
        return PFW_OK;
    if (!PFW_SCRATCH(reader, cells, rows))
        return pfw_fail_memory(error);

#pragma GCC unroll 4
    for (size_t row = 0; row < rows; row++) {
        uint64_t present = has_value[part_of[row]];

        cells[row] = (pfw_cell)(((uint64_t)values[used] & (0 - present)) | (present ^ 1) << 63);
        used += present;
    }
    *result = cells;
    return used == has->rows ? PFW_OK : damaged(reader, error);
}

/* The same for the selected rows alone, if the parts' fates say which they are and all have a
 * value. Otherwise NULL. */
static pfw_status pick_out(pfw_chunk_reader *reader, const having *has, int64_t *values,
                           const pfw_cell **result, pfw_error *error)
{
    const pfw_judge *judge = &reader->judge;
    uint64_t *moves; /* by part: 1 if it has a value, and 2^32 more if that is wanted */
    size_t wanted = 0;

    *result = NULL;
    if (!PFW_SCRATCH(reader, moves, judge->parts.count))
        return pfw_fail_memory(error);
    for (size_t part = 0; part < judge->parts.count; part++) {
        bool is_wanted = judge->fates.items[part] >= PFW_FATE_ALL_ROWS;

        if (is_wanted && !has->of_part[part])
            return PFW_OK;
        moves[part] = has->of_part[part] + ((uint64_t)is_wanted << 32);
        wanted += is_wanted ? judge->parts.items[part].entry->rows : 0;
    }
    if (wanted != reader->chunk.selected.count)
        return PFW_OK;

    *result = values;
    if (wanted == has->rows)
        return PFW_OK;

    PFW_TRY(pfw_chunk_part_of(reader, error));

    const uint32_t *part_of = reader->chunk.part_of;
    uint64_t both = 0;
#pragma GCC unroll 4
    for (size_t row = 0, rows = reader->chunk.rows; row < rows; row++) {
        values[both >> 32] = values[(uint32_t)both];
        both += moves[part_of[row]];
    }
    return (uint32_t)both == has->rows ? PFW_OK : damaged(reader, error);
}

/* Makes the cells of a full column missing where the series lacks a flag, or has another. */
static pfw_status blank_out(pfw_chunk_reader *reader, unsigned needed, unsigned refused,
                            const pfw_cell **cells, pfw_error *error)
{
    const pfw_part *parts = reader->judge.parts.items;
    bool all_have_it = true;
    pfw_cell *kept;

    for (size_t at = 0; at < reader->judge.parts.count; at++)
        all_have_it &= (parts[at].series->flags & (needed | refused)) == needed;
    if (all_have_it)
        return PFW_OK;

    PFW_TRY(pfw_chunk_part_of(reader, error));
    if (!PFW_SCRATCH(reader, kept, reader->chunk.rows))
        return pfw_fail_memory(error);
    for (size_t row = 0; row < reader->chunk.rows; row++) {
        unsigned flags = parts[reader->chunk.part_of[row]].series->flags;

        kept[row] = (flags & (needed | refused)) == needed ? (*cells)[row] : PFW_MISSING;
    }
    *cells = kept;
    return PFW_OK;
}

static pfw_status load_durations(pfw_chunk_reader *reader, pfw_error *error)
{
    int64_t *values;

    if (reader->chunk.durations)
        return PFW_OK;
    PFW_TRY(decode(reader, PFW_COLUMN_DUR, reader->chunk.rows, &values, error));
    reader->chunk.durations = values;
    return PFW_OK;
}

static pfw_status load_dur(pfw_chunk_reader *reader, const pfw_cell **cells, pfw_error *error)
{
    PFW_TRY(load_durations(reader, error));
    *cells = reader->chunk.durations;
    return blank_out(reader, PFW_SERIES_HAS_DUR, 0, cells, error);
}

static pfw_status load_ts(pfw_chunk_reader *reader, const pfw_cell **cells, pfw_error *error)
{
    uint64_t end = (uint64_t)reader->judge.parts.items[0].entry->ts.least;
    int64_t *values;

    PFW_TRY(load_durations(reader, error));
    PFW_TRY(decode(reader, PFW_COLUMN_GAP, reader->chunk.rows, &values, error));

    const int64_t *durations = reader->chunk.durations;
#pragma GCC unroll 4
    for (size_t row = 0, rows = reader->chunk.rows; row < rows; row++) {
        uint64_t gap = (uint64_t)values[row];

        values[row] = (int64_t)(end + gap);
        end += gap + (uint64_t)durations[row];
    }
    *cells = values;
    return PFW_OK;
}

static pfw_status load_end(pfw_chunk_reader *reader, const pfw_cell **cells, pfw_error *error)
{
    pfw_cell *ends;

    PFW_TRY(pfw_chunk_cells(reader, PFW_FIELD_TS, error));
    if (!PFW_SCRATCH(reader, ends, reader->chunk.rows))
        return pfw_fail_memory(error);

    const pfw_cell *starts = reader->chunk.cells[PFW_FIELD_TS];
    const int64_t *durations = reader->chunk.durations;
    for (size_t row = 0, rows = reader->chunk.rows; row < rows; row++)
        ends[row] = (int64_t)((uint64_t)starts[row] + (uint64_t)durations[row]);
    *cells = ends;
    return blank_out(reader, PFW_SERIES_HAS_DUR, PFW_SERIES_AGGREGATED, cells, error);
}

static pfw_status load_tid(pfw_chunk_reader *reader, const pfw_cell **cells, pfw_error *error)
{
    const pfw_entry *entries = reader->judge.summary.entries.items;
    int64_t *values;

    PFW_TRY(pfw_chunk_part_of(reader, error));
    PFW_TRY(decode(reader, PFW_COLUMN_TID, reader->chunk.rows, &values, error));

    const uint32_t *part_of = reader->chunk.part_of;
    for (size_t row = 0, rows = reader->chunk.rows; row < rows; row++)
        values[row] = (int64_t)((uint64_t)values[row] + (uint64_t)entries[part_of[row]].tid.least);
    *cells = values;
    return blank_out(reader, PFW_SERIES_HAS_TID, 0, cells, error);
}

/* Repeats each run's file for its rows. Runs are short, so a fixed few are always written. */
static pfw_status unroll_runs(pfw_chunk_reader *reader, size_t rows, int64_t **result,
                              pfw_error *error)
{
    enum {
        USUAL_RUN = 16
    };
    int64_t *lengths;
    int64_t *files;
    int64_t *values;
    size_t done = 0;

    PFW_TRY(load_piece(reader, error));
    PFW_TRY(decode(reader, PFW_COLUMN_RUN_ROWS, reader->chunk.run_count, &lengths, error));
    PFW_TRY(decode(reader, PFW_COLUMN_RUN_FILE, reader->chunk.run_count, &files, error));
    *result = pfw_arena_room(&reader->scratch, reader->chunk.rows + USUAL_RUN + 1, sizeof *values);
    if (!*result)
        return pfw_fail_memory(error);

    for (size_t run = 0; run < reader->chunk.run_count; run++) {
        uint64_t length = (uint64_t)lengths[run];
        int64_t file = files[run];

        if (length > rows - done)
            return damaged(reader, error);
        values = *result + done;
#pragma GCC unroll 16
        for (size_t at = 0; at < USUAL_RUN; at++)
            values[at] = file;
        for (size_t at = USUAL_RUN; at < length; at++)
            values[at] = file;
        done += length;
    }
    (*result)[done] = 0;
    return done == rows ? PFW_OK : damaged(reader, error);
}

/* The values of size or file, for the rows that have one. */
static pfw_status decode_sparse(pfw_chunk_reader *reader, pfw_field_id field, having *has,
                                int64_t **values, pfw_error *error)
{
    PFW_TRY(find_having(reader, pfw_field_flag(field), has, error));
    if (field == PFW_FIELD_FILE)
        return unroll_runs(reader, has->rows, values, error);
    return decode(reader, PFW_COLUMN_SIZE, has->rows, values, error);
}

static pfw_status load_sparse(pfw_chunk_reader *reader, pfw_field_id field, const pfw_cell **cells,
                              pfw_error *error)
{
    having has;
    int64_t *values;

    PFW_TRY(decode_sparse(reader, field, &has, &values, error));
    return spread_out(reader, &has, values, cells, error);
}

static pfw_status load_calls(pfw_chunk_reader *reader, const pfw_cell **cells, pfw_error *error)
{
    pfw_cell *calls;

    PFW_TRY(pfw_chunk_aggregated(reader, error));
    if (!PFW_SCRATCH(reader, calls, reader->chunk.rows))
        return pfw_fail_memory(error);
    for (size_t row = 0; row < reader->chunk.rows; row++)
        calls[row] = reader->chunk.aggregated[row] ? reader->chunk.aggregated[row]->calls : 1;
    *cells = calls;
    return PFW_OK;
}

pfw_status pfw_chunk_cells(pfw_chunk_reader *reader, pfw_field_id field, pfw_error *error)
{
    static pfw_status (*const loaders[])(pfw_chunk_reader *, const pfw_cell **, pfw_error *) = {
        [PFW_FIELD_TID] = load_tid, [PFW_FIELD_TS] = load_ts,       [PFW_FIELD_END] = load_end,
        [PFW_FIELD_DUR] = load_dur, [PFW_FIELD_CALLS] = load_calls,
    };
    const pfw_cell **cells = &reader->chunk.cells[field];

    if (*cells)
        return PFW_OK;
    if (field == PFW_FIELD_SIZE || field == PFW_FIELD_FILE)
        return load_sparse(reader, field, cells, error);
    return loaders[field](reader, cells, error);
}

pfw_status pfw_chunk_selected_cells(pfw_chunk_reader *reader, pfw_field_id field,
                                    const pfw_cell **cells, pfw_error *error)
{
    pfw_chunk_state *chunk = &reader->chunk;

    if (!chunk->cells[field] && (field == PFW_FIELD_SIZE || field == PFW_FIELD_FILE)) {
        having has;
        int64_t *values;

        PFW_TRY(decode_sparse(reader, field, &has, &values, error));
        PFW_TRY(pick_out(reader, &has, values, cells, error));
        if (*cells)
            return PFW_OK;
        PFW_TRY(spread_out(reader, &has, values, &chunk->cells[field], error));
    }
    PFW_TRY(pfw_chunk_cells(reader, field, error));
    return pfw_chunk_gather(reader, chunk->cells[field], cells, error);
}

pfw_status pfw_chunk_gather(pfw_chunk_reader *reader, const pfw_cell *all, const pfw_cell **cells,
                            pfw_error *error)
{
    pfw_row_set selected = pfw_chunk_selected(reader);
    pfw_cell *gathered;

    *cells = all;
    if (!selected.rows)
        return PFW_OK;
    if (!PFW_SCRATCH(reader, gathered, selected.count))
        return pfw_fail_memory(error);
#pragma GCC unroll 4
    for (size_t at = 0; at < selected.count; at++)
        gathered[at] = all[selected.rows[at]];
    *cells = gathered;
    return PFW_OK;
}

static pfw_status decode_aggregated(pfw_chunk_reader *reader, pfw_aggregated *rows, size_t count,
                                    pfw_error *error)
{
    for (size_t member = 0; member <= PFW_COLUMN_SIZE_MOST - PFW_COLUMN_CALLS; member++) {
        int64_t *values;

        PFW_TRY(
            decode(reader, (pfw_stored_column)(PFW_COLUMN_CALLS + member), count, &values, error));
        for (size_t at = 0; at < count; at++) {
            if (member == 0 && values[at] < 1)
                return damaged(reader, error);
            *pfw_aggregated_member(&rows[at], member) = values[at];
        }
    }
    return PFW_OK;
}

pfw_status pfw_chunk_aggregated(pfw_chunk_reader *reader, pfw_error *error)
{
    pfw_chunk_state *chunk = &reader->chunk;
    having has;
    pfw_aggregated *rows;

    if (chunk->aggregated)
        return PFW_OK;
    PFW_TRY(find_having(reader, PFW_SERIES_AGGREGATED, &has, error));
    chunk->aggregated = pfw_arena_array(&reader->scratch, chunk->rows, sizeof(pfw_aggregated *));
    if (!chunk->aggregated || !PFW_SCRATCH(reader, rows, has.rows))
        return pfw_fail_memory(error);
    if (!has.rows)
        return PFW_OK;

    PFW_TRY(pfw_chunk_part_of(reader, error));
    PFW_TRY(decode_aggregated(reader, rows, has.rows, error));
    for (size_t row = 0, used = 0; row < chunk->rows; row++) {
        if (!has.of_part[chunk->part_of[row]])
            continue;
        if (used == has.rows)
            return damaged(reader, error);
        chunk->aggregated[row] = &rows[used++];
    }
    return PFW_OK;
}

pfw_status pfw_chunk_line_of(pfw_chunk_reader *reader, pfw_error *error)
{
    pfw_chunk_state *chunk = &reader->chunk;
    int64_t *marks[3]; /* rows, lines and starts */
    uint32_t *line_of;
    uint32_t *start_of = pfw_arena_array(&reader->scratch, chunk->rows + 1, sizeof *start_of);

    if (!start_of || !PFW_SCRATCH(reader, line_of, chunk->rows))
        return pfw_fail_memory(error);
    PFW_TRY(load_piece(reader, error));
    for (size_t at = 0; at < PFW_COUNT_OF(marks); at++)
        PFW_TRY(decode(reader, (pfw_stored_column)(PFW_COLUMN_MARK_ROW + at), chunk->mark_count,
                       &marks[at], error));

    uint32_t lines_ahead = 0;
    for (size_t mark = 0, row = 0; mark <= chunk->mark_count; mark++) {
        uint64_t count = mark < chunk->mark_count ? (uint64_t)marks[0][mark] : chunk->rows - row;

        if (count > chunk->rows - row)
            return damaged(reader, error);
        for (; count; count--, row++)
            line_of[row] = (uint32_t)row + lines_ahead;
        if (mark < chunk->mark_count) {
            lines_ahead += (uint32_t)marks[1][mark];
            start_of[row] = (uint32_t)marks[2][mark];
        }
    }
    chunk->line_of = line_of;
    chunk->start_of = start_of;
    return PFW_OK;
}
