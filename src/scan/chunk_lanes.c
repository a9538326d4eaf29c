/* Decodes a chunk's stored lanes (index/lanes.h) into an argument's cell for each row. */
#include "index/format/lanes.h"
#include "scan/chunk_reader.h"

/* Where the next rows of a part find their values. */
typedef struct {
    const int64_t *next;
    size_t stride; /* 0 for a part whose rows all miss the argument */
} feed;

static pfw_status damaged(const pfw_chunk_reader *reader, pfw_error *error)
{
    return pfw_fail_extent(error, reader->judge.view->head.extent, "lane");
}

static pfw_status decode(pfw_chunk_reader *reader, pfw_bytes column, size_t count, bool is_steps,
                         int64_t **values, pfw_error *error)
{
    pfw_judge *judge = &reader->judge;

    if (!PFW_SCRATCH(reader, *values, count))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_head_explain(&judge->view->head,
                             pfw_codec_get_integers(&judge->codec, column, *values, count), "lane",
                             error));

    uint64_t *sums = (uint64_t *)*values;
    for (size_t at = 1; is_steps && at < count; at++)
        sums[at] += sums[at - 1];
    return PFW_OK;
}

static pfw_status place_sparse(pfw_chunk_reader *reader, const pfw_stored_lane *lane,
                               pfw_cell *cells, pfw_error *error)
{
    int64_t *rows;
    int64_t *values;

    PFW_TRY(decode(reader, lane->rows, lane->count, true, &rows, error));
    PFW_TRY(
        decode(reader, lane->values, lane->count, lane->form == PFW_LANE_STEPS, &values, error));
    for (size_t at = 0; at < lane->count; at++) {
        if ((uint64_t)rows[at] >= reader->chunk.rows)
            return damaged(reader, error);
        cells[rows[at]] = values[at];
    }
    return PFW_OK;
}

static pfw_status place_sizes(pfw_chunk_reader *reader, uint64_t part, pfw_cell *cells,
                              pfw_error *error)
{
    PFW_TRY(pfw_chunk_cells(reader, PFW_FIELD_SIZE, error));

    const pfw_cell *sizes = reader->chunk.cells[PFW_FIELD_SIZE];
    const uint32_t *part_of = reader->chunk.part_of;
    for (size_t row = 0, rows = reader->chunk.rows; row < rows; row++)
        cells[row] ^= (cells[row] ^ sizes[row]) & -(int64_t)(part_of[row] == part);
    return PFW_OK;
}

/* Reads the argument's lanes: without cells those that feed a whole part, and with them the others.
 * A part that is not selected is left missing. */
static pfw_status read_lanes(pfw_chunk_reader *reader, size_t argument, feed *feeds,
                             pfw_cell *cells, pfw_error *error)
{
    const pfw_judge *judge = &reader->judge;
    pfw_bytes piece = pfw_buffer_bytes(&reader->lanes);

    for (pfw_wire in = pfw_wire_over(piece); in.left;) {
        pfw_stored_lane lane;
        int64_t *values;

        pfw_lane_get(&in, piece, &lane);
        if (in.failed || lane.part >= judge->parts.count || lane.count > reader->chunk.rows)
            return damaged(reader, error);
        if (lane.argument != argument || judge->fates.items[lane.part] < PFW_FATE_ALL_ROWS)
            continue;

        bool is_feed = !lane.count && lane.form != PFW_LANE_SIZES;
        if (cells && !is_feed)
            PFW_TRY(lane.count ? place_sparse(reader, &lane, cells, error)
                               : place_sizes(reader, lane.part, cells, error));
        if (cells || !is_feed)
            continue;
        PFW_TRY(decode(reader, lane.values, judge->parts.items[lane.part].entry->rows,
                       lane.form == PFW_LANE_STEPS, &values, error));
        feeds[lane.part] = (feed){values, 1};
    }
    return PFW_OK;
}

static pfw_status load_argument(pfw_chunk_reader *reader, size_t argument, const pfw_cell **result,
                                pfw_error *error)
{
    static const pfw_cell missing = PFW_MISSING;
    feed *feeds;
    pfw_cell *cells;

    if (!PFW_SCRATCH(reader, feeds, reader->judge.parts.count) ||
        !PFW_SCRATCH(reader, cells, reader->chunk.rows))
        return pfw_fail_memory(error);
    for (size_t part = 0; part < reader->judge.parts.count; part++)
        feeds[part] = (feed){&missing, 0};

    PFW_TRY(pfw_chunk_part_of(reader, error));
    PFW_TRY(read_lanes(reader, argument, feeds, NULL, error));

    const uint32_t *part_of = reader->chunk.part_of;
    for (size_t row = 0, rows = reader->chunk.rows; row < rows; row++) {
        feed *from = &feeds[part_of[row]];

        cells[row] = *from->next;
        from->next += from->stride;
    }
    *result = cells;
    return read_lanes(reader, argument, feeds, cells, error);
}

pfw_status pfw_chunk_integer_argument(pfw_chunk_reader *reader, pfw_bytes key,
                                      const pfw_cell **cells, pfw_error *error)
{
    pfw_judge *judge = &reader->judge;
    pfw_chunk_state *chunk = &reader->chunk;
    const pfw_argument_entry *argument =
        pfw_summary_argument(&judge->summary, pfw_extent_view_key(judge->view, key));

    *cells = NULL;
    if (!argument || argument->flags & PFW_ARGUMENT_IN_TEXT)
        return PFW_OK;

    if (!chunk->arguments) {
        chunk->arguments =
            pfw_arena_array(&reader->scratch, judge->summary.arguments.count, sizeof(void *));
        if (!chunk->arguments)
            return pfw_fail_memory(error);
        PFW_TRY(pfw_judge_read(judge, judge->node->lanes, &reader->lanes, error));
    }

    size_t position = (size_t)(argument - judge->summary.arguments.items);
    if (!chunk->arguments[position])
        PFW_TRY(load_argument(reader, position, &chunk->arguments[position], error));
    *cells = chunk->arguments[position];
    return PFW_OK;
}
