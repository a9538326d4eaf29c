#include "index/format/row_order.h"

/* A row's series takes whole bytes, since zstd then finds the patterns in which calls repeat. */
static size_t bytes_a_row(size_t series_count)
{
    return series_count <= 1 ? 0 : series_count <= 1 << 8 ? 1 : series_count <= 1 << 16 ? 2 : 3;
}

enum {
    MARK_MEMBERS = 3,
    MOST_SEARCHED = 32,
    SEARCHED_AT_ONCE = 64,
};

static void put_marks(const pfw_integer_kernels *kernels, pfw_buffer *out, const pfw_parsed *parsed,
                      pfw_buffer *scratch)
{
    size_t count = parsed->marks.count;
    int64_t *values = (int64_t *)pfw_buffer_room(scratch, MARK_MEMBERS * count * sizeof *values);

    if (!values)
        return;
    for (size_t at = 0; at < count; at++) {
        pfw_mark mark = parsed->marks.items[at];

        values[at] = mark.row;
        values[count + at] = (int64_t)mark.line - mark.row;
        values[2 * count + at] = mark.start;
    }
    for (size_t member = 0; member < MARK_MEMBERS; member++)
        pfw_column_put_map(kernels, out, values + member * count, count);
}

void pfw_row_order_put(const pfw_integer_kernels *kernels, pfw_codec *codec, pfw_buffer *out,
                       const pfw_parsed *parsed, pfw_buffer *scratch)
{
    size_t width = bytes_a_row(parsed->series_keys.keys.count);
    size_t rows = parsed->rows;

    scratch->length = 0;
    unsigned char *restrict bytes = (unsigned char *)pfw_buffer_room(scratch, width * rows);
    const uint32_t *restrict series = parsed->series;
    for (size_t plane = 0; bytes && plane < width; plane++) {
        for (size_t row = 0; row < rows; row++)
            bytes[plane * rows + row] = (unsigned char)(series[row] >> 8 * plane);
    }
    if (bytes)
        pfw_codec_put_bytes(codec, out, (pfw_bytes){scratch->data, width * rows}, PFW_PACK_REPEATS);
    put_marks(kernels, out, parsed, scratch);
    out->failed |= scratch->failed;
}

pfw_status pfw_row_order_get(const pfw_column_decoder *decoder, pfw_codec *codec, pfw_bytes bytes,
                             pfw_buffer *scratch, pfw_row_order *order)
{
    pfw_wire in = pfw_wire_over(bytes);
    size_t count = order->series_count;
    size_t width = bytes_a_row(count);
    size_t rows = order->first_of_series[count];

    PFW_TRY(pfw_codec_get_bytes(codec, &in, scratch));
    if (scratch->length != width * rows)
        return PFW_DAMAGED;
    order->marks = pfw_get_bytes(&in, in.left);

    unsigned char *planes = pfw_arena_room(decoder->storage, scratch->length + 1, 1);
    order->planes = planes ? memcpy(planes, scratch->data, scratch->length) : NULL;
    return planes ? PFW_OK : PFW_NO_MEMORY;
}

static pfw_status sort_rows(pfw_row_order *order, pfw_arena *storage)
{
    size_t count = order->series_count;
    size_t width = bytes_a_row(count);
    size_t rows = order->first_of_series[count];
    const unsigned char *planes = order->planes;
    const uint32_t *ends = order->first_of_series + 1;
    uint32_t *restrict next = pfw_arena_room(storage, count, sizeof *next);
    uint32_t *restrict row_of = pfw_arena_room(storage, rows, sizeof *row_of);

    if (!next || !row_of)
        return PFW_NO_MEMORY;
    memcpy(next, order->first_of_series, count * sizeof *next);
    for (size_t row = 0; row < rows; row++) {
        size_t series = width ? planes[row] : 0;

        for (size_t plane = 1; plane < width; plane++)
            series |= (size_t)planes[plane * rows + row] << 8 * plane;
        if (series >= count || next[series] == ends[series])
            return PFW_DAMAGED;
        row_of[next[series]++] = (uint32_t)row;
    }
    order->row_of = row_of;
    return PFW_OK;
}

