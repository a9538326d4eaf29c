#include "expr/decimals.h"

#include <inttypes.h>
#include <math.h>

#include "base/c_locale.h"
#include "expr/expression.h"
#include "expr/text_array.h"

#define QUINTILLION INT64_C(1000000000000000000)
#define MANTISSA_LIMIT ((pfw_wide)QUINTILLION * QUINTILLION * 10)

enum {
    MOST_EXPONENT = 900 /* so that the number's text has an exponent of three digits */
};

pfw_status pfw_scalars_read(const pfw_evaluation *evaluation, const pfw_vector *vector,
                            pfw_scalar **scalars)
{
    size_t count = pfw_evaluation_cells(evaluation, vector);
    pfw_bytes *texts;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, *scalars, count));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, texts, count));
    if (vector->kinds & PFW_CELLS_TEXTS)
        PFW_TRY(vector->texts->fetch(vector->texts, vector->cells, count, texts,
                                     evaluation->scratch, evaluation->error));

    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = vector->cells[row];

        if (pfw_cell_is_integer(cell))
            (*scalars)[row] = (pfw_scalar){true, .number = pfw_decimal_scaled(cell, vector->scale)};
        else
            (*scalars)[row] =
                cell == PFW_MISSING ? (pfw_scalar){0} : pfw_scalar_of_text(texts[row]);
    }
    return PFW_OK;
}

/* With no data if memory is short. */
static pfw_bytes spell(pfw_decimal number, pfw_buffer *digits, pfw_arena *storage)
{
    digits->length = 0;
    pfw_decimal_write(digits, number);
    return (pfw_bytes){digits->failed ? NULL : pfw_arena_copy(storage, pfw_buffer_bytes(digits)),
                       digits->length};
}

pfw_status pfw_scalars_write(const pfw_evaluation *evaluation, const pfw_scalar *scalars,
                             pfw_vector *vector)
{
    bool is_constant = vector->is_constant;
    size_t count = pfw_evaluation_cells(evaluation, vector);
    size_t text_count = 0;
    bool failed = false;
    pfw_buffer digits = {0};
    pfw_text_array *list;
    pfw_bytes *texts;
    pfw_cell *cells;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, list, 1));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, texts, count));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, count));
    for (size_t row = 0; row < count; row++) {
        const pfw_scalar *one = &scalars[row];

        cells[row] = PFW_MISSING;
        if (one->is_number ? pfw_decimal_integer(one->number, &cells[row]) : !one->text.data)
            continue;
        texts[text_count] =
            one->is_number ? spell(one->number, &digits, evaluation->scratch) : one->text;
        failed |= !texts[text_count].data;
        cells[row] = PFW_FIRST_TEXT + (pfw_cell)text_count++;
    }
    pfw_buffer_free(&digits);

    *list = pfw_text_array_of(texts, text_count);
    *vector = pfw_vector_measured(cells, count, &list->list);
    vector->is_constant = is_constant;
    return failed ? pfw_fail_memory(evaluation->error) : PFW_OK;
}

double pfw_decimal_to_real(pfw_decimal number)
{
    pfw_wide magnitude = number.mantissa < 0 ? -number.mantissa : number.mantissa;
    char text[64];

    pfw_snprintf(text, sizeof text, "%s%" PRIu64 "%018" PRIu64 "e%d",
                 number.mantissa < 0 ? "-" : "", (uint64_t)(magnitude / QUINTILLION),
                 (uint64_t)(magnitude % QUINTILLION), number.exponent);
    return pfw_double_parse(text);
}

/* With the fewest digits that read back as the same double. */
static bool decimal_of_real(double real, pfw_decimal *number)
{
    char text[32];

    for (int digits = 15; digits <= 17; digits++) {
        pfw_snprintf(text, sizeof text, "%.*g", digits, real);
        if (pfw_double_parse(text) == real)
            break;
    }
    return isfinite(real) && pfw_decimal_parse(pfw_bytes_of(text), number);
}

static bool make_decimal(pfw_wide mantissa, int exponent, pfw_decimal *number)
{
    *number = pfw_decimal_scaled(mantissa, -exponent);
    return number->mantissa < MANTISSA_LIMIT && number->mantissa > -MANTISSA_LIMIT &&
           abs(number->exponent) <= MOST_EXPONENT;
}

static pfw_wide divide(pfw_operation operation, pfw_wide a, pfw_wide b)
{
    pfw_wide rest = a % b;
    bool is_negative = (a < 0) != (b < 0);

    if (operation == PFW_DIVIDE_DOWN)
        return a / b - (rest && is_negative);
    if (2 * (rest < 0 ? -rest : rest) < (b < 0 ? -b : b))
        return a / b;
    return a / b + (is_negative ? -1 : 1);
}

static bool combine_exactly(pfw_operation operation, pfw_decimal left, pfw_decimal right,
                            pfw_decimal *result)
{
    int exponent = PFW_MIN(left.exponent, right.exponent);
    bool is_exact;
    pfw_wide a;
    pfw_wide b;

    if (operation == PFW_ABSOLUTE)
        return make_decimal(left.mantissa < 0 ? -left.mantissa : left.mantissa, left.exponent,
                            result);
    if (operation == PFW_MULTIPLY)
        return !__builtin_mul_overflow(left.mantissa, right.mantissa, &a) &&
               make_decimal(a, left.exponent + right.exponent, result);

    if (!pfw_decimal_floor(left, -exponent, &a, &is_exact) ||
        !pfw_decimal_floor(right, -exponent, &b, &is_exact))
        return false;
    if (operation == PFW_ADD || operation == PFW_SUBTRACT)
        return make_decimal(operation == PFW_ADD ? a + b : a - b, exponent, result);
    if (operation == PFW_REMAINDER)
        return b && make_decimal(a % b, exponent, result);
    return b && make_decimal(divide(operation, a, b), 0, result);
}

static bool combine(pfw_operation operation, pfw_decimal left, pfw_decimal right,
                    pfw_decimal *result)
{
    if (operation < PFW_ADD)
        return make_decimal((operation & pfw_order_of(pfw_decimal_compare(left, right))) != 0, 0,
                            result);
    if (combine_exactly(operation, left, right, result))
        return true;
    if (operation > PFW_MULTIPLY)
        return false;

    double a = pfw_decimal_to_real(left);
    double b = pfw_decimal_to_real(right);

    return decimal_of_real(operation == PFW_MULTIPLY ? a * b
                           : operation == PFW_ADD    ? a + b
                                                     : a - b,
                           result);
}

pfw_status pfw_decimals_apply(const pfw_evaluation *evaluation, pfw_operation operation,
                              pfw_vector *left, const pfw_vector *right)
{
    pfw_scalar *lefts;
    pfw_scalar *rights;

    PFW_TRY(pfw_scalars_read(evaluation, left, &lefts));
    PFW_TRY(pfw_scalars_read(evaluation, right, &rights));

    pfw_scalar *results = left->is_constant ? rights : lefts;
    size_t count = pfw_evaluation_cells(evaluation, left->is_constant ? right : left);

    for (size_t row = 0; row < count; row++) {
        pfw_scalar a = lefts[left->is_constant ? 0 : row];
        pfw_scalar b = rights[right->is_constant ? 0 : row];

        results[row] = (pfw_scalar){0};
        results[row].is_number = a.is_number && b.is_number &&
                                 combine(operation, a.number, b.number, &results[row].number);
    }
    left->is_constant &= right->is_constant;
    return pfw_scalars_write(evaluation, results, left);
}
