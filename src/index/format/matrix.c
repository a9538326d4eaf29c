#include "index/format/matrix.h"

/* After the rows, so that the last cell can be loaded as 8 bytes too. */
enum {
    PADDING_BYTES = sizeof(uint64_t)
};

static size_t measure(const uint64_t *cells, size_t row_count, size_t stride, int64_t *least)
{
    int64_t most = *least = row_count ? (int64_t)cells[0] : 0;
    size_t width = 0;

    for (size_t row = 0; row < row_count; row++) {
        *least = PFW_MIN(*least, (int64_t)cells[row * stride]);
        most = PFW_MAX(most, (int64_t)cells[row * stride]);
    }
    for (uint64_t range = (uint64_t)most - (uint64_t)*least; range; range >>= 8)
        width++;
    return width;
}

void pfw_matrix_put(pfw_buffer *out, const uint64_t *cells, size_t row_count, size_t column_count)
{
    int64_t least[PFW_MOST_MATRIX_COLUMNS];
    size_t widths[PFW_MOST_MATRIX_COLUMNS];
    size_t row_bytes = 0;

    pfw_put_unsigned(out, row_count);
    for (size_t column = 0; column < column_count; column++) {
        widths[column] =
            measure(row_count ? cells + column : NULL, row_count, column_count, &least[column]);
        /* A row is never empty, so that a reader can bound their number by the bytes at hand. */
        widths[column] = PFW_MAX(widths[column], (size_t)(column == 0));
        row_bytes += widths[column];
        pfw_put_signed(out, least[column]);
        pfw_put_unsigned(out, widths[column]);
    }

    char *at = pfw_buffer_room(out, row_count * row_bytes);
    if (!at)
        return;
    for (size_t row = 0; row < row_count; row++) {
        for (size_t column = 0; column < column_count; at += widths[column++])
            pfw_store_u64(at, *cells++ - (uint64_t)least[column]);
    }
    out->length += row_count * row_bytes;
    pfw_put_fixed(out, 0);
}

void pfw_matrix_get(pfw_wire *in, size_t column_count, pfw_matrix *matrix)
{
    *matrix = (pfw_matrix){.row_count = pfw_get_count(in)};

    for (size_t column = 0; column < column_count; column++) {
        matrix->columns[column].least = (uint64_t)pfw_get_signed(in);

        size_t width = pfw_get_below(in, sizeof(uint64_t) + 1);
        matrix->columns[column].mask = width ? UINT64_MAX >> (64 - 8 * width) : 0;
        matrix->columns[column].offset = matrix->row_bytes;
        matrix->row_bytes += width;
    }
    if (!matrix->row_bytes)
        pfw_wire_fail(in);

    matrix->rows = pfw_get_bytes(in, matrix->row_count * matrix->row_bytes + PADDING_BYTES).data;
    if (in->failed)
        matrix->row_count = 0;
}
