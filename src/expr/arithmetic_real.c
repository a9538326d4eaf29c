/* Nothing here calls libm: loading it would slow every start, and its calls do not vectorise. */
#include <math.h>

#include "base/clock.h"
#include "expr/blocks.h"
#include "expr/decimals.h"

#define SIGN_BIT INT64_MIN
#define EXPONENT_BITS INT64_C(0x7ff0000000000000)
#define ALL_WHOLE_FROM 0x1p52

enum {
    FRACTION_BIT_COUNT = 52
};

/* Selects by bits: a compiler will not vectorise a choice between results that might trap. */
static inline double choose(bool condition, double if_true, double if_false)
{
    pfw_cell mask = -(pfw_cell)condition;

    return pfw_cell_real((pfw_bits_of(if_true) & mask) | (pfw_bits_of(if_false) & ~mask));
}

/* Adding zero turns a negative zero, which has the bits of PFW_MISSING, into a plain one. */
static inline pfw_cell cell_of(double real)
{
    pfw_cell bits = pfw_bits_of(real + 0.0);

    return (bits & EXPONENT_BITS) == EXPONENT_BITS ? PFW_MISSING : bits;
}

static inline double round_down(double real)
{
    double shift = copysign(ALL_WHOLE_FROM, real);
    double nearest = choose(fabs(real) < ALL_WHOLE_FROM, real + shift - shift, real);

    return nearest - choose(nearest > real, 1, 0);
}

static inline double round_half_away(double real)
{
    double below = round_down(fabs(real));

    return copysign(below + choose(fabs(real) - below >= 0.5, 1, 0), real);
}

/* Long division in binary, in which every subtraction is exact. */
static double remainder_of(double dividend, double divisor)
{
    double rest = fabs(dividend);
    double step = fabs(divisor);

    if (step == 0)
        return NAN;
    while (step * 2 <= rest)
        step *= 2;
    while (step >= fabs(divisor)) {
        rest -= rest >= step ? step : 0;
        step = step == fabs(divisor) ? 0 : step / 2;
    }
    return copysign(rest, dividend);
}

/* The real is split into a power of two and a factor near 1, whose logarithm is the series of
 * 2 atanh((factor - 1) / (factor + 1)). A power of two comes out exact. */
static inline double log2_of(double real)
{
    const uint64_t one = (uint64_t)pfw_bits_of(1);
    const uint64_t bias = one >> FRACTION_BIT_COUNT;
    bool is_tiny = real < 0x1p-1000;
    uint64_t bits = (uint64_t)pfw_bits_of(real * choose(is_tiny, 0x1p100, 1));
    uint64_t power = ((bits + one - (uint64_t)pfw_bits_of(M_SQRT1_2)) >> FRACTION_BIT_COUNT) - bias;
    double factor = pfw_cell_real((pfw_cell)(bits - (power << FRACTION_BIT_COUNT)));
    double ratio = (factor - 1) / (factor + 1);
    double series = 0;

#pragma GCC unroll 10
    for (int odd = 21; odd > 1; odd -= 2)
        series = (series + 1.0 / odd) * (ratio * ratio);

    double whole = pfw_small_to_real((int64_t)power) - choose(is_tiny, 100, 0);

    return choose(real > 0, whole + (ratio + ratio * series) * (2 * M_LOG2E), NAN);
}

#define FOR_OPERATION(wanted, result)                                                              \
    for (size_t row = 0; operation == (wanted) && row < count; row++) {                            \
        double a = pfw_cell_real(left[row]);                                                       \
        double b = pfw_cell_real(right[row]);                                                      \
                                                                                                   \
        (void)b;                                                                                   \
        results[row] = cell_of(result);                                                            \
    }

PFW_VECTORISED static void combine(pfw_operation operation, const pfw_cell *left,
                                   const pfw_cell *right, size_t count, pfw_cell *restrict results)
{
    FOR_OPERATION(PFW_ADD, a + b);
    FOR_OPERATION(PFW_SUBTRACT, a - b);
    FOR_OPERATION(PFW_MULTIPLY, a * b);
    FOR_OPERATION(PFW_DIVIDE, a / b);
    FOR_OPERATION(PFW_REMAINDER, isfinite(a) && isfinite(b) ? remainder_of(a, b) : NAN);
    FOR_OPERATION(PFW_DIVIDE_ROUNDED, round_half_away(a));
    FOR_OPERATION(PFW_DIVIDE_DOWN, round_down(a));
    FOR_OPERATION(PFW_ABSOLUTE, fabs(a));
    FOR_OPERATION(PFW_LOG2, log2_of(a));
}

