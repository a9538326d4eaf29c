/* Tests as values, which are 1 or 0. A missing one counts as 0 in and, or and not. */
#include "expr/blocks.h"
#include "expr/decimals.h"
#include "expr/function.h"
#include "expr/kind.h"
#include "index/paths/declarations.h"

static bool may_be_text(pfw_type type)
{
    return type == PFW_TYPE_TEXT || type == PFW_TYPE_ANY;
}

static pfw_status type_of_comparison(const pfw_expression *call, const pfw_type *operands,
                                     size_t count, pfw_type *type, pfw_error *error)
{
    const pfw_expression *sides[2] = {call->children, call->children->next};

    (void)count;
    *type = PFW_TYPE_BOOLEAN;
    for (size_t at = 0; at < 2; at++) {
        const char *text = sides[at]->field.name;
        const char *number = sides[1 - at]->field.name;

        if (operands[at] == PFW_TYPE_TEXT && !may_be_text(operands[1 - at]))
            return pfw_fail(error, PFW_USAGE, "%s is a number, and %s is a text",
                            number ? number : "one side", text ? text : "the other side");
    }
    return PFW_OK;
}

static pfw_status compare_numbers(const pfw_evaluation *evaluation, const pfw_value *call,
                                  unsigned orders, const pfw_vector *operands, pfw_vector *result)
{
    pfw_type types[2] = {call->operands[0].type, call->operands[1].type};
    bool is_real = pfw_type_is_real(types[0]) || pfw_type_is_real(types[1]);
    pfw_vector sides[2] = {operands[0], operands[1]};

    for (size_t at = 0; at < 2; at++) {
        if (is_real)
            PFW_TRY(pfw_convert(evaluation, &sides[at], types[at], PFW_TYPE_REAL));
        else if (pfw_type_is_time(types[1 - at]) && !pfw_type_is_time(types[at]))
            PFW_TRY(
                pfw_apply_integer(evaluation, false, PFW_MULTIPLY, &sides[at], PFW_MICROSECOND_NS));
    }
    *result = sides[0];
    return (is_real ? pfw_real_apply : pfw_exact_apply)(evaluation, (pfw_operation)orders, result,
                                                        sides[1]);
}

static bool are_in_order(unsigned orders, const pfw_scalar *left, const pfw_scalar *right,
                         bool are_texts)
{
    if (are_texts || (!left->is_number && !right->is_number))
        return orders & pfw_order_of(pfw_bytes_compare(left->text, right->text));
    if (left->is_number != right->is_number)
        return orders & PFW_UNORDERED;
    return orders & pfw_order_of(pfw_decimal_compare(left->number, right->number));
}

/* A file with several names is each of them. So it differs from a value only if they all do. */
static bool compare_row(const pfw_value *call, pfw_scalar left, const pfw_scalar *right)
{
    bool are_texts =
        call->operands[0].type == PFW_TYPE_TEXT && call->operands[1].type == PFW_TYPE_TEXT;
    unsigned orders = call->expression->orders;
    bool holds = are_in_order(orders, &left, right, are_texts);
    pfw_bytes names = left.text;
    pfw_bytes name;

    while (call->operands[0].expression->field.id == PFW_FIELD_FILE &&
           holds == pfw_is_inequality(orders) && names.length && pfw_names_next(&names, &name)) {
        left = pfw_scalar_of_text(name);
        holds = are_in_order(orders, &left, right, are_texts);
    }
    return holds;
}

static pfw_status start_tests(const pfw_evaluation *evaluation, const pfw_vector *operands,
                              size_t count, pfw_cell **cells, pfw_vector *result)
{
    *result =
        (pfw_vector){.is_constant = operands[0].is_constant && operands[count - 1].is_constant,
                     .kinds = PFW_CELLS_NUMBERS,
                     .numbers = {0, 1}};
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, *cells, pfw_evaluation_cells(evaluation, result)));
    result->cells = *cells;
    return PFW_OK;
}

