/* The operators and functions of numbers, which keep track of units. */
#include "expr/function.h"
#include "expr/kind.h"

static pfw_operation operation_of(const pfw_expression *call)
{
    switch (call->function->name[0]) {
    case '+':
        return PFW_ADD;
    case '-':
        return PFW_SUBTRACT;
    case '*':
        return PFW_MULTIPLY;
    case '/':
        return PFW_DIVIDE;
    default:
        return PFW_REMAINDER;
    }
}

/* What exact arithmetic gives may have decimals, or too many digits, for any type but this one. */
static pfw_status finish_exact(const pfw_evaluation *evaluation, pfw_type type, pfw_vector *result)
{
    return type == PFW_TYPE_ANY ? PFW_OK : pfw_make_whole(evaluation, result, false);
}

static pfw_status type_of_sum(const pfw_expression *call, const pfw_type *operands, size_t count,
                              pfw_type *type, pfw_error *error)
{
    pfw_operation operation = operation_of(call);

    (void)count;
    PFW_TRY(pfw_common_type(operands[0], operands[1], type, error));
    if (pfw_type_is_time(*type) &&
        (operation == PFW_REMAINDER || (operation == PFW_SUBTRACT && operands[0] == operands[1])))
        *type = PFW_TYPE_DURATION;
    return PFW_OK;
}

static pfw_status evaluate_sum(const pfw_evaluation *evaluation, const pfw_value *call,
                               pfw_vector *operands, pfw_vector *result)
{
    pfw_operation operation = operation_of(call->expression);

    for (size_t at = 0; at < 2; at++)
        PFW_TRY(pfw_convert(evaluation, &operands[at], call->operands[at].type, call->type));
    *result = operands[0];
    if (pfw_type_is_real(call->type))
        return pfw_real_apply(evaluation, operation, result, operands[1]);
    PFW_TRY(pfw_exact_apply(evaluation, operation, result, operands[1]));
    return finish_exact(evaluation, call->type, result);
}

static pfw_status type_of_product(const pfw_expression *call, const pfw_type *operands,
                                  size_t count, pfw_type *type, pfw_error *error)
{
    (void)count;
    (void)error;
    *type = pfw_product_type(operands[0], operands[1], operation_of(call) == PFW_DIVIDE);
    return PFW_OK;
}

/* Times are in nanoseconds and rates are per second, so some results are off by that factor. */
static pfw_status evaluate_real_product(const pfw_evaluation *evaluation, const pfw_value *call,
                                        pfw_vector *operands, pfw_vector *result)
{
    pfw_operation operation = operation_of(call->expression);
    pfw_type left = call->operands[0].type;
    pfw_type right = call->operands[1].type;
    bool has_kind = pfw_product_kind(left, right, operation == PFW_DIVIDE) != PFW_KIND_NONE;
    int power = pfw_type_is_time(call->type) - pfw_type_is_time(left) +
                (operation == PFW_DIVIDE ? 1 : -1) * pfw_type_is_time(right);

    *result = operands[0];
    if (operation == PFW_DIVIDE && has_kind && !pfw_type_is_real(left) &&
        !pfw_type_is_real(right) && pfw_exact_is_small(&operands[0]) &&
        pfw_exact_is_small(&operands[1]))
        return pfw_small_divide(evaluation, power > 0, result, operands[1]);

    for (size_t at = 0; at < 2; at++) {
        pfw_type type = call->operands[at].type;

        PFW_TRY(pfw_convert(evaluation, &operands[at],
                            has_kind && pfw_type_is_time(type) ? PFW_TYPE_COUNT : type,
                            PFW_TYPE_REAL));
    }
    *result = operands[0];
    if (has_kind && power > 0)
        PFW_TRY(pfw_apply_integer(evaluation, true, PFW_MULTIPLY, result, PFW_SECOND_NS));
    PFW_TRY(pfw_real_apply(evaluation, operation, result, operands[1]));
    if (has_kind && power < 0)
        PFW_TRY(pfw_apply_integer(evaluation, true, PFW_DIVIDE, result, PFW_SECOND_NS));
    return pfw_type_is_time(call->type) ? pfw_make_whole(evaluation, result, true) : PFW_OK;
}

