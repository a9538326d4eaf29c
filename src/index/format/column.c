#include "index/format/column.h"

#include "sketch/ddsketch.h"
#include "trace/arguments.h"

enum {
    VALUES_A_BYTE = 64, /* the most that packed integers can hold */
};

static void put_side(const pfw_integer_kernels *kernels, pfw_buffer *out, pfw_column_side side,
                     bool has_places)
{
    if (has_places) {
        pfw_put_unsigned(out, side.count);
        pfw_put_packed(kernels, out, side.places, side.count);
    }
    pfw_put_packed(kernels, out, side.values, side.count);
}

void pfw_column_put(const pfw_integer_kernels *kernels, pfw_buffer *out, unsigned flags, int scale,
                    pfw_column_side numbers, pfw_column_side texts)
{
    if (flags & PFW_COLUMN_HAS_FRACTIONS)
        pfw_put_unsigned(out, (uint64_t)scale);
    if (flags & PFW_COLUMN_HAS_NUMBERS)
        put_side(kernels, out, numbers, pfw_column_is_mixed(flags));
    if (flags & PFW_COLUMN_HAS_TEXTS)
        put_side(kernels, out, texts, pfw_column_is_mixed(flags));
}

void pfw_column_put_map(const pfw_integer_kernels *kernels, pfw_buffer *out, const int64_t *map,
                        size_t count)
{
    pfw_put_unsigned(out, count);
    pfw_put_packed(kernels, out, map, count);
}

void pfw_column_put_counts(const pfw_integer_kernels *kernels, pfw_buffer *out,
                           const int64_t *cells, const int64_t *counts, size_t count)
{
    pfw_column_put_map(kernels, out, cells, count);
    pfw_put_packed(kernels, out, counts, count);
}

void pfw_column_put_total(const pfw_integer_kernels *kernels, pfw_buffer *out,
                          const int64_t *totals, size_t count)
{
    pfw_buffer packed = {0};

    pfw_put_packed(kernels, &packed, totals, count);
    pfw_put_string(out, pfw_buffer_bytes(&packed));
    out->failed |= packed.failed;
    pfw_buffer_free(&packed);
}

static pfw_status get_integers(const pfw_column_decoder *decoder, pfw_wire *in, size_t count,
                               pfw_integers *integers)
{
    if (count > (in->left + 1) * VALUES_A_BYTE)
        return PFW_DAMAGED;
    integers->count = count;
    integers->values = pfw_arena_room(decoder->storage, count + PFW_INTEGER_STEP, sizeof(int64_t));
    if (!integers->values)
        return PFW_NO_MEMORY;
    pfw_get_packed(decoder->kernels, in, integers->values, count);
    return in->failed ? PFW_DAMAGED : PFW_OK;
}

static pfw_status check(const pfw_column_decoder *decoder, pfw_integers integers, pfw_bounds range)
{
    return !integers.count || (range.least <= range.most &&
                               decoder->kernels->are_within(integers.values, integers.count, range))
               ? PFW_OK
               : PFW_DAMAGED;
}

pfw_status pfw_column_get_map(const pfw_column_decoder *decoder, pfw_bytes bytes, size_t limit,
                              pfw_integers *map)
{
    pfw_wire in = pfw_wire_over(bytes);

    PFW_TRY(get_integers(decoder, &in, pfw_get_unsigned(&in), map));
    return check(decoder, *map, (pfw_bounds){0, (int64_t)limit - 1});
}

static bool scale_bounds(pfw_bounds bounds, int scale, pfw_bounds *scaled)
{
    int64_t unit = pfw_power_of_ten(scale);

    return !__builtin_mul_overflow(bounds.least, unit, &scaled->least) &&
           !__builtin_mul_overflow(bounds.most, unit, &scaled->most) &&
           pfw_cell_is_integer(scaled->least);
}

/* Operators rely on the bounds of a vector, so they are checked and not just believed. */
static pfw_status get_numbers(const pfw_column_decoder *decoder, const pfw_column_summary *column,
                              pfw_wire *in, pfw_integers *numbers, pfw_column_values *values)
{
    PFW_TRY(get_integers(decoder, in, numbers->count, numbers));
    if (!(column->flags & PFW_COLUMN_HAS_FRACTIONS))
        values->numbers = column->numbers;
    else if (!scale_bounds(column->numbers, values->scale, &values->numbers))
        values->numbers = decoder->kernels->bounds(numbers->values, numbers->count);
    PFW_TRY(check(decoder, *numbers, values->numbers));
    return pfw_cell_is_integer(values->numbers.least) ? PFW_OK : PFW_DAMAGED;
}

static pfw_status get_texts(const pfw_column_decoder *decoder, pfw_wire *in,
                            pfw_integers text_cells, pfw_integers *texts)
{
    PFW_TRY(get_integers(decoder, in, texts->count, texts));
    PFW_TRY(check(decoder, *texts, (pfw_bounds){0, (int64_t)text_cells.count - 1}));

    int64_t *restrict cells = texts->values;
    const int64_t *restrict table = text_cells.values;
#pragma GCC unroll 4
    for (size_t at = 0, count = texts->count; at < count; at++)
        cells[at] = table[cells[at]];
    return PFW_OK;
}

