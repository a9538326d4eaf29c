/* Any integers are packed and read back by every version of the kernels, and any bytes as a column
 * are refused, or give cells within the bounds that operators rely on. Such cells are written and
 * read again. An input is a byte of flags, a byte for the number of rows, and the bytes. */
#include <stdlib.h>

#include "base/texts.h"
#include "index/format/column.h"
#include "index/format/matrix.h"

enum {
    ROWS_A_STEP = 3, /* so that one byte reaches three blocks */
    MOST_ROWS = ROWS_A_STEP * UINT8_MAX + 1,
    TEXTS = 200,
    KIND_FLAGS = PFW_COLUMN_HAS_MISSING | PFW_COLUMN_HAS_NUMBERS | PFW_COLUMN_HAS_TEXTS |
                 PFW_COLUMN_HAS_FRACTIONS,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void check_packing(const pfw_integer_kernels *kernels, const int64_t *values, size_t count)
{
    int64_t decoded[MOST_ROWS + PFW_INTEGER_STEP];
    pfw_buffer packed = {0};

    pfw_put_packed(kernels, &packed, values, count);

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&packed));

    pfw_get_packed(kernels, &in, decoded, count);
    require(!in.failed && !in.left && memcmp(decoded, values, count * sizeof *values) == 0);
    pfw_buffer_free(&packed);
}

static void check_matrix(const int64_t *values, size_t count)
{
    size_t width = count % PFW_MOST_MATRIX_COLUMNS + 1;
    pfw_buffer stored = {0};
    pfw_matrix matrix;

    pfw_matrix_put(&stored, (const uint64_t *)values, count / width, width);

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&stored));

    pfw_matrix_get(&in, width, &matrix);
    require(!in.failed && !in.left && matrix.row_count == count / width);
    for (size_t at = 0; at < matrix.row_count * width; at++)
        require(pfw_matrix_cell(&matrix, at / width, at % width) == (uint64_t)values[at]);
    pfw_buffer_free(&stored);
}

static void check_round_trips(const int64_t *values, size_t count)
{
    check_packing(&PFW_PORTABLE_INTEGERS, values, count);
    check_packing(pfw_integer_kernels_choose(), values, count);
    check_matrix(values, count);
}

/* Decoded bytes have the factors, steps and outliers that random integers lack. */
static void decode_integers(pfw_bytes bytes, size_t count)
{
    int64_t portable[MOST_ROWS + PFW_INTEGER_STEP];
    int64_t chosen[MOST_ROWS + PFW_INTEGER_STEP];
    pfw_wire first = pfw_wire_over(bytes);
    pfw_wire second = first;

    pfw_get_packed(&PFW_PORTABLE_INTEGERS, &first, portable, count);
    pfw_get_packed(pfw_integer_kernels_choose(), &second, chosen, count);
    require(first.failed == second.failed && first.left == second.left);
    if (first.failed)
        return;
    require(memcmp(portable, chosen, count * sizeof *chosen) == 0);
    check_round_trips(portable, count);
}

static pfw_status get_column(const pfw_column_decoder *decoder, const pfw_column_summary *column,
                             pfw_bytes bytes, size_t rows, pfw_column_values *values)
{
    int64_t texts[TEXTS];

    for (size_t at = 0; at < TEXTS; at++)
        texts[at] = PFW_FIRST_TEXT + (int64_t)at;
    return pfw_column_get(decoder, column, bytes, rows, (pfw_integers){texts, TEXTS}, values);
}

static void put_column(const pfw_column_decoder *decoder, pfw_buffer *out, unsigned flags,
                       const pfw_column_values *values, size_t rows)
{
    int64_t cells[2][MOST_ROWS];
    int64_t places[2][MOST_ROWS];
    pfw_column_side sides[] = {{cells[0], places[0], 0}, {cells[1], places[1], 0}};

    for (size_t row = 0; row < rows; row++) {
        pfw_cell cell = values->cells[row];
        bool is_text = pfw_cell_is_text(cell);

        if (cell == PFW_MISSING)
            continue;
        require(is_text ? pfw_text_number(cell) < TEXTS
                        : cell >= values->numbers.least && cell <= values->numbers.most);
        cells[is_text][sides[is_text].count] = is_text ? cell - PFW_FIRST_TEXT : cell;
        places[is_text][sides[is_text].count++] = (int64_t)row;
    }
    pfw_column_put(decoder->kernels, out, flags, values->scale, sides[0], sides[1]);
}

static void decode_column(const pfw_column_decoder *decoder, const pfw_column_summary *column,
                          pfw_bytes bytes, size_t rows)
{
    pfw_column_values first;
    pfw_column_values second;
    pfw_buffer stored = {0};
    pfw_status status = get_column(decoder, column, bytes, rows, &first);

    require(status == PFW_OK || status == PFW_DAMAGED);
    if (status != PFW_OK)
        return;

    put_column(decoder, &stored, column->flags, &first, rows);
    require(get_column(decoder, column, pfw_buffer_bytes(&stored), rows, &second) == PFW_OK);
    require(first.scale == second.scale &&
            memcmp(first.cells, second.cells, rows * sizeof *first.cells) == 0);
    pfw_buffer_free(&stored);
}

static void decode_counts(const pfw_column_decoder *decoder, const pfw_column_summary *column,
                          pfw_bytes bytes, size_t rows)
{
    pfw_integers cells;
    uint64_t *counts;
    uint64_t total = 0;

    if (pfw_column_get_counts(decoder, column, bytes, rows, &cells, &counts) != PFW_OK)
        return;
    for (size_t at = 0; at < cells.count; at++) {
        pfw_cell cell = cells.values[at];

        require(!pfw_cell_is_text(cell) || pfw_text_number(cell) < TEXTS);
        total += counts[at];
    }
    require(total == rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int64_t values[MOST_ROWS];
    size_t value_count = PFW_MIN(size / sizeof *values, (size_t)MOST_ROWS);
    pfw_arena storage = {0};
    pfw_column_decoder decoder = {pfw_integer_kernels_choose(), &storage};
    pfw_buffer padded = {0}; /* the decoders may read the slack after their bytes */

    if (size < 3)
        return 0;
    memcpy(values, data, value_count * sizeof *values);
    check_round_trips(values, value_count);

    size_t rows = ROWS_A_STEP * (size_t)data[1] + 1;
    pfw_column_summary column = {.flags = data[0] & KIND_FLAGS,
                                 .numbers = {-(INT64_C(1) << 40), INT64_C(1) << 40},
                                 .texts = {0, TEXTS - 1}};

    pfw_buffer_add(&padded, (pfw_bytes){(const char *)data + 2, size - 2});
    decode_integers(pfw_buffer_bytes(&padded), rows);
    decode_column(&decoder, &column, pfw_buffer_bytes(&padded), rows);
    decode_counts(&decoder, &column, pfw_buffer_bytes(&padded), rows);
    pfw_buffer_free(&padded);
    pfw_arena_free(&storage);
    return 0;
}
