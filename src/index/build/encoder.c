#include "index/build/encoder.h"

#include "index/format/row_order.h"
#include "sketch/bloom.h"

/* A chunk's rows with each series together, in recorded order. */
typedef struct {
    const pfw_parsed *parsed;
    uint32_t *flags;          /* by series */
    uint32_t *ends;           /* by series: where its rows end */
    uint32_t *first_argument; /* by series, and next_argument by argument: a list, or PFW_NO_ID */
    uint32_t *next_argument;
    int64_t *columns[PFW_COLUMN_FILE + 1];
    int64_t *aggregated; /* each row's place in the chunk's list of those */
    int64_t *spare;
} sorted_rows;

void pfw_encoder_free(pfw_encoder *encoder)
{
    free(encoder->series.items);
    pfw_column_encoder_free(&encoder->columns);
    pfw_buffer_free(&encoder->order);
    pfw_buffer_free(&encoder->window);
    pfw_buffer_free(&encoder->bloom);
    pfw_codec_free(&encoder->codec);
    free(encoder->indexes.items);
    free(encoder->values.items);
    pfw_buffer_free(&encoder->scratch);
}

static bool make_room(pfw_encoder *encoder, sorted_rows *sorted)
{
    size_t rows = sorted->parsed->rows;
    size_t series_count = sorted->parsed->series_keys.keys.count;
    size_t argument_count = pfw_arguments_count(&sorted->parsed->arguments);

    if (!PFW_RESERVE(encoder->series, series_count) ||
        !PFW_RESERVE(encoder->indexes, 3 * series_count + argument_count) ||
        !PFW_RESERVE(encoder->values, (PFW_COUNT_OF(sorted->columns) + 2) * rows))
        return false;

    encoder->series.count = series_count;
    sorted->flags = encoder->indexes.items;
    sorted->ends = sorted->flags + series_count;
    sorted->first_argument = sorted->ends + series_count;
    sorted->next_argument = sorted->first_argument + series_count;
    for (size_t column = 0; column < PFW_COUNT_OF(sorted->columns); column++)
        sorted->columns[column] = encoder->values.items + column * rows;
    sorted->aggregated = sorted->columns[PFW_COLUMN_FILE] + rows;
    sorted->spare = sorted->aggregated + rows;
    return true;
}

/* A counting sort. first_argument serves meanwhile for where each series begins. */
static void sort_rows(sorted_rows *sorted)
{
    const pfw_parsed *parsed = sorted->parsed;
    const uint32_t *series = parsed->series;
    uint32_t *restrict ends = sorted->ends;
    const uint32_t *place_of_row = parsed->places;
    size_t series_count = parsed->series_keys.keys.count;
    size_t rows = parsed->rows;

    for (uint32_t at = 0, begin = 0; at < series_count; at++) {
        uint32_t count = parsed->series_rows.items[at];

        sorted->first_argument[at] = begin;
        ends[at] = begin += count;
    }

    const uint32_t *restrict begins = sorted->first_argument;
    const sorted_rows into = *sorted;
    const pfw_parsed from = {.tid = parsed->tid,
                             .ts_ns = parsed->ts_ns,
                             .dur_ns = parsed->dur_ns,
                             .sizes = parsed->sizes,
                             .files = parsed->files};
    for (size_t row = 0; row < rows; row++) {
        size_t place = begins[series[row]] + place_of_row[row];

        into.columns[PFW_COLUMN_TID][place] = from.tid[row];
        into.columns[PFW_COLUMN_TS][place] = from.ts_ns[row];
        into.columns[PFW_COLUMN_DUR][place] = from.dur_ns[row];
        into.columns[PFW_COLUMN_SIZE][place] = from.sizes[row];
        into.columns[PFW_COLUMN_FILE][place] = from.files[row];
    }
    for (size_t row = 0, next = 0; parsed->aggregated.count && row < rows; row++) {
        if (sorted->flags[series[row]] & PFW_SERIES_AGGREGATED)
            sorted->aggregated[begins[series[row]] + place_of_row[row]] = (int64_t)next++;
    }
}

static void list_arguments(sorted_rows *sorted)
{
    const pfw_arguments *arguments = &sorted->parsed->arguments;

    memset(sorted->first_argument, UINT8_MAX,
           sorted->parsed->series_keys.keys.count * sizeof *sorted->first_argument);
    for (size_t left = pfw_arguments_count(arguments); left; left--) {
        uint32_t *first = &sorted->first_argument[arguments->columns.items[left - 1].series];

        sorted->next_argument[left - 1] = *first;
        *first = (uint32_t)left - 1;
    }
}

PFW_VECTORISED static int64_t find_last_end(const int64_t *ts_ns, const int64_t *dur_ns,
                                            size_t count)
{
    int64_t last = INT64_MIN;

    for (size_t at = 0; at < count; at++)
        last = PFW_MAX(last, ts_ns[at] + dur_ns[at]);
    return last;
}

/* Sums follow from the counts of values, which are far fewer than the rows. */
static void add_up(const pfw_column_encoder *columns, pfw_wide *sum, pfw_squares *squares)
{
    const pfw_encoded_column *column = &columns->list.items[columns->list.count - 1];

    for (size_t at = 0; !columns->failed && at < column->count_count; at++) {
        pfw_value_count counted = columns->counts.items[column->first_count + at];

        *sum += (pfw_wide)counted.cell * counted.rows;
        if (squares)
            pfw_squares_add_many(squares, counted.cell, counted.rows);
    }
}

