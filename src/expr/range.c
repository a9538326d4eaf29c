#include "expr/range.h"

static const pfw_cell MISSING = PFW_MISSING;

/* The ends are numbers of the model's kind and scale. */
static pfw_status make_range(const pfw_evaluation *evaluation, pfw_vector model, pfw_bounds ends,
                             bool may_be_missing, pfw_range *range)
{
    pfw_cell *cells;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, 2));
    cells[0] = ends.least;
    cells[1] = ends.most;
    model.cells = cells;
    model.is_constant = ends.least == ends.most;
    *range = (pfw_range){true, may_be_missing, model};
    return PFW_OK;
}

pfw_status pfw_range_between(const pfw_evaluation *evaluation, pfw_bounds ends, bool may_be_missing,
                             pfw_range *range)
{
    *range = PFW_ANYTHING;
    if (ends.most == PFW_MISSING)
        *range = (pfw_range){true, false, pfw_vector_constant(&MISSING)};
    if (!pfw_cell_is_integer(ends.least) || ends.least > ends.most)
        return PFW_OK;
    return make_range(evaluation, (pfw_vector){.kinds = PFW_CELLS_NUMBERS, .numbers = ends}, ends,
                      may_be_missing, range);
}

bool pfw_range_may_hold(const pfw_range *range)
{
    return !range->is_known || pfw_vector_cell(&range->ends, 1) == 1;
}

bool pfw_range_may_fail(const pfw_range *range)
{
    return !range->is_known || range->may_be_missing || range->ends.cells[0] != 1;
}

pfw_status pfw_range_over(const pfw_evaluation *evaluation, const pfw_vector *numbers, bool is_real,
                          bool may_be_missing, pfw_range *range)
{
    pfw_bounds ends = {numbers->cells[0], numbers->cells[0]};

    for (size_t at = 0; at < pfw_evaluation_cells(evaluation, numbers); at++) {
        pfw_cell cell = numbers->cells[at];

        if (is_real ? cell == PFW_MISSING : !pfw_cell_is_integer(cell))
            return PFW_OK;
        if (is_real ? pfw_cell_real(cell) < pfw_cell_real(ends.least) : cell < ends.least)
            ends.least = cell;
        if (is_real ? pfw_cell_real(cell) > pfw_cell_real(ends.most) : cell > ends.most)
            ends.most = cell;
    }

    pfw_vector model = {.kinds = PFW_CELLS_NUMBERS,
                        .scale = numbers->scale,
                        .numbers = is_real ? numbers->numbers : ends};

    return make_range(evaluation, model, ends, may_be_missing, range);
}