static pfw_status evaluate_product(const pfw_evaluation *evaluation, const pfw_value *call,
                                   pfw_vector *operands, pfw_vector *result)
{
    bool divides = operation_of(call->expression) == PFW_DIVIDE;

    if (pfw_type_is_real(call->type) || pfw_type_is_real(call->operands[0].type) ||
        pfw_type_is_real(call->operands[1].type))
        return evaluate_real_product(evaluation, call, operands, result);

    *result = operands[0];
    PFW_TRY(pfw_exact_apply(evaluation, divides ? PFW_DIVIDE_ROUNDED : PFW_MULTIPLY, result,
                            operands[1]));
    return finish_exact(evaluation, call->type, result);
}

/* A real's cell has the sign of the real. */
static bool spans_zero(const pfw_range *range)
{
    return range->is_known && range->ends.cells[0] <= 0 && pfw_vector_cell(&range->ends, 1) >= 0 &&
           !range->ends.is_constant;
}

static pfw_status bound_quotient(const pfw_evaluation *evaluation, const pfw_value *call,
                                 const pfw_range *operands, pfw_range *result)
{
    return spans_zero(&operands[1]) ? PFW_OK
                                    : pfw_bound_by_ends(evaluation, call, operands, result);
}

static pfw_status type_of_operand(const pfw_expression *call, const pfw_type *operands,
                                  size_t count, pfw_type *type, pfw_error *error)
{
    (void)call;
    (void)count;
    return pfw_common_type(operands[0], operands[0], type, error);
}

static pfw_status evaluate_negation(const pfw_evaluation *evaluation, const pfw_value *call,
                                    pfw_vector *operands, pfw_vector *result)
{
    *result = operands[0];
    return pfw_apply_integer(evaluation, pfw_type_is_real(call->type), PFW_MULTIPLY, result, -1);
}

static pfw_status evaluate_abs(const pfw_evaluation *evaluation, const pfw_value *call,
                               pfw_vector *operands, pfw_vector *result)
{
    *result = operands[0];
    return pfw_apply_integer(evaluation, pfw_type_is_real(call->type), PFW_ABSOLUTE, result, 0);
}

static pfw_status bound_abs(const pfw_evaluation *evaluation, const pfw_value *call,
                            const pfw_range *operands, pfw_range *result)
{
    pfw_cell *cells;

    PFW_TRY(pfw_bound_by_ends(evaluation, call, operands, result));
    if (!result->is_known || !spans_zero(&operands[0]))
        return PFW_OK;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, 2));
    cells[0] = 0;
    cells[1] = pfw_vector_cell(&result->ends, 1);
    result->ends.cells = cells;
    result->ends.is_constant = false;
    result->ends.numbers.least = PFW_MIN(result->ends.numbers.least, (int64_t)0);
    return PFW_OK;
}

static bool has_decimals(const pfw_expression *call)
{
    return call->function->setting && call->least >= 0;
}

static pfw_status type_of_rounding(const pfw_expression *call, const pfw_type *operands,
                                   size_t count, pfw_type *type, pfw_error *error)
{
    PFW_TRY(type_of_operand(call, operands, count, type, error));
    if (*type == PFW_TYPE_REAL && !has_decimals(call))
        *type = PFW_TYPE_COUNT;
    if (*type == PFW_TYPE_REAL_BYTES && !has_decimals(call))
        *type = PFW_TYPE_BYTES;
    return PFW_OK;
}