static void add_aggregated(pfw_column_encoder *columns, const sorted_rows *sorted, size_t first,
                           unsigned flags, pfw_entry *entry)
{
    pfw_aggregated *all = sorted->parsed->aggregated.items;

    for (pfw_column_id id = PFW_COLUMN_CALLS; id <= PFW_COLUMN_SIZE_MOST; id++) {
        if (id > PFW_COLUMN_CALLS &&
            !(flags & (id < PFW_COLUMN_SIZE_SUM ? PFW_SERIES_HAS_DUR : PFW_SERIES_HAS_SIZE)))
            continue;
        for (size_t at = 0; at < entry->rows; at++)
            sorted->spare[at] =
                *pfw_aggregated_member(&all[sorted->aggregated[first + at]], id - PFW_COLUMN_CALLS);
        pfw_column_encode_field(columns, id, sorted->spare, false);
    }

    *entry = (pfw_entry){.series = entry->series, .rows = entry->rows, .ts = entry->ts};
    for (size_t at = 0; at < entry->rows; at++) {
        const pfw_aggregated *row = &all[sorted->aggregated[first + at]];

        entry->calls += (uint64_t)row->calls;
        entry->dur_sum += row->dur.sum;
        entry->size_sum += row->size.sum;
        pfw_squares_add_even(&entry->dur_squares, row->dur.sum, row->calls);
    }
}

static void add_fields(pfw_column_encoder *columns, const sorted_rows *sorted, size_t first,
                       unsigned flags, pfw_entry *entry)
{
    if (flags & PFW_SERIES_HAS_TID)
        pfw_column_encode_field(columns, PFW_COLUMN_TID, sorted->columns[PFW_COLUMN_TID] + first,
                                true);
    pfw_column_encode_field(columns, PFW_COLUMN_TS, sorted->columns[PFW_COLUMN_TS] + first, false);
    if (!columns->failed)
        entry->ts = columns->list.items[columns->list.count - 1].summary.numbers;
    if (flags & PFW_SERIES_HAS_DUR) {
        pfw_column_encode_field(columns, PFW_COLUMN_DUR, sorted->columns[PFW_COLUMN_DUR] + first,
                                true);
        add_up(columns, &entry->dur_sum, &entry->dur_squares);
    }
    if (flags & PFW_SERIES_HAS_SIZE) {
        pfw_column_encode_field(columns, PFW_COLUMN_SIZE, sorted->columns[PFW_COLUMN_SIZE] + first,
                                true);
        add_up(columns, &entry->size_sum, NULL);
    }
    if (flags & PFW_SERIES_HAS_FILE)
        pfw_column_encode_files(columns, sorted->columns[PFW_COLUMN_FILE] + first);
    if (flags & PFW_SERIES_AGGREGATED)
        add_aggregated(columns, sorted, first, flags, entry);
}

static void add_series(pfw_encoder *encoder, const sorted_rows *sorted, uint32_t series,
                       pfw_arguments *arguments)
{
    pfw_column_encoder *columns = &encoder->columns;
    pfw_series_summary *summary = &encoder->series.items[series];
    size_t first = series ? sorted->ends[series - 1] : 0;
    size_t rows = sorted->ends[series] - first;
    size_t first_column = columns->list.count;
    const int64_t *ts_ns = sorted->columns[PFW_COLUMN_TS] + first;

    *summary = (pfw_series_summary){.entry = {.series = series, .rows = rows, .calls = rows}};
    pfw_column_encoder_start_series(columns, rows, sorted->columns[PFW_COLUMN_DUR] + first,
                                    sorted->columns[PFW_COLUMN_SIZE] + first);
    add_fields(columns, sorted, first, sorted->flags[series], &summary->entry);
    for (uint32_t at = sorted->first_argument[series]; at != PFW_NO_ID;
         at = sorted->next_argument[at])
        pfw_column_encode_argument(columns, arguments, &arguments->columns.items[at]);

    summary->column_count = columns->list.count - first_column;
    summary->entry.last_end =
        sorted->flags[series] & PFW_SERIES_AGGREGATED
            ? summary->entry.ts.most
            : find_last_end(ts_ns, sorted->columns[PFW_COLUMN_DUR] + first, rows);
}

pfw_status pfw_encoder_encode(pfw_encoder *encoder, pfw_parsed *parsed, pfw_chunk *chunk,
                              pfw_error *error)
{
    pfw_column_encoder *columns = &encoder->columns;
    sorted_rows sorted = {.parsed = parsed};

    if (!make_room(encoder, &sorted))
        return pfw_fail_memory(error);
    for (size_t series = 0; series < encoder->series.count; series++)
        sorted.flags[series] = pfw_parsed_series(parsed, series).flags;
    sort_rows(&sorted);
    list_arguments(&sorted);

    pfw_column_encoder_start(columns, parsed);
    for (uint32_t series = 0; series < encoder->series.count && !columns->failed; series++)
        add_series(encoder, &sorted, series, &parsed->arguments);

    encoder->order.length = encoder->bloom.length = encoder->window.length = 0;
    pfw_row_order_put(columns->kernels, &encoder->codec, &encoder->order, parsed,
                      &encoder->scratch);
    pfw_bloom_write(&encoder->bloom, columns->hashes.items, columns->hashes.count);
    if (columns->failed || columns->bytes.failed || encoder->order.failed || encoder->bloom.failed)
        return pfw_fail_memory(error);
    return pfw_chunk_pack_window(chunk, &encoder->window, error);
}