static inline pfw_cell truth_of(bool holds, pfw_cell flip, pfw_cell a, pfw_cell b)
{
    pfw_cell is_missing = -(pfw_cell)((a == PFW_MISSING) | (b == PFW_MISSING));

    return (((pfw_cell)holds ^ flip) & ~is_missing) | (PFW_MISSING & is_missing);
}

/* Every comparison is < or ==, perhaps mirrored or negated. It keeps missing cells itself. */
PFW_VECTORISED static void compare(pfw_operation orders, const pfw_cell *left,
                                   const pfw_cell *right, size_t count, pfw_cell *restrict results)
{
    bool is_equality = !(orders & PFW_LESS) == !(orders & PFW_GREATER);
    pfw_cell flip = is_equality != ((orders & PFW_EQUAL) != 0);
    bool is_mirrored = ((orders & PFW_LESS) == 0) != flip;
    const pfw_cell *a = is_mirrored ? right : left;
    const pfw_cell *b = is_mirrored ? left : right;

    for (size_t row = 0; is_equality && row < count; row++)
        results[row] = truth_of(a[row] == b[row], flip, a[row], b[row]);
    for (size_t row = 0; !is_equality && row < count; row++)
        results[row] =
            truth_of(pfw_cell_real(a[row]) < pfw_cell_real(b[row]), flip, a[row], b[row]);
}

pfw_status pfw_real_apply(const pfw_evaluation *evaluation, pfw_operation operation,
                          pfw_vector *left, pfw_vector right)
{
    if (operation < PFW_ADD)
        left->kinds = right.kinds = PFW_CELLS_NUMBERS;
    PFW_TRY(pfw_run_blocks(evaluation, operation < PFW_ADD ? compare : combine, operation, left,
                           &right));
    left->kinds |= PFW_CELLS_MISSING;
    if (operation < PFW_ADD)
        left->numbers = (pfw_bounds){0, 1};
    return PFW_OK;
}

static inline void divide_small(double factor, const pfw_cell *left, const pfw_cell *right,
                                size_t count, pfw_cell *restrict results)
{
    for (size_t row = 0; row < count; row++)
        results[row] =
            cell_of(pfw_small_to_real(left[row]) * factor / pfw_small_to_real(right[row]));
}

PFW_VECTORISED static void divide_plainly(pfw_operation operation, const pfw_cell *left,
                                          const pfw_cell *right, size_t count,
                                          pfw_cell *restrict results)
{
    (void)operation;
    divide_small(1, left, right, count, results);
}

PFW_VECTORISED static void divide_per_second(pfw_operation operation, const pfw_cell *left,
                                             const pfw_cell *right, size_t count,
                                             pfw_cell *restrict results)
{
    (void)operation;
    divide_small(PFW_SECOND_NS, left, right, count, results);
}

bool pfw_exact_is_small(const pfw_vector *vector)
{
    return !vector->scale && !(vector->kinds & PFW_CELLS_TEXTS) &&
           pfw_bounds_are_small(vector->numbers);
}

pfw_status pfw_small_divide(const pfw_evaluation *evaluation, bool is_per_second, pfw_vector *left,
                            pfw_vector right)
{
    PFW_TRY(pfw_run_blocks(evaluation, is_per_second ? divide_per_second : divide_plainly,
                           PFW_DIVIDE, left, &right));
    left->kinds |= PFW_CELLS_MISSING;
    return PFW_OK;
}

/* The right side is the power of ten to divide by, as a real. */
PFW_VECTORISED static void convert_small(pfw_operation operation, const pfw_cell *left,
                                         const pfw_cell *right, size_t count,
                                         pfw_cell *restrict results)
{
    double unit = pfw_cell_real(right[0]);

    (void)operation;
    for (size_t row = 0; unit == 1 && row < count; row++)
        results[row] = pfw_bits_of(pfw_small_to_real(left[row]));
    for (size_t row = 0; unit != 1 && row < count; row++)
        results[row] = pfw_bits_of(pfw_small_to_real(left[row]) / unit);
}

