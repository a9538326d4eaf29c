/* The operands' bounds show that no cell can overflow, so the loops check nothing. Where they do
 * not show it, decimals.c takes over. */
#include "expr/blocks.h"
#include "expr/computed_texts.h"
#include "expr/decimals.h"

static const pfw_cell MISSING = PFW_MISSING;

/* What a comparison gives for each order, so that its loop has no branch. */
typedef struct {
    pfw_cell less;
    pfw_cell equal;
    pfw_cell greater;
} order_results;

static inline order_results order_results_of(unsigned orders)
{
    return (order_results){(orders & PFW_LESS) != 0, (orders & PFW_EQUAL) != 0,
                           (orders & PFW_GREATER) != 0};
}

static inline pfw_cell order_result(order_results results, bool is_less, bool is_greater)
{
    pfw_cell unless_less = is_greater ? results.greater : results.equal;

    return is_less ? results.less : unless_less;
}

/* In unsigned numbers, since a missing cell may overflow. */
PFW_VECTORISED static void combine(pfw_operation operation, const pfw_cell *left,
                                   const pfw_cell *right, size_t count, pfw_cell *restrict results)
{
    const uint64_t *a = (const uint64_t *)left;
    const uint64_t *b = (const uint64_t *)right;

    for (size_t row = 0; operation == PFW_ADD && row < count; row++)
        results[row] = (pfw_cell)(a[row] + b[row]);
    for (size_t row = 0; operation == PFW_SUBTRACT && row < count; row++)
        results[row] = (pfw_cell)(a[row] - b[row]);
    for (size_t row = 0; operation == PFW_MULTIPLY && row < count; row++)
        results[row] = (pfw_cell)(a[row] * b[row]);
    for (size_t row = 0; operation == PFW_ABSOLUTE && row < count; row++)
        results[row] = (pfw_cell)(left[row] < 0 ? -a[row] : a[row]);
    if (operation < PFW_ADD) {
        order_results by_order = order_results_of(operation);

        for (size_t row = 0; row < count; row++)
            results[row] = order_result(by_order, left[row] < right[row], right[row] < left[row]);
    }
}

static inline uint64_t with_sign(uint64_t magnitude, bool is_negative)
{
    return is_negative ? -magnitude : magnitude;
}

static inline pfw_cell divide_one(pfw_operation operation, bool is_small, pfw_cell a, pfw_cell b)
{
    uint64_t dividend = with_sign((uint64_t)a, a < 0);
    uint64_t divisor = with_sign((uint64_t)b, b < 0);
    uint64_t quotient = is_small ? pfw_small_from_real(pfw_small_to_real((int64_t)dividend) /
                                                       pfw_small_to_real((int64_t)divisor))
                                 : dividend / (divisor + !divisor);
    uint64_t rest = dividend - quotient * divisor;
    uint64_t is_over = -(uint64_t)((int64_t)rest < 0); /* the double was rounded up */
    bool is_negative = (a ^ b) < 0;

    quotient += is_over;
    rest += divisor & is_over;
    if (operation == PFW_DIVIDE_ROUNDED)
        quotient += (int64_t)rest >= (int64_t)(divisor - rest);
    if (operation == PFW_DIVIDE_DOWN)
        quotient += (uint64_t)(a ^ b) >> 63 & (rest != 0);

    uint64_t result =
        operation == PFW_REMAINDER ? with_sign(rest, a < 0) : with_sign(quotient, is_negative);
    uint64_t is_by_zero = -(uint64_t)(b == 0);

    return (pfw_cell)((result & ~is_by_zero) | ((uint64_t)PFW_MISSING & is_by_zero));
}

PFW_VECTORISED static void divide_small(pfw_operation operation, const pfw_cell *left,
                                        const pfw_cell *right, size_t count,
                                        pfw_cell *restrict results)
{
    for (size_t row = 0; operation == PFW_REMAINDER && row < count; row++)
        results[row] = divide_one(PFW_REMAINDER, true, left[row], right[row]);
    for (size_t row = 0; operation == PFW_DIVIDE_ROUNDED && row < count; row++)
        results[row] = divide_one(PFW_DIVIDE_ROUNDED, true, left[row], right[row]);
    for (size_t row = 0; operation == PFW_DIVIDE_DOWN && row < count; row++)
        results[row] = divide_one(PFW_DIVIDE_DOWN, true, left[row], right[row]);
}

