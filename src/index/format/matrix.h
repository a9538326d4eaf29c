/* Rows of 64-bit integers, stored so that they decode without a branch: each column keeps its least
 * value once, and each row the rest in as many bytes as the column needs. */
#ifndef PFW_INDEX_FORMAT_MATRIX_H
#define PFW_INDEX_FORMAT_MATRIX_H

#include "base/wire.h"

enum {
    PFW_MOST_MATRIX_COLUMNS = 32
};

/* cells holds the rows one after another. */
void pfw_matrix_put(pfw_buffer *out, const uint64_t *cells, size_t row_count, size_t column_count);

/* Borrows the bytes that it was read from. */
typedef struct {
    size_t row_count;
    size_t row_bytes;
    const char *rows;
    struct {
        uint64_t least;
        uint64_t mask;
        size_t offset;
    } columns[PFW_MOST_MATRIX_COLUMNS];
} pfw_matrix;

/* Has no rows if the cursor fails. */
void pfw_matrix_get(pfw_wire *in, size_t column_count, pfw_matrix *matrix);

static inline uint64_t pfw_matrix_cell(const pfw_matrix *matrix, size_t row, size_t column)
{
    const char *cell = matrix->rows + row * matrix->row_bytes + matrix->columns[column].offset;

    return matrix->columns[column].least + (pfw_load_u64(cell) & matrix->columns[column].mask);
}

/* Between cells and the 64-bit members of a struct that lie at these offsets. */

static inline void pfw_matrix_get_members(const pfw_matrix *matrix, size_t row, size_t first_column,
                                          void *into, const size_t *offsets, size_t count)
{
#pragma GCC unroll 32
    for (size_t at = 0; at < count; at++) {
        uint64_t cell = pfw_matrix_cell(matrix, row, first_column + at);

        memcpy((char *)into + offsets[at], &cell, sizeof cell);
    }
}

static inline void pfw_matrix_copy_members(uint64_t *cells, const void *from, const size_t *offsets,
                                           size_t count)
{
    for (size_t at = 0; at < count; at++)
        memcpy(&cells[at], (const char *)from + offsets[at], sizeof *cells);
}

#endif
