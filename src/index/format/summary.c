#include "index/format/summary.h"

#include "trace/kernels.h"
#include "trace/series.h"

const pfw_column_summary *pfw_summary_column(const pfw_series_summary *summary, uint32_t id)
{
    size_t low = 0;

    for (size_t high = summary->column_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (summary->columns[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < summary->column_count && summary->columns[low].id == id ? &summary->columns[low]
                                                                         : NULL;
}

static bool has_number_bounds(unsigned flags)
{
    return flags & (PFW_COLUMN_HAS_NUMBERS | PFW_COLUMN_HAS_FRACTIONS);
}

static void put_bounds(pfw_buffer *out, pfw_bounds bounds)
{
    pfw_put_signed(out, bounds.least);
    pfw_put_unsigned(out, (uint64_t)bounds.most - (uint64_t)bounds.least);
}

static void put_piece(pfw_buffer *out, const pfw_column_piece *stored)
{
    pfw_piece_put(out, stored->piece);
    pfw_put_unsigned(out, stored->rest);
}

static void put_column(pfw_buffer *out, const pfw_column_summary *column, uint32_t least_id)
{
    pfw_put_unsigned(out, column->id - least_id);
    pfw_put_unsigned(out, column->flags);
    if (has_number_bounds(column->flags))
        put_bounds(out, column->numbers);
    if (column->flags & PFW_COLUMN_HAS_TEXTS)
        put_bounds(out, column->texts);
    if (column->flags & PFW_COLUMN_IS_STORED)
        put_piece(out, &column->values);
    if (column->flags & PFW_COLUMN_IS_MAPPED)
        put_piece(out, &column->map);
}

void pfw_series_summary_put(pfw_buffer *out, const pfw_series_summary *summary, pfw_buffer *scratch)
{
    const pfw_entry *entry = &summary->entry;

    scratch->length = 0;
    pfw_put_unsigned(scratch, entry->calls - entry->rows);
    pfw_put_signed(scratch, (int64_t)((uint64_t)entry->last_end - (uint64_t)entry->ts.most));
    pfw_put_wide(scratch, (pfw_unsigned_wide)entry->dur_sum);
    pfw_put_wide(scratch, (pfw_unsigned_wide)entry->size_sum);
    pfw_put_wide(scratch, entry->dur_squares.low);
    pfw_put_wide(scratch, entry->dur_squares.high);
    pfw_put_unsigned(scratch, summary->column_count);
    for (size_t at = 0; at < summary->column_count; at++)
        put_column(scratch, &summary->columns[at], at ? summary->columns[at - 1].id + 1 : 0);

    pfw_put_unsigned(out, entry->series);
    pfw_put_unsigned(out, entry->rows);
    pfw_put_string(out, pfw_buffer_bytes(scratch));
    out->failed |= scratch->failed;
}

static inline pfw_bounds get_bounds(pfw_wire *in)
{
    pfw_bounds bounds = {.least = pfw_get_signed(in)};

    bounds.most = (int64_t)((uint64_t)bounds.least + pfw_get_unsigned(in));
    if (bounds.most < bounds.least)
        pfw_wire_fail(in);
    return bounds;
}

static inline void get_piece(pfw_wire *in, pfw_column_piece *stored)
{
    stored->piece = pfw_piece_get(in);
    stored->rest = pfw_get_unsigned(in);
}

/* Sums and differences of two values of an event's own fields must fit, and each row has one. */
static bool is_possible(const pfw_column_summary *column)
{
    unsigned kinds = column->flags & ~PFW_COLUMN_PLACES;

    if (column->flags & PFW_COLUMN_HAS_TEXTS &&
        (column->texts.least < 0 || column->texts.most >= UINT32_MAX))
        return false;
    if (column->id == PFW_COLUMN_FILE)
        return kinds == PFW_COLUMN_HAS_TEXTS;
    if (column->id > PFW_COLUMN_SIZE_MOST)
        return kinds != PFW_COLUMN_HAS_NUMBERS || pfw_cell_is_integer(column->numbers.least);
    return kinds == PFW_COLUMN_HAS_NUMBERS && column->numbers.most < PFW_INTEGER_LIMIT &&
           column->numbers.least > (column->id == PFW_COLUMN_CALLS ? 0 : -PFW_INTEGER_LIMIT / 2);
}

static void get_column(pfw_wire *in, pfw_column_summary *column, uint64_t least_id)
{
    uint64_t step = pfw_get_unsigned(in);

    column->id = (uint32_t)(least_id + step);
    column->flags = (unsigned)pfw_get_unsigned(in);
    column->numbers = has_number_bounds(column->flags) ? get_bounds(in) : PFW_NO_BOUNDS;
    column->texts = column->flags & PFW_COLUMN_HAS_TEXTS ? get_bounds(in) : PFW_NO_BOUNDS;
    if (column->flags & PFW_COLUMN_IS_STORED)
        get_piece(in, &column->values);
    if (column->flags & PFW_COLUMN_IS_MAPPED)
        get_piece(in, &column->map);
    if (step >= UINT32_MAX - least_id || !is_possible(column))
        pfw_wire_fail(in);
}

void pfw_series_summary_bound(pfw_series_summary *summary)
{
    pfw_entry *entry = &summary->entry;

    entry->tid = entry->ts = entry->dur = entry->size = (pfw_bounds){0, 0};
    for (size_t at = 0; at < summary->column_count; at++) {
        pfw_bounds numbers = summary->columns[at].numbers;

        /* The extremes of aggregated rows come after their means, and replace those. */
        switch (summary->columns[at].id) {
        case PFW_COLUMN_TID:
            entry->tid = numbers;
            break;
        case PFW_COLUMN_TS:
            entry->ts = numbers;
            break;
        case PFW_COLUMN_DUR:
        case PFW_COLUMN_DUR_LEAST:
            entry->dur = numbers;
            break;
        case PFW_COLUMN_SIZE:
        case PFW_COLUMN_SIZE_LEAST:
            entry->size = numbers;
            break;
        case PFW_COLUMN_DUR_MOST:
            entry->dur.most = numbers.most;
            break;
        case PFW_COLUMN_SIZE_MOST:
            entry->size.most = numbers.most;
            break;
        default:
            break;
        }
    }
}

/* A bit for each of the first columns that a series with these flags must have. */
static unsigned needed_columns(unsigned flags)
{
    return 1U << PFW_COLUMN_TS | (flags & PFW_SERIES_HAS_TID ? 1U << PFW_COLUMN_TID : 0) |
           (flags & PFW_SERIES_HAS_DUR ? 1U << PFW_COLUMN_DUR : 0) |
           (flags & PFW_SERIES_HAS_SIZE ? 1U << PFW_COLUMN_SIZE : 0) |
           (flags & PFW_SERIES_HAS_FILE ? 1U << PFW_COLUMN_FILE : 0) |
           (flags & PFW_SERIES_AGGREGATED ? 1U << PFW_COLUMN_CALLS : 0);
}

__attribute__((flatten)) pfw_status pfw_series_summary_get(pfw_series_summary *summary,
                                                           const pfw_stored_series *stored,
                                                           unsigned flags, uint32_t last_id,
                                                           pfw_arena *storage)
{
    pfw_wire in = pfw_wire_over(stored->rest);
    pfw_entry *entry = &summary->entry;
    unsigned found = 0;

    entry->series = stored->series;
    entry->rows = stored->rows;
    entry->calls = stored->rows + pfw_get_unsigned(&in);
    uint64_t past_last_start = (uint64_t)pfw_get_signed(&in);
    entry->dur_sum = (pfw_wide)pfw_get_wide(&in);
    entry->size_sum = (pfw_wide)pfw_get_wide(&in);
    entry->dur_squares.low = pfw_get_wide(&in);
    entry->dur_squares.high = pfw_get_wide(&in);

    size_t count = pfw_get_unsigned(&in);
    if (count > in.left)
        return PFW_DAMAGED;

    pfw_column_summary *columns = pfw_arena_room(storage, count, sizeof *columns);
    if (!columns)
        return PFW_NO_MEMORY;
    for (size_t at = 0; at < count && !in.failed; at++) {
        get_column(&in, &columns[at], at ? (uint64_t)columns[at - 1].id + 1 : 0);
        if (columns[at].id >= PFW_COLUMN_FIRST_KEY && columns[at].id >= last_id)
            count = at + 1;
        found |= columns[at].id <= PFW_COLUMN_CALLS ? 1U << columns[at].id : 0;
    }
    if (in.failed || entry->calls < entry->rows || found != needed_columns(flags))
        return PFW_DAMAGED;

    summary->columns = columns;
    summary->column_count = count;
    pfw_series_summary_bound(summary);
    entry->last_end = (int64_t)((uint64_t)entry->ts.most + past_last_start);
    return entry->last_end > -PFW_INTEGER_LIMIT ? PFW_OK : PFW_DAMAGED;
}