/* For sides that may both be texts, or of which one is an argument that holds some. */
static pfw_status compare_with_texts(const pfw_evaluation *evaluation, const pfw_value *call,
                                     const pfw_vector *operands, pfw_vector *result)
{
    unsigned orders = call->expression->orders;
    bool is_by_row = may_be_text(call->operands[0].type) && may_be_text(call->operands[1].type);
    pfw_scalar *sides[2];
    pfw_vector of_numbers;
    pfw_cell *cells;

    for (size_t at = 0; at < 2 && is_by_row; at++)
        PFW_TRY(pfw_scalars_read(evaluation, &operands[at], &sides[at]));
    if (!is_by_row)
        PFW_TRY(compare_numbers(evaluation, call, orders, operands, &of_numbers));
    PFW_TRY(start_tests(evaluation, operands, 2, &cells, result));
    result->kinds |= PFW_CELLS_MISSING;

    for (size_t row = 0; row < pfw_evaluation_cells(evaluation, result); row++) {
        if (pfw_vector_cell(&operands[0], row) == PFW_MISSING ||
            pfw_vector_cell(&operands[1], row) == PFW_MISSING)
            cells[row] = PFW_MISSING;
        else if (is_by_row)
            cells[row] = compare_row(call, sides[0][operands[0].is_constant ? 0 : row],
                                     &sides[1][operands[1].is_constant ? 0 : row]);
        else if ((cells[row] = pfw_vector_cell(&of_numbers, row)) == PFW_MISSING)
            cells[row] = (orders & PFW_UNORDERED) != 0;
    }
    return PFW_OK;
}

static bool holds_words(const pfw_value *call, size_t side, const pfw_vector *vector)
{
    return may_be_text(call->operands[side].type) && vector->kinds & PFW_CELLS_TEXTS;
}

static pfw_status evaluate_comparison(const pfw_evaluation *evaluation, const pfw_value *call,
                                      pfw_vector *operands, pfw_vector *result)
{
    if (holds_words(call, 0, &operands[0]) || holds_words(call, 1, &operands[1]))
        return compare_with_texts(evaluation, call, operands, result);
    return compare_numbers(evaluation, call, call->expression->orders, operands, result);
}

static pfw_status bound_truth(const pfw_evaluation *evaluation, bool may_fail, bool may_hold,
                              pfw_range *result)
{
    return pfw_range_between(evaluation, (pfw_bounds){!may_fail, may_hold}, false, result);
}

/* The left's least meets the right's most, and its most the right's least. */
static pfw_status bound_comparison(const pfw_evaluation *evaluation, const pfw_value *call,
                                   const pfw_range *operands, pfw_range *result)
{
    pfw_vector sides[2] = {operands[0].ends, operands[1].ends};
    unsigned orders = call->expression->orders;
    pfw_vector less;
    pfw_vector greater;

    if (!operands[0].is_known || !operands[1].is_known || holds_words(call, 0, &sides[0]) ||
        holds_words(call, 1, &sides[1]))
        return PFW_OK;

    const pfw_cell reversed[2] = {pfw_vector_cell(&sides[1], 1), sides[1].cells[0]};

    sides[1].cells = reversed;
    PFW_TRY(compare_numbers(evaluation, call, PFW_LESS, sides, &less));
    PFW_TRY(compare_numbers(evaluation, call, PFW_GREATER, sides, &greater));

    bool are_apart = greater.cells[0] == 1 || pfw_vector_cell(&less, 1) == 1;
    unsigned possible = (less.cells[0] ? PFW_LESS : 0) | (are_apart ? 0 : PFW_EQUAL) |
                        (pfw_vector_cell(&greater, 1) ? PFW_GREATER : 0);

    PFW_TRY(bound_truth(evaluation, possible & ~orders, possible & orders, result));
    result->may_be_missing = operands[0].may_be_missing || operands[1].may_be_missing;
    return PFW_OK;
}

static pfw_status type_of_logic(const pfw_expression *call, const pfw_type *operands, size_t count,
                                pfw_type *type, pfw_error *error)
{
    *type = PFW_TYPE_BOOLEAN;
    for (size_t at = 0; at < count; at++) {
        if (operands[at] != PFW_TYPE_BOOLEAN)
            return pfw_fail(error, PFW_USAGE, "%s needs tests, not %s", call->function->name,
                            pfw_type_noun(operands[at]));
    }
    return PFW_OK;
}