static pfw_status convert_large(const pfw_evaluation *evaluation, pfw_vector *vector)
{
    size_t count = pfw_evaluation_cells(evaluation, vector);
    bool is_constant = vector->is_constant;
    pfw_scalar *scalars = NULL;
    pfw_cell *cells;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, count));
    if (vector->scale || vector->kinds & PFW_CELLS_TEXTS)
        PFW_TRY(pfw_scalars_read(evaluation, vector, &scalars));
    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = vector->cells[row];

        if (cell == PFW_MISSING)
            cells[row] = cell;
        else
            cells[row] = cell_of(scalars ? pfw_decimal_to_real(scalars[row].number) : (double)cell);
    }
    *vector = pfw_vector_of(cells, NULL);
    vector->is_constant = is_constant;
    return PFW_OK;
}

pfw_status pfw_exact_to_real(const pfw_evaluation *evaluation, pfw_vector *vector)
{
    pfw_cell unit = pfw_bits_of((double)pfw_power_of_ten(vector->scale));
    pfw_vector units = pfw_vector_constant(&unit);

    PFW_TRY(pfw_exact_drop_words(evaluation, vector));
    if (!pfw_bounds_are_small(vector->numbers))
        vector->numbers =
            pfw_vector_measured(vector->cells, pfw_evaluation_cells(evaluation, vector), NULL)
                .numbers;
    if (vector->kinds & PFW_CELLS_TEXTS || !pfw_bounds_are_small(vector->numbers))
        return convert_large(evaluation, vector);
    return pfw_run_blocks(evaluation, convert_small, PFW_DIVIDE, vector, &units);
}

/* A missing real is a zero, so only its bits need be put back. */
static inline pfw_cell whole_cell(pfw_cell real, double whole)
{
    return (pfw_cell)pfw_small_from_real(whole) | (-(pfw_cell)(real == PFW_MISSING) & PFW_MISSING);
}

/* Returns false if some real is too large for this. */
PFW_VECTORISED static bool round_small(bool rounds_down, const pfw_cell *reals, size_t count,
                                       pfw_cell *restrict cells)
{
    pfw_cell room = 0; /* its sign is set by a magnitude past the limit */

    for (size_t row = 0; rounds_down && row < count; row++) {
        double real = pfw_cell_real(reals[row]);

        cells[row] =
            whole_cell(reals[row], real) - (real + PFW_UNIT_DOUBLE - PFW_UNIT_DOUBLE > real);
        room |= pfw_bits_of(PFW_SMALL_LIMIT / 2.0) - (reals[row] & ~SIGN_BIT);
    }
    for (size_t row = 0; !rounds_down && row < count; row++) {
        cells[row] = whole_cell(reals[row], round_half_away(pfw_cell_real(reals[row])));
        room |= pfw_bits_of(PFW_SMALL_LIMIT / 2.0) - (reals[row] & ~SIGN_BIT);
    }
    return room >= 0;
}

pfw_status pfw_real_to_exact(const pfw_evaluation *evaluation, pfw_operation rounding,
                             pfw_vector *vector)
{
    size_t count = pfw_evaluation_cells(evaluation, vector);
    bool is_constant = vector->is_constant;
    pfw_scalar *scalars;
    pfw_cell *cells;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, count));
    if (round_small(rounding == PFW_DIVIDE_DOWN, vector->cells, count, cells)) {
        *vector = pfw_vector_measured(cells, count, NULL);
        vector->is_constant = is_constant || (vector->kinds == PFW_CELLS_NUMBERS &&
                                              vector->numbers.least == vector->numbers.most);
        return PFW_OK;
    }

    PFW_TRY(pfw_real_apply(evaluation, rounding, vector, *vector));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, scalars, count));
    for (size_t row = 0; row < count; row++) {
        double real = pfw_cell_real(vector->cells[row]);

        scalars[row] = (pfw_scalar){0};
        if (vector->cells[row] != PFW_MISSING && fabs(real) < 1e37)
            scalars[row] = (pfw_scalar){true, .number = pfw_decimal_of((pfw_wide)real)};
    }
    return pfw_scalars_write(evaluation, scalars, vector);
}
