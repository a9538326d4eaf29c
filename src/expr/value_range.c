/* Interval arithmetic. Each function's own loop computes the ends, so a range cannot disagree with
 * the rows about rounding or units. */
#include "expr/text_map.h"
#include "expr/value.h"

pfw_status pfw_bound_by_ends(const pfw_evaluation *evaluation, const pfw_value *call,
                             const pfw_range *operands, pfw_range *result)
{
    const pfw_evaluation of_corners = {(size_t)1 << call->operand_count, evaluation->scratch,
                                       evaluation->error};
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
    return pfw_range_over(&of_corners, &corners, pfw_type_is_real(call->type), may_be_missing,
                          result);
}

static pfw_status range_of_call(const pfw_evaluation *evaluation, const pfw_value *call,
                                const pfw_range *operands, pfw_range *range)
{
    const pfw_function *function = call->expression->function;
    pfw_vector singles[PFW_MOST_OPERANDS];
    bool are_single = true;

    for (size_t at = 0; at < call->operand_count; at++) {
        if (pfw_range_is_missing(&operands[at]) && !function->takes_missing)
            return pfw_range_between(evaluation, (pfw_bounds){PFW_MISSING, PFW_MISSING}, false,
                                     range);
        are_single &= pfw_range_is_single(&operands[at]);
        singles[at] = operands[at].ends;
    }
    if (!are_single)
        return function->bound ? function->bound(evaluation, call, operands, range) : PFW_OK;

    *range = (pfw_range){.is_known = true};
    return function->evaluate(evaluation, call, singles, &range->ends);
}

pfw_status pfw_value_range(const pfw_evaluation *evaluation, const pfw_value *value,
                           const pfw_column_ranges *columns, pfw_range *range)
{
    const pfw_evaluation of_ends = {2, evaluation->scratch, evaluation->error};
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
        PFW_TRY(pfw_value_range(evaluation, pfw_call_input(value, at), columns, &operands[at]));
    return range_of_call(&of_ends, value, operands, range);
}