/* Of the cells of a test, only 1 has its lowest bit set. */
PFW_VECTORISED static void join(pfw_operation operation, const pfw_cell *left,
                                const pfw_cell *right, size_t count, pfw_cell *restrict results)
{
    for (size_t row = 0; operation == PFW_MULTIPLY && row < count; row++)
        results[row] = left[row] & right[row] & 1;
    for (size_t row = 0; operation == PFW_ADD && row < count; row++)
        results[row] = (left[row] | right[row]) & 1;
    for (size_t row = 0; operation == PFW_SUBTRACT && row < count; row++)
        results[row] = ~left[row] & 1;
}

/* The loop takes an operation of arithmetic: a product for "and", a sum for "or", and a difference
 * for "not". */
static pfw_operation operation_of(const pfw_value *call)
{
    if (call->operand_count == 1)
        return PFW_SUBTRACT;
    return strcmp(call->expression->function->name, "and") == 0 ? PFW_MULTIPLY : PFW_ADD;
}

static pfw_status evaluate_logic(const pfw_evaluation *evaluation, const pfw_value *call,
                                 pfw_vector *operands, pfw_vector *result)
{
    pfw_vector right = operands[call->operand_count - 1];

    *result = operands[0];
    result->kinds = right.kinds = PFW_CELLS_NUMBERS;
    PFW_TRY(pfw_run_blocks(evaluation, join, operation_of(call), result, &right));
    result->numbers = (pfw_bounds){0, 1};
    return PFW_OK;
}

static pfw_status bound_logic(const pfw_evaluation *evaluation, const pfw_value *call,
                              const pfw_range *operands, pfw_range *result)
{
    const pfw_range *right = &operands[call->operand_count - 1];
    const pfw_cell lefts[2] = {!pfw_range_may_fail(operands), pfw_range_may_hold(operands)};
    const pfw_cell rights[2] = {!pfw_range_may_fail(right), pfw_range_may_hold(right)};
    pfw_cell ends[2];

    join(operation_of(call), lefts, rights, 2, ends);
    return bound_truth(evaluation, !(ends[0] && ends[1]), ends[0] || ends[1], result);
}

static pfw_status type_of_has(const pfw_expression *call, const pfw_type *operands, size_t count,
                              pfw_type *type, pfw_error *error)
{
    (void)operands;
    (void)count;
    return type_of_logic(call, NULL, 0, type, error);
}

static pfw_status evaluate_has(const pfw_evaluation *evaluation, const pfw_value *call,
                               pfw_vector *operands, pfw_vector *result)
{
    pfw_cell *cells;

    (void)call;
    PFW_TRY(start_tests(evaluation, operands, 1, &cells, result));
    for (size_t row = 0, count = pfw_evaluation_cells(evaluation, result); row < count; row++)
        cells[row] = operands->cells[row] != PFW_MISSING;
    return PFW_OK;
}

static pfw_status bound_has(const pfw_evaluation *evaluation, const pfw_value *call,
                            const pfw_range *operands, pfw_range *result)
{
    (void)call;
    return bound_truth(evaluation, operands->may_be_missing, true, result);
}

#define LOGIC(count)                                                                               \
    count, count, .is_operator = true, .takes_missing = true, type_of_logic, evaluate_logic,       \
                  bound_logic

const pfw_function PFW_TEST_FUNCTIONS[] = {
    {PFW_COMPARISON, "dur > 5ms or name == read", 2, 2, .is_operator = true,
     .choose_type = type_of_comparison, evaluate_comparison, bound_comparison},
    {"and", "dur > 5ms and size > 0", LOGIC(2)},
    {"or", "dur > 5ms or size > 0", LOGIC(2)},
    {"not", "not dur > 5ms", LOGIC(1)},
    {"has", "has(args.ret)", 1, 1, .takes_missing = true, type_of_has, evaluate_has, bound_has},
    {0},
};