static pfw_status round_by(pfw_operation operation, const pfw_evaluation *evaluation,
                           const pfw_value *call, pfw_vector *vector)
{
    int decimals = has_decimals(call->expression) ? (int)call->expression->least : 0;
    pfw_cell factor = pfw_power_of_ten(decimals);

    if (pfw_type_is_real(call->operands[0].type) && !pfw_type_is_real(call->type))
        return pfw_real_to_exact(evaluation, operation, vector);
    if (pfw_type_is_real(call->type)) {
        PFW_TRY(decimals ? pfw_apply_integer(evaluation, true, PFW_MULTIPLY, vector, factor)
                         : PFW_OK);
        PFW_TRY(pfw_apply_integer(evaluation, true, operation, vector, 1));
        return decimals ? pfw_apply_integer(evaluation, true, PFW_DIVIDE, vector, factor) : PFW_OK;
    }

    bool is_time = pfw_type_is_time(call->type);
    pfw_cell units = is_time ? PFW_MAX(PFW_MICROSECOND_NS / factor, (pfw_cell)1) : 1;
    pfw_vector step = pfw_vector_constant(&units);

    step.scale = call->type == PFW_TYPE_ANY ? decimals : 0;
    PFW_TRY(pfw_exact_apply(evaluation, operation, vector, step));
    return pfw_exact_apply(evaluation, PFW_MULTIPLY, vector, step);
}

static pfw_status evaluate_floor(const pfw_evaluation *evaluation, const pfw_value *call,
                                 pfw_vector *operands, pfw_vector *result)
{
    *result = operands[0];
    return round_by(PFW_DIVIDE_DOWN, evaluation, call, result);
}

static pfw_status evaluate_round(const pfw_evaluation *evaluation, const pfw_value *call,
                                 pfw_vector *operands, pfw_vector *result)
{
    *result = operands[0];
    return round_by(PFW_DIVIDE_ROUNDED, evaluation, call, result);
}

static pfw_status type_of_log2(const pfw_expression *call, const pfw_type *operands, size_t count,
                               pfw_type *type, pfw_error *error)
{
    (void)call;
    (void)operands;
    (void)count;
    (void)error;
    *type = PFW_TYPE_REAL;
    return PFW_OK;
}

static pfw_status evaluate_log2(const pfw_evaluation *evaluation, const pfw_value *call,
                                pfw_vector *operands, pfw_vector *result)
{
    *result = operands[0];
    PFW_TRY(pfw_convert(evaluation, result, call->operands[0].type, PFW_TYPE_REAL));
    return pfw_apply_integer(evaluation, true, PFW_LOG2, result, 0);
}

#define OPERATOR(count) count, count, .is_operator = true, .is_arithmetic = true
#define OF_ONE_NUMBER 1, 1, .is_arithmetic = true

const pfw_function PFW_NUMBER_FUNCTIONS[] = {
    {"+", "dur + 5ms", OPERATOR(2), .choose_type = type_of_sum, evaluate_sum, pfw_bound_by_ends},
    {"-", "end - ts", OPERATOR(2), .choose_type = type_of_sum, evaluate_sum, pfw_bound_by_ends},
    {"%", "size % 4KiB", OPERATOR(2), .choose_type = type_of_sum, evaluate_sum},
    {"*", "2 * dur", OPERATOR(2), .choose_type = type_of_product, evaluate_product,
     pfw_bound_by_ends},
    {"/", "size / dur", OPERATOR(2), .choose_type = type_of_product, evaluate_product,
     bound_quotient},
    {PFW_NEGATION, "-dur", OPERATOR(1), .choose_type = type_of_operand, evaluate_negation,
     pfw_bound_by_ends},
    {"abs", "abs(size - 4KiB)", OF_ONE_NUMBER, .choose_type = type_of_operand, evaluate_abs,
     bound_abs},
    {"floor", "floor(dur / 1ms)", OF_ONE_NUMBER, .choose_type = type_of_rounding, evaluate_floor,
     pfw_bound_by_ends},
    {"round", "round(args.loss) or round(args.loss, 2)", OF_ONE_NUMBER,
     .setting = PFW_SETTING_DECIMALS, .choose_type = type_of_rounding, evaluate_round,
     pfw_bound_by_ends},
    {"log2", "log2(size)", OF_ONE_NUMBER, .choose_type = type_of_log2, evaluate_log2,
     pfw_bound_by_ends},
    {0},
};
