/* One thread's view of the chunk in hand. Columns and text are read when first asked for, and last
 * until the next chunk. */
#ifndef PFW_SCAN_CHUNK_READER_H
#define PFW_SCAN_CHUNK_READER_H

#include "gzip/fetcher.h"
#include "index/format/columns.h"
#include "scan/planner.h"
#include "trace/kernels.h"

/* Some of a chunk's rows, ascending. */
typedef struct {
    const uint32_t *rows; /* NULL for all of them */
    size_t count;
} pfw_row_set;

static inline uint32_t pfw_row_at(pfw_row_set set, size_t position)
{
    return set.rows ? set.rows[position] : (uint32_t)position;
}

/* What is known so far of the chunk in hand. Arrays have an item for each row. */
typedef struct {
    uint64_t number;
    size_t rows;
    pfw_row_set selected; /* read its rows through pfw_chunk_selected */
    uint32_t *selection;  /* room for selected.rows */
    bool is_unlisted;     /* selected has its count, but not yet its rows */

    bool has_columns;
    uint64_t mark_count;
    uint64_t run_count;
    pfw_bytes stored[PFW_COLUMN_COUNT];
    const uint32_t *part_of;
    const pfw_cell *cells[PFW_FIELD_ARGUMENT]; /* of the fields that are each event's own */
    const int64_t *durations;                  /* 0 where there is none */
    const pfw_aggregated **aggregated;

    const pfw_cell **arguments; /* by position in the summary, each once it is decoded */

    const uint32_t *line_of;
    const uint32_t *start_of; /* as in pfw_mark */
    uint32_t *line_ends;
    size_t lines_split;
    pfw_bytes text; /* as far as it is inflated */
} pfw_chunk_state;

/* Empty when zeroed, but for the judge's question. */
typedef struct pfw_chunk_reader {
    pfw_judge judge; /* has the chunk's parts */
    pfw_chunk_state chunk;
    pfw_arena scratch;
    pfw_buffer columns;
    pfw_buffer lanes;

    const pfw_kernels *kernels;
    pfw_fetcher *fetcher;
    pfw_buffer window;
    pfw_buffer path;
    size_t open_trace; /* 1 more than the trace that descriptor reads; 0 for none */
    int descriptor;
    pfw_json json;
    pfw_buffer unescaped;
} pfw_chunk_reader;

void pfw_chunk_reader_free(pfw_chunk_reader *reader);

/* Selects a chunk's events, and hands them to the consumer. */
PFW_MUST_USE pfw_status pfw_chunk_reader_run(pfw_chunk_reader *reader, const pfw_chunk_task *chunk,
                                             const pfw_task *task, pfw_error *error);

/* Room for count items until the next chunk, or NULL. */
#define PFW_SCRATCH(reader, pointer, count)                                                        \
    ((pointer) = pfw_arena_room(&(reader)->scratch, (count), sizeof *(pointer)))

/* From the columns (chunk_columns.c). Each fills the member of reader->chunk of its name. */

PFW_MUST_USE pfw_status pfw_chunk_part_of(pfw_chunk_reader *reader, pfw_error *error);
PFW_MUST_USE pfw_status pfw_chunk_aggregated(pfw_chunk_reader *reader, pfw_error *error);
PFW_MUST_USE pfw_status pfw_chunk_line_of(pfw_chunk_reader *reader, pfw_error *error);

/* For any of an event's own fields but start and arguments. The cells of file are ids in the
 * extent, which the caller checks. */
PFW_MUST_USE pfw_status pfw_chunk_cells(pfw_chunk_reader *reader, pfw_field_id field,
                                        pfw_error *error);

/* The same cells, and any others that are by row, for the selected rows alone. */
PFW_MUST_USE pfw_status pfw_chunk_selected_cells(pfw_chunk_reader *reader, pfw_field_id field,
                                                 const pfw_cell **cells, pfw_error *error);
PFW_MUST_USE pfw_status pfw_chunk_gather(pfw_chunk_reader *reader, const pfw_cell *all,
                                         const pfw_cell **cells, pfw_error *error);

/* From the lanes (chunk_lanes.c): an argument's cells by row; NULL if only the text has it. */
PFW_MUST_USE pfw_status pfw_chunk_integer_argument(pfw_chunk_reader *reader, pfw_bytes key,
                                                   const pfw_cell **cells, pfw_error *error);

/* From the text (chunk_text.c). */

PFW_MUST_USE pfw_status pfw_chunk_lines(pfw_chunk_reader *reader, pfw_row_set set, pfw_bytes *lines,
                                        pfw_error *error);

/* Gives each row's argument as text, with NULL data where it is missing. If spelling is not empty,
 * an argument may count as missing when its line does not hold that. */
PFW_MUST_USE pfw_status pfw_chunk_argument(pfw_chunk_reader *reader, pfw_row_set set, pfw_bytes key,
                                           pfw_bytes spelling, pfw_bytes *texts, pfw_error *error);

/* From both (argument_spreads.c): overrules the truth, by row, of a test of an argument where a row
 * of several calls has KEY_min and KEY_max in its place. */
PFW_MUST_USE pfw_status pfw_chunk_test_spreads(pfw_chunk_reader *reader, const pfw_test *test,
                                               pfw_row_set set, unsigned char *truth,
                                               pfw_error *error);

/* From both (row_filter.c): sets reader->chunk.selected by the parts' fates. */
PFW_MUST_USE pfw_status pfw_chunk_select(pfw_chunk_reader *reader, pfw_error *error);

/* Lists the selected rows, which many questions never need. */
pfw_row_set pfw_chunk_selected(pfw_chunk_reader *reader);

#endif