static void divide_large(pfw_operation operation, const pfw_cell *left, const pfw_cell *right,
                         size_t count, pfw_cell *restrict results)
{
    for (size_t row = 0; row < count; row++)
        results[row] = divide_one(operation, false, left[row], right[row]);
}

typedef struct {
    pfw_wide least;
    pfw_wide most;
} wide_bounds;

static wide_bounds bounds_of_product(pfw_bounds a, pfw_bounds b)
{
    pfw_wide corners[] = {(pfw_wide)a.least * b.least, (pfw_wide)a.least * b.most,
                          (pfw_wide)a.most * b.least, (pfw_wide)a.most * b.most};
    wide_bounds bounds = {corners[0], corners[0]};

    for (size_t at = 1; at < PFW_COUNT_OF(corners); at++)
        bounds =
            (wide_bounds){PFW_MIN(bounds.least, corners[at]), PFW_MAX(bounds.most, corners[at])};
    return bounds;
}

static pfw_wide largest_magnitude(pfw_bounds bounds)
{
    return PFW_MAX(-(pfw_wide)bounds.least, (pfw_wide)bounds.most);
}

static wide_bounds bounds_of_result(pfw_operation operation, pfw_bounds a, pfw_bounds b)
{
    pfw_wide rest = PFW_MIN(largest_magnitude(a), PFW_MAX(largest_magnitude(b) - 1, (pfw_wide)0));

    switch (operation) {
    case PFW_ADD:
        return (wide_bounds){(pfw_wide)a.least + b.least, (pfw_wide)a.most + b.most};
    case PFW_SUBTRACT:
        return (wide_bounds){(pfw_wide)a.least - b.most, (pfw_wide)a.most - b.least};
    case PFW_MULTIPLY:
        return bounds_of_product(a, b);
    case PFW_ABSOLUTE:
        return (wide_bounds){PFW_MAX(a.least, (int64_t)0), largest_magnitude(a)};
    case PFW_REMAINDER:
        return (wide_bounds){a.least < 0 ? -rest : 0, a.most > 0 ? rest : 0};
    case PFW_DIVIDE_ROUNDED:
    case PFW_DIVIDE_DOWN:
        if (a.least >= 0 && b.least > 0)
            return (wide_bounds){a.least / b.most, (pfw_wide)(a.most / b.least) + 1};
        return (wide_bounds){-largest_magnitude(a), largest_magnitude(a)};
    default:
        return (wide_bounds){0, 1};
    }
}

static bool fit_cells(wide_bounds bounds)
{
    return bounds.least >= PFW_LEAST_INTEGER && bounds.most <= INT64_MAX;
}

static bool has_numbers(const pfw_vector *vector)
{
    return vector->kinds & PFW_CELLS_NUMBERS && vector->numbers.least <= vector->numbers.most;
}

static void tighten(const pfw_evaluation *evaluation, pfw_vector *vector)
{
    pfw_vector measured =
        pfw_vector_measured(vector->cells, pfw_evaluation_cells(evaluation, vector), NULL);

    vector->kinds = measured.kinds;
    vector->numbers = measured.numbers;
}

/* On the cells as they are, whatever their scale. If a result may not fit, left's values stay. */
static pfw_status apply_to_cells(const pfw_evaluation *evaluation, pfw_operation operation,
                                 pfw_vector *left, pfw_vector right, bool *fits)
{
    if (!fit_cells(bounds_of_result(operation, left->numbers, right.numbers))) {
        tighten(evaluation, left);
        tighten(evaluation, &right);
    }
    *fits = !has_numbers(left) || !has_numbers(&right);
    if (*fits) {
        *left = pfw_vector_constant(&MISSING);
        return PFW_OK;
    }

    wide_bounds bounds = bounds_of_result(operation, left->numbers, right.numbers);
    bool divides = operation >= PFW_REMAINDER && operation <= PFW_DIVIDE_DOWN;
    bool is_small = pfw_bounds_are_small(left->numbers) && pfw_bounds_are_small(right.numbers);
    pfw_block_loop *loop = !divides ? combine : is_small ? divide_small : divide_large;

    *fits = fit_cells(bounds);
    if (!*fits)
        return PFW_OK;
    PFW_TRY(pfw_run_blocks(evaluation, loop, operation, left, &right));
    left->numbers = (pfw_bounds){(int64_t)bounds.least, (int64_t)bounds.most};
    if (divides && right.numbers.least <= 0 && right.numbers.most >= 0)
        left->kinds |= PFW_CELLS_MISSING;
    if (left->is_constant)
        *left = pfw_vector_constant(left->cells);
    return PFW_OK;
}

