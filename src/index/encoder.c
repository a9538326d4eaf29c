#include "index/encoder.h"

#include "index/columns.h"
#include "index/lanes.h"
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

static void add_series(pfw_encoder *encoder, const pfw_batch *batch)
{
    int64_t *values = encoder->values.items;

    for (size_t row = 0, rows = batch->rows; row < rows; row++)
        values[row] = batch->series[row];
    add_column(encoder, values, batch->rows, PFW_PACK_REPEATS);
}

static void add_threads(pfw_encoder *encoder, const pfw_batch *batch)
{
    const pfw_entry *entries = encoder->summary.entries.items;
    int64_t *values = encoder->values.items;
    size_t rows = 0; /* a column of zeros is empty, whatever its length */

    for (size_t at = 0; at < encoder->summary.entries.count; at++) {
        if (entries[at].tid.least != entries[at].tid.most)
            rows = batch->rows;
    }
    for (size_t row = 0; row < rows; row++)
        values[row] = batch->tid[row] - entries[batch->series[row]].tid.least;
    add_column(encoder, values, rows, PFW_PACK_REPEATS);
}

static void add_gaps(pfw_encoder *encoder, const pfw_batch *batch)
{
    const uint64_t *ts = (const uint64_t *)batch->ts_ns;
    const uint64_t *dur = (const uint64_t *)batch->dur_ns;
    int64_t *values = encoder->values.items;

    values[0] = batch->ts_ns[0] - encoder->summary.entries.items[0].ts.least;
    for (size_t row = 1, rows = batch->rows; row < rows; row++)
        values[row] = (int64_t)(ts[row] - ts[row - 1] - dur[row - 1]);
    add_column(encoder, values, batch->rows, PFW_PACK_NOISE);
}

static void add_aggregated(pfw_encoder *encoder, const pfw_batch *batch)
{
    for (size_t member = 0; member <= PFW_COLUMN_SIZE_MOST - PFW_COLUMN_CALLS; member++) {
        for (size_t at = 0; at < batch->aggregated.count; at++)
            encoder->values.items[at] =
                *pfw_aggregated_member(&batch->aggregated.items[at], member);
        add_column(encoder, encoder->values.items, batch->aggregated.count, PFW_PACK_NOISE);
    }
}

static void add_marks(pfw_encoder *encoder, const pfw_batch *batch)
{
    size_t count = batch->marks.count;
    int64_t *rows = encoder->values.items;
    int64_t *lines = rows + count;
    int64_t *starts = lines + count;
    pfw_mark previous = {0};

    for (size_t at = 0; at < count; at++) {
        pfw_mark mark = batch->marks.items[at];

        rows[at] = mark.row - previous.row;
        lines[at] = (int64_t)(mark.line - previous.line) - rows[at];
        starts[at] = mark.start;
        previous = mark;
    }
    add_column(encoder, rows, count, PFW_PACK_NOISE);
    add_column(encoder, lines, count, PFW_PACK_NOISE);
    add_column(encoder, starts, count, PFW_PACK_NOISE);
}

static void add_sizes(pfw_encoder *encoder, const pfw_batch *batch)
{
    const unsigned *flags = encoder->flags.items;
    int64_t *values = encoder->values.items;
    size_t count = 0;

    for (size_t row = 0, rows = batch->rows; row < rows; row++) {
        values[count] = batch->sizes[row];
        count += (flags[batch->series[row]] & PFW_SERIES_HAS_SIZE) != 0;
    }
    add_column(encoder, values, count, PFW_PACK_NOISE);
}

static void add_run_lengths(pfw_encoder *encoder, const pfw_batch *batch)
{
    for (size_t at = 0; at < batch->file_runs.count; at++)
        encoder->values.items[at] = batch->file_runs.items[at].rows;
    add_column(encoder, encoder->values.items, batch->file_runs.count, PFW_PACK_NOISE);
}

void pfw_encoder_add_files(pfw_encoder *encoder, const pfw_batch *batch, const uint32_t *file_ids)
{
    for (size_t at = 0; at < batch->file_runs.count; at++)
        encoder->values.items[at] = file_ids[batch->file_runs.items[at].file];
    add_column(encoder, encoder->values.items, batch->file_runs.count, PFW_PACK_NOISE);
}

static bool summarise(pfw_encoder *encoder, const pfw_batch *batch)
{
    size_t series_count = batch->series_keys.keys.count;

    if (!PFW_RESERVE(encoder->flags, series_count))
        return false;
    for (size_t at = 0; at < series_count; at++)
        encoder->flags.items[at] = pfw_batch_series(batch, at).flags;
    return pfw_summary_of_batch(&encoder->summary, batch, encoder->flags.items);
}

pfw_status pfw_encoder_encode(pfw_encoder *encoder, const pfw_batch *batch, pfw_chunk *chunk,
                              pfw_error *error)
{
    if (!summarise(encoder, batch) ||
        !PFW_RESERVE(encoder->values, PFW_MAX(batch->rows, 3 * batch->marks.count)))
        return pfw_fail_memory(error);

    encoder->columns.length = 0;
    pfw_put_unsigned(&encoder->columns, batch->marks.count);
    pfw_put_unsigned(&encoder->columns, batch->file_runs.count);
    add_series(encoder, batch);
    add_threads(encoder, batch);
    add_column(encoder, batch->dur_ns, batch->rows, PFW_PACK_NOISE);
    add_gaps(encoder, batch);
    add_sizes(encoder, batch);
    add_aggregated(encoder, batch);
    add_marks(encoder, batch);
    add_run_lengths(encoder, batch);

    encoder->lanes.length = 0;
    pfw_lanes_put(&encoder->codec, &encoder->lanes, batch, &encoder->summary,
                  encoder->values.items);
    PFW_TRY(pfw_buffer_status(&encoder->lanes, error));

    encoder->bloom.length = 0;
    pfw_bloom_write(&encoder->bloom, batch->arguments.hashes.items, batch->arguments.hashes.count);
    PFW_TRY(pfw_buffer_status(&encoder->bloom, error));

    encoder->window.length = 0;
    return pfw_chunk_pack_window(chunk, &encoder->window, error);
}
