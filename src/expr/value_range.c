/* Interval arithmetic. Each function's own loop computes the ends, so a range cannot disagree with
 * the rows about rounding or units. */
#include "expr/function.h"
#include "expr/text_map.h"

static const pfw_cell MISSING = PFW_MISSING;

/* The ends are numbers of the model's kind and scale. */
static pfw_status make_range(const pfw_frame *frame, pfw_vector model, pfw_bounds ends,
                             bool may_be_missing, pfw_range *range)
{
    pfw_cell *cells;

    PFW_TRY(PFW_FRAME_ROOM(frame, cells, 2));
    cells[0] = ends.least;
    cells[1] = ends.most;
    model.cells = cells;
    model.is_constant = ends.least == ends.most;
    *range = (pfw_range){true, may_be_missing, model};
    return PFW_OK;
}

pfw_status pfw_range_between(const pfw_frame *frame, pfw_bounds ends, bool may_be_missing,
                             pfw_range *range)
{
    *range = PFW_ANYTHING;
    if (ends.most == PFW_MISSING)
        *range = (pfw_range){true, false, pfw_vector_constant(&MISSING)};
    if (!pfw_cell_is_integer(ends.least) || ends.least > ends.most)
        return PFW_OK;
    return make_range(frame, (pfw_vector){.kinds = PFW_CELLS_NUMBERS, .numbers = ends}, ends,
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

/* Leaves the range as it is if some corner is no plain number. */
static pfw_status span_corners(const pfw_frame *frame, const pfw_vector *corners, bool is_real,
                               bool may_be_missing, pfw_range *range)
{
    pfw_bounds ends = {corners->cells[0], corners->cells[0]};

    for (size_t at = 0; at < pfw_frame_cells(frame, corners); at++) {
        pfw_cell cell = corners->cells[at];

        if (is_real ? cell == PFW_MISSING : !pfw_cell_is_integer(cell))
            return PFW_OK;
        if (is_real ? pfw_cell_real(cell) < pfw_cell_real(ends.least) : cell < ends.least)
            ends.least = cell;
        if (is_real ? pfw_cell_real(cell) > pfw_cell_real(ends.most) : cell > ends.most)
            ends.most = cell;
    }

    pfw_vector model = {.kinds = PFW_CELLS_NUMBERS,
                        .scale = corners->scale,
                        .numbers = is_real ? corners->numbers : ends};

    return make_range(frame, model, ends, may_be_missing, range);
}

pfw_status pfw_bound_by_ends(const pfw_frame *frame, const pfw_value *call,
                             const pfw_range *operands, pfw_range *result)
{
    const pfw_frame of_corners = {(size_t)1 << call->operand_count, frame->scratch, frame->error};
    bool may_be_missing = false;
    pfw_vector vectors[2];
    pfw_cell cells[2][4];
    pfw_vector corners;

    for (size_t at = 0; at < call->operand_count; at++) {
        if (!operands[at].is_known)
            return PFW_OK;
        for (size_t corner = 0; corner < of_corners.count; corner++)
            cells[at][corner] = pfw_vector_cell(&operands[at].ends, corner >> at & 1);
        vectors[at] = operands[at].ends;
        vectors[at].cells = cells[at];
        may_be_missing |= operands[at].may_be_missing;
    }
    PFW_TRY(call->expression->function->evaluate(&of_corners, call, vectors, &corners));
    return span_corners(&of_corners, &corners, pfw_type_is_real(call->type), may_be_missing,
                        result);
}

static pfw_status range_of_call(const pfw_frame *frame, const pfw_value *call,
                                const pfw_range *operands, pfw_range *range)
{
    const pfw_function *function = call->expression->function;
    pfw_vector singles[PFW_MOST_OPERANDS];
    bool are_single = true;

    for (size_t at = 0; at < call->operand_count; at++) {
        if (pfw_range_is_missing(&operands[at]) && !function->takes_missing)
            return pfw_range_between(frame, (pfw_bounds){PFW_MISSING, PFW_MISSING}, false, range);
        are_single &= pfw_range_is_single(&operands[at]);
        singles[at] = operands[at].ends;
    }
    if (!are_single)
        return function->bound ? function->bound(frame, call, operands, range) : PFW_OK;

    *range = (pfw_range){.is_known = true};
    return function->evaluate(frame, call, singles, &range->ends);
}

pfw_status pfw_value_range(const pfw_frame *frame, const pfw_value *value,
                           const pfw_column_ranges *columns, pfw_range *range)
{
    const pfw_frame of_ends = {2, frame->scratch, frame->error};
    pfw_range operands[PFW_MOST_OPERANDS];
    pfw_op op = value->expression->op;

    *range = PFW_ANYTHING;
    if (op == PFW_OP_COLUMN)
        return columns->find(columns->context, &of_ends, value->column, range);
    if (op == PFW_OP_CONSTANT) {
        *range = (pfw_range){.is_known = true};
        return pfw_value_evaluate_in(&of_ends, value, NULL, NULL, &range->ends);
    }
    if (op != PFW_OP_CALL)
        return PFW_OK;

    for (size_t at = 0; at < value->operand_count; at++)
        PFW_TRY(pfw_value_range(frame, pfw_call_input(value, at), columns, &operands[at]));
    return range_of_call(&of_ends, value, operands, range);
}
