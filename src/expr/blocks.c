#include "expr/blocks.h"

pfw_vector pfw_vector_constant(const pfw_cell *cell)
{
    bool is_missing = *cell == PFW_MISSING;

    return (pfw_vector){.cells = cell,
                        .is_constant = true,
                        .kinds = is_missing ? PFW_CELLS_MISSING : PFW_CELLS_NUMBERS,
                        .numbers = is_missing ? PFW_NO_BOUNDS : (pfw_bounds){*cell, *cell}};
}

PFW_VECTORISED static void copy_missing(const pfw_cell *from, size_t count, pfw_cell *restrict into)
{
    for (size_t row = 0; row < count; row++)
        into[row] = from[row] == PFW_MISSING ? PFW_MISSING : into[row];
}

pfw_status pfw_run_blocks(const pfw_evaluation *evaluation, pfw_block_loop *loop,
                          pfw_operation operation, pfw_vector *left, const pfw_vector *right)
{
    const pfw_vector *sides[2] = {left, right};
    bool is_constant = left->is_constant && right->is_constant;
    size_t count = is_constant ? 1 : evaluation->count;
    pfw_cell copies[PFW_BLOCK_ROWS];
    pfw_cell *results;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, results, count));
    if (left->is_constant != right->is_constant) {
        pfw_cell constant = sides[right->is_constant]->cells[0];

        for (size_t row = 0; row < PFW_MIN(count, (size_t)PFW_BLOCK_ROWS); row++)
            copies[row] = constant;
    }

    for (size_t first = 0; first < count; first += PFW_BLOCK_ROWS) {
        size_t rows = PFW_MIN(count - first, (size_t)PFW_BLOCK_ROWS);
        const pfw_cell *blocks[2];

        for (size_t at = 0; at < 2; at++)
            blocks[at] = sides[at]->is_constant && !is_constant ? copies : sides[at]->cells + first;
        loop(operation, blocks[0], blocks[1], rows, results + first);
        for (size_t at = 0; at < 2; at++) {
            if (sides[at]->kinds & PFW_CELLS_MISSING)
                copy_missing(blocks[at], rows, results + first);
        }
    }

    *left = (pfw_vector){.cells = results,
                         .is_constant = is_constant,
                         .kinds =
                             PFW_CELLS_NUMBERS | ((left->kinds | right->kinds) & PFW_CELLS_MISSING),
                         .numbers = {PFW_LEAST_INTEGER, INT64_MAX}};
    return PFW_OK;
}