static inline size_t count_in_block(const unsigned char *bytes, unsigned char wanted)
{
    unsigned char count = 0;

    for (size_t at = 0; at < SEARCHED_AT_ONCE; at++)
        count += bytes[at] == wanted;
    return count;
}

/* Finds a few rows by counting those of their series, a block at a time. */
static pfw_status search_rows(const pfw_row_order *order, unsigned char series,
                              const uint32_t *selected, size_t count, uint32_t *places)
{
    size_t rows = order->first_of_series[order->series_count];
    size_t row = 0;
    size_t seen = 0; /* of the series, before that row */

    for (size_t at = 0; at < count; at++) {
        size_t wanted = selected ? selected[at] : at;

        for (size_t more; row + SEARCHED_AT_ONCE <= rows &&
                          seen + (more = count_in_block(order->planes + row, series)) <= wanted;
             row += SEARCHED_AT_ONCE)
            seen += more;
        for (; row < rows && seen <= wanted; row++)
            seen += order->planes[row] == series;
        if (seen <= wanted)
            return PFW_DAMAGED;
        places[at] = (uint32_t)row - 1;
    }
    return PFW_OK;
}

pfw_status pfw_row_order_places(pfw_row_order *order, size_t series, const uint32_t *selected,
                                size_t count, pfw_arena *storage, pfw_arena *scratch,
                                const uint32_t **places)
{
    bool are_few =
        count <= MOST_SEARCHED && bytes_a_row(order->series_count) == 1 && !order->row_of;
    uint32_t *some = are_few || selected ? pfw_arena_room(scratch, count, sizeof *some) : NULL;

    *places = some;
    if (!some && (are_few || selected))
        return PFW_NO_MEMORY;
    if (are_few)
        return search_rows(order, (unsigned char)series, selected, count, some);
    if (!order->row_of)
        PFW_TRY(sort_rows(order, storage));

    const uint32_t *all = order->row_of + order->first_of_series[series];
    for (size_t at = 0; selected && at < count; at++)
        some[at] = all[selected[at]];
    *places = selected ? some : all;
    return PFW_OK;
}

static pfw_status get_marks(const pfw_column_decoder *decoder, pfw_bytes bytes, size_t rows,
                            int64_t *members[MARK_MEMBERS], size_t *count)
{
    pfw_wire in = pfw_wire_over(bytes);

    for (size_t member = 0; member < MARK_MEMBERS; member++) {
        size_t own = pfw_get_below(&in, rows + 2);

        if (member && own != *count)
            return PFW_DAMAGED;
        *count = own;
        members[member] = pfw_arena_room(decoder->storage, own + PFW_INTEGER_STEP, sizeof(int64_t));
        if (!members[member])
            return PFW_NO_MEMORY;
        pfw_get_packed(decoder->kernels, &in, members[member], own);
    }
    return in.failed ? PFW_DAMAGED : PFW_OK;
}

pfw_status pfw_row_order_lines(const pfw_column_decoder *decoder, const pfw_row_order *order,
                               uint32_t **lines, uint32_t **starts)
{
    size_t rows = order->first_of_series[order->series_count];
    int64_t *members[MARK_MEMBERS];
    size_t count = 0;
    uint32_t lines_ahead = 0;

    PFW_TRY(get_marks(decoder, order->marks, rows, members, &count));
    *lines = pfw_arena_room(decoder->storage, rows, sizeof **lines);
    *starts = pfw_arena_array(decoder->storage, rows, sizeof **starts);
    if (!*lines || !*starts)
        return PFW_NO_MEMORY;

    for (size_t row = 0, mark = 0; row < rows; row++) {
        if (mark < count && members[0][mark] == (int64_t)row) {
            lines_ahead = (uint32_t)members[1][mark];
            (*starts)[row] = (uint32_t)members[2][mark++];
        }
        (*lines)[row] = (uint32_t)row + lines_ahead;
    }
    return PFW_OK;
}
