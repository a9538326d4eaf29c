#include "index/build/encoder.h"

#include "index/format/columns.h"
#include "index/format/lanes.h"
#include "sketch/bloom.h"

void pfw_encoder_free(pfw_encoder *encoder)
{
    pfw_summary_free(&encoder->summary);
    free(encoder->flags.items);
    pfw_buffer_free(&encoder->columns);
    pfw_buffer_free(&encoder->lanes);
    pfw_buffer_free(&encoder->window);
    pfw_buffer_free(&encoder->bloom);
    pfw_codec_free(&encoder->codec);
    free(encoder->values.items);
}

static void add_column(pfw_encoder *encoder, const int64_t *values, size_t count,
                       pfw_packing packing)
{
    pfw_codec_put_integers(&encoder->codec, &encoder->columns, values, count, packing);
}

static void add_series(pfw_encoder *encoder, const pfw_parsed *parsed)
{
    int64_t *values = encoder->values.items;

    for (size_t row = 0, rows = parsed->rows; row < rows; row++)
        values[row] = parsed->series[row];
    add_column(encoder, values, parsed->rows, PFW_PACK_REPEATS);
}

static void add_threads(pfw_encoder *encoder, const pfw_parsed *parsed)
{
    const pfw_entry *entries = encoder->summary.entries.items;
    int64_t *values = encoder->values.items;
    size_t rows = 0; /* a column of zeros is empty, whatever its length */

    for (size_t at = 0; at < encoder->summary.entries.count; at++) {
        if (entries[at].tid.least != entries[at].tid.most)
            rows = parsed->rows;
    }
    for (size_t row = 0; row < rows; row++)
        values[row] = parsed->tid[row] - entries[parsed->series[row]].tid.least;
    add_column(encoder, values, rows, PFW_PACK_REPEATS);
}

static void add_gaps(pfw_encoder *encoder, const pfw_parsed *parsed)
{
    const uint64_t *ts = (const uint64_t *)parsed->ts_ns;
    const uint64_t *dur = (const uint64_t *)parsed->dur_ns;
    int64_t *values = encoder->values.items;

    values[0] = parsed->ts_ns[0] - encoder->summary.entries.items[0].ts.least;
    for (size_t row = 1, rows = parsed->rows; row < rows; row++)
        values[row] = (int64_t)(ts[row] - ts[row - 1] - dur[row - 1]);
    add_column(encoder, values, parsed->rows, PFW_PACK_NOISE);
}

static void add_aggregated(pfw_encoder *encoder, const pfw_parsed *parsed)
{
    for (size_t member = 0; member <= PFW_COLUMN_SIZE_MOST - PFW_COLUMN_CALLS; member++) {
        for (size_t at = 0; at < parsed->aggregated.count; at++)
            encoder->values.items[at] =
                *pfw_aggregated_member(&parsed->aggregated.items[at], member);
        add_column(encoder, encoder->values.items, parsed->aggregated.count, PFW_PACK_NOISE);
    }
}

static void add_marks(pfw_encoder *encoder, const pfw_parsed *parsed)
{
    size_t count = parsed->marks.count;
    int64_t *rows = encoder->values.items;
    int64_t *lines = rows + count;
    int64_t *starts = lines + count;
    pfw_mark previous = {0};

    for (size_t at = 0; at < count; at++) {
        pfw_mark mark = parsed->marks.items[at];

        rows[at] = mark.row - previous.row;
        lines[at] = (int64_t)(mark.line - previous.line) - rows[at];
        starts[at] = mark.start;
        previous = mark;
    }
    add_column(encoder, rows, count, PFW_PACK_NOISE);
    add_column(encoder, lines, count, PFW_PACK_NOISE);
    add_column(encoder, starts, count, PFW_PACK_NOISE);
}

static void add_sizes(pfw_encoder *encoder, const pfw_parsed *parsed)
{
    const unsigned *flags = encoder->flags.items;
    int64_t *values = encoder->values.items;
    size_t count = 0;

    for (size_t row = 0, rows = parsed->rows; row < rows; row++) {
        values[count] = parsed->sizes[row];
        count += (flags[parsed->series[row]] & PFW_SERIES_HAS_SIZE) != 0;
    }
    add_column(encoder, values, count, PFW_PACK_NOISE);
}

static void add_run_lengths(pfw_encoder *encoder, const pfw_parsed *parsed)
{
    for (size_t at = 0; at < parsed->file_runs.count; at++)
        encoder->values.items[at] = parsed->file_runs.items[at].rows;
    add_column(encoder, encoder->values.items, parsed->file_runs.count, PFW_PACK_NOISE);
}

void pfw_encoder_add_files(pfw_encoder *encoder, const pfw_parsed *parsed, const uint32_t *file_ids)
{
    for (size_t at = 0; at < parsed->file_runs.count; at++)
        encoder->values.items[at] = file_ids[parsed->file_runs.items[at].file];
    add_column(encoder, encoder->values.items, parsed->file_runs.count, PFW_PACK_NOISE);
}

static bool summarise(pfw_encoder *encoder, const pfw_parsed *parsed)
{
    size_t series_count = parsed->series_keys.keys.count;

    if (!PFW_RESERVE(encoder->flags, series_count))
        return false;
    for (size_t at = 0; at < series_count; at++)
        encoder->flags.items[at] = pfw_parsed_series(parsed, at).flags;
    return pfw_summary_of_batch(&encoder->summary, parsed, encoder->flags.items);
}

pfw_status pfw_encoder_encode(pfw_encoder *encoder, const pfw_parsed *parsed, pfw_chunk *chunk,
                              pfw_error *error)
{
    if (!summarise(encoder, parsed) ||
        !PFW_RESERVE(encoder->values, PFW_MAX(parsed->rows, 3 * parsed->marks.count)))
        return pfw_fail_memory(error);

    encoder->columns.length = 0;
    pfw_put_unsigned(&encoder->columns, parsed->marks.count);
    pfw_put_unsigned(&encoder->columns, parsed->file_runs.count);
    add_series(encoder, parsed);
    add_threads(encoder, parsed);
    add_column(encoder, parsed->dur_ns, parsed->rows, PFW_PACK_NOISE);
    add_gaps(encoder, parsed);
    add_sizes(encoder, parsed);
    add_aggregated(encoder, parsed);
    add_marks(encoder, parsed);
    add_run_lengths(encoder, parsed);

    encoder->lanes.length = 0;
    pfw_lanes_put(&encoder->codec, &encoder->lanes, parsed, &encoder->summary,
                  encoder->values.items);
    PFW_TRY(pfw_buffer_status(&encoder->lanes, error));

    encoder->bloom.length = 0;
    pfw_bloom_write(&encoder->bloom, parsed->arguments.hashes.items,
                    parsed->arguments.hashes.count);
    PFW_TRY(pfw_buffer_status(&encoder->bloom, error));

    encoder->window.length = 0;
    return pfw_chunk_pack_window(chunk, &encoder->window, error);
}