static pfw_status raise_scale(const pfw_evaluation *evaluation, pfw_vector *vector, int scale,
                              bool *fits)
{
    *fits = vector->scale == scale;
    if (*fits || vector->kinds & PFW_CELLS_TEXTS)
        return PFW_OK;

    pfw_cell factor = pfw_power_of_ten(scale - vector->scale);

    PFW_TRY(apply_to_cells(evaluation, PFW_MULTIPLY, vector, pfw_vector_constant(&factor), fits));
    vector->scale = *fits ? scale : vector->scale;
    return PFW_OK;
}

pfw_status pfw_exact_align(const pfw_evaluation *evaluation, pfw_vector *vectors, size_t count)
{
    bool fits = true;
    int scale = 0;

    for (size_t at = 0; at < count; at++)
        scale = PFW_MAX(scale, vectors[at].scale);
    for (size_t at = 0; at < count && fits; at++)
        PFW_TRY(raise_scale(evaluation, &vectors[at], scale, &fits));

    for (size_t at = 0; at < count && !fits; at++) {
        pfw_scalar *scalars;

        if (!vectors[at].scale)
            continue;
        PFW_TRY(pfw_scalars_read(evaluation, &vectors[at], &scalars));
        PFW_TRY(pfw_scalars_write(evaluation, scalars, &vectors[at]));
    }
    return PFW_OK;
}

pfw_status pfw_exact_drop_words(const pfw_evaluation *evaluation, pfw_vector *vector)
{
    size_t count = pfw_evaluation_cells(evaluation, vector);
    pfw_distinct_texts distinct;
    bool has_spelt_numbers = false;
    pfw_cell *cells;

    if (!(vector->kinds & PFW_CELLS_TEXTS))
        return PFW_OK;
    PFW_TRY(pfw_distinct_texts_find(evaluation, vector, false, &distinct));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, count));

    for (size_t at = 0; at < distinct.count; at++) {
        bool is_number = pfw_scalar_of_text(distinct.texts[at]).is_number;

        has_spelt_numbers |= is_number;
        distinct.cells[at] = is_number ? distinct.cells[at] : PFW_MISSING;
    }
    pfw_distinct_texts_spread(&distinct, vector->cells, count, cells);
    vector->cells = cells;
    vector->kinds &= has_spelt_numbers ? PFW_CELLS_ANY : PFW_CELLS_NUMBERS;
    vector->kinds |= PFW_CELLS_MISSING;
    return PFW_OK;
}

pfw_status pfw_exact_apply(const pfw_evaluation *evaluation, pfw_operation operation,
                           pfw_vector *left, pfw_vector right)
{
    PFW_TRY(pfw_exact_drop_words(evaluation, left));
    PFW_TRY(pfw_exact_drop_words(evaluation, &right));

    bool is_product = operation == PFW_MULTIPLY;
    bool gives_whole =
        operation < PFW_ADD || operation == PFW_DIVIDE_ROUNDED || operation == PFW_DIVIDE_DOWN;
    int scale = is_product ? left->scale + right.scale : PFW_MAX(left->scale, right.scale);
    bool fits = !((left->kinds | right.kinds) & PFW_CELLS_TEXTS) && scale <= PFW_MOST_SCALE;

    if (fits && !is_product)
        PFW_TRY(raise_scale(evaluation, left, scale, &fits));
    if (fits && !is_product)
        PFW_TRY(raise_scale(evaluation, &right, scale, &fits));
    if (fits)
        PFW_TRY(apply_to_cells(evaluation, operation, left, right, &fits));
    if (!fits)
        return pfw_decimals_apply(evaluation, operation, left, &right);
    left->scale = gives_whole ? 0 : scale;
    return PFW_OK;
}