static pfw_status get_side(const pfw_column_decoder *decoder, const pfw_column_summary *column,
                           unsigned kind, pfw_wire *in, size_t rows, pfw_integers text_cells,
                           pfw_column_values *values)
{
    pfw_integers places = {NULL, rows};

    if (!(column->flags & kind))
        return PFW_OK;
    if (pfw_column_is_mixed(column->flags)) {
        PFW_TRY(get_integers(decoder, in, pfw_get_below(in, rows + 1), &places));
        PFW_TRY(check(decoder, places, (pfw_bounds){0, (int64_t)rows - 1}));
    }

    pfw_integers side = {NULL, places.count};
    PFW_TRY(kind == PFW_COLUMN_HAS_NUMBERS ? get_numbers(decoder, column, in, &side, values)
                                           : get_texts(decoder, in, text_cells, &side));
    if (!places.values)
        values->cells = side.values;
    for (size_t at = 0; places.values && at < places.count; at++)
        values->cells[places.values[at]] = side.values[at];
    return PFW_OK;
}

pfw_status pfw_column_get(const pfw_column_decoder *decoder, const pfw_column_summary *column,
                          pfw_bytes bytes, size_t rows, pfw_integers text_cells,
                          pfw_column_values *values)
{
    pfw_wire in = pfw_wire_over(bytes);

    *values = (pfw_column_values){.numbers = PFW_NO_BOUNDS};
    if (column->flags & PFW_COLUMN_HAS_FRACTIONS)
        values->scale = (int)pfw_get_below(&in, PFW_MOST_SCALE + 1);
    if (pfw_column_is_mixed(column->flags)) {
        values->cells = pfw_arena_room(decoder->storage, rows, sizeof *values->cells);
        if (!values->cells)
            return PFW_NO_MEMORY;
        for (size_t row = 0; row < rows; row++)
            values->cells[row] = PFW_MISSING;
    }

    PFW_TRY(get_side(decoder, column, PFW_COLUMN_HAS_NUMBERS, &in, rows, text_cells, values));
    PFW_TRY(get_side(decoder, column, PFW_COLUMN_HAS_TEXTS, &in, rows, text_cells, values));
    return values->cells ? PFW_OK : PFW_DAMAGED;
}

static pfw_status check_cells(const pfw_column_decoder *decoder, const pfw_column_summary *column,
                              pfw_integers cells)
{
    pfw_bounds numbers = {PFW_MAX(column->numbers.least, PFW_LEAST_INTEGER), column->numbers.most};
    pfw_bounds texts = PFW_NO_BOUNDS;
    int32_t last_bin = pfw_sketch_bin_of(INT64_MAX / 2);
    size_t first =
        cells.count && *cells.values == PFW_MISSING && column->flags & PFW_COLUMN_HAS_MISSING;
    size_t end = cells.count;

    if (column->flags & PFW_COLUMN_IS_BINNED)
        return check(decoder, cells, (pfw_bounds){-last_bin, last_bin});
    if (column->flags & PFW_COLUMN_HAS_TEXTS)
        texts =
            (pfw_bounds){PFW_FIRST_TEXT + column->texts.least, PFW_FIRST_TEXT + column->texts.most};

    /* Cells ascend, so a missing one is first and the numbers are last. */
    while (end > first && pfw_cell_is_integer(cells.values[end - 1]))
        end = pfw_cell_is_integer(cells.values[first]) ? first : end - 1;
    PFW_TRY(check(decoder, (pfw_integers){cells.values + first, end - first}, texts));
    return check(decoder, (pfw_integers){cells.values + end, cells.count - end}, numbers);
}

static pfw_wide sum_of(pfw_integers integers)
{
    pfw_wide sum = 0;

#pragma GCC unroll 4
    for (size_t at = 0; at < integers.count; at++)
        sum += integers.values[at];
    return sum;
}

pfw_status pfw_column_get_counts(const pfw_column_decoder *decoder,
                                 const pfw_column_summary *column, pfw_bytes bytes, uint64_t rows,
                                 pfw_integers *cells, uint64_t **counts)
{
    pfw_wire in = pfw_wire_over(bytes);
    pfw_integers stored;

    PFW_TRY(get_integers(decoder, &in, pfw_get_unsigned(&in), cells));
    PFW_TRY(get_integers(decoder, &in, cells->count, &stored));
    *counts = (uint64_t *)stored.values;

    PFW_TRY(check_cells(decoder, column, *cells));
    PFW_TRY(check(decoder, stored, (pfw_bounds){1, INT64_MAX}));
    return sum_of(stored) == rows ? PFW_OK : PFW_DAMAGED;
}

pfw_status pfw_column_get_total(const pfw_column_decoder *decoder, const pfw_entry *entry,
                                pfw_bytes bytes, pfw_totalled total, size_t count,
                                pfw_integers *totals)
{
    pfw_wire in = pfw_wire_over(bytes);

    for (pfw_totalled earlier = 0; earlier < total; earlier++)
        pfw_get_string(&in);
    in = pfw_wire_over(pfw_get_string(&in));
    PFW_TRY(get_integers(decoder, &in, count, totals));
    if (total == PFW_TOTALLED_DUR_MOST)
        return check(decoder, *totals, entry->dur);
    return sum_of(*totals) == (total == PFW_TOTALLED_DUR_SUM ? entry->dur_sum : entry->size_sum)
               ? PFW_OK
               : PFW_DAMAGED;
}
