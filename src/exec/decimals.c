#include "exec/decimals.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "sketch/moments.h"
#include "sketch/percentile.h"

enum {
    WIDE_DIGITS = 37,
    CELL_DIGITS = 18
};

/* The decimal places that some numbers occupy, from 10^lowest to below 10^highest. */
typedef struct {
    int lowest;
    int highest;
    uint64_t weight;
} places;

static int digit_count(pfw_wide integer)
{
    int count = 0;

    for (; integer; integer /= 10)
        count++;
    return count;
}

static void occupy(places *used, pfw_decimal number)
{
    if (number.mantissa) {
        used->lowest = PFW_MIN(used->lowest, number.exponent);
        used->highest = PFW_MAX(used->highest, number.exponent + digit_count(number.mantissa));
    }
}

static places places_of(pfw_weighted_cells values)
{
    places used = {INT_MAX / 2, INT_MIN / 2, 0};
    pfw_decimal number;

    for (size_t at = 0; at < values.count; at++) {
        if (pfw_cell_decimal(values.texts, values.items[at].key, &number)) {
            occupy(&used, number);
            used.weight += values.items[at].weight;
        }
    }
    return used;
}

/* The power of ten that is the unit when the places must fit in some digits. */
static int unit_of(places used, int digits)
{
    return used.lowest > used.highest ? 0 : PFW_MAX(used.lowest, used.highest - digits);
}

/* Rounds towards zero. */
static pfw_wide in_units(pfw_decimal number, int unit)
{
    pfw_decimal magnitude = {number.mantissa < 0 ? -number.mantissa : number.mantissa,
                             number.exponent};
    pfw_wide units = 0;
    bool is_exact;

    if (!pfw_decimal_floor(magnitude, -unit, &units, &is_exact))
        return 0;
    return number.mantissa < 0 ? -units : units;
}

static bool units_at(pfw_weighted_cells values, size_t at, int unit, pfw_wide *units)
{
    pfw_decimal number;

    if (!pfw_cell_decimal(values.texts, values.items[at].key, &number))
        return false;
    *units = in_units(number, unit);
    return true;
}

static pfw_decimal from_units(pfw_wide units, int unit)
{
    pfw_decimal number = pfw_decimal_of(units);

    number.exponent += units ? unit : 0;
    return number;
}

pfw_decimal pfw_decimals_sum(pfw_weighted_cells values, pfw_wide integers, uint64_t *count)
{
    places used = places_of(values);
    pfw_wide units;

    *count += used.weight;
    occupy(&used, pfw_decimal_of(integers));

    int unit = unit_of(used, WIDE_DIGITS - digit_count(used.weight));
    pfw_wide sum = in_units(pfw_decimal_of(integers), unit);

    for (size_t at = 0; at < values.count; at++)
        if (units_at(values, at, unit, &units))
            sum += units * values.items[at].weight;
    return from_units(sum, unit);
}

long double pfw_decimal_real(pfw_decimal number)
{
    long double scale = powl(10, abs(number.exponent));

    return number.exponent < 0 ? (long double)number.mantissa / scale
                               : (long double)number.mantissa * scale;
}

/* The least number in units, and the power of ten by which distances from it fit a cell. */
static pfw_wide find_base(pfw_weighted_cells values, int unit, pfw_wide *step)
{
    pfw_wide least = 0;
    pfw_wide most = 0;
    pfw_wide units;
    bool is_first = true;

    for (size_t at = 0; at < values.count; at++) {
        if (units_at(values, at, unit, &units)) {
            least = is_first ? units : PFW_MIN(least, units);
            most = is_first ? units : PFW_MAX(most, units);
            is_first = false;
        }
    }
    *step = 1;
    for (int excess = digit_count(most - least) - CELL_DIGITS; excess > 0; excess--)
        *step *= 10;
    return least;
}

bool pfw_decimals_deviation(pfw_weighted_cells values, long double *deviation)
{
    places used = places_of(values);
    int unit = unit_of(used, WIDE_DIGITS);
    pfw_squares squares = {0};
    pfw_wide sum = 0;
    pfw_wide step;
    pfw_wide units;

    if (used.weight < 2)
        return false;

    pfw_wide base = find_base(values, unit, &step);
    for (size_t at = 0; at < values.count; at++) {
        if (units_at(values, at, unit, &units)) {
            int64_t distance = (int64_t)((units - base) / step);

            sum += (pfw_wide)distance * values.items[at].weight;
            pfw_squares_add_many(&squares, distance, values.items[at].weight);
        }
    }
    *deviation =
        sqrtl(pfw_variance(used.weight, sum, squares)) * pfw_decimal_real(from_units(step, unit));
    return true;
}

bool pfw_decimals_percentile(pfw_weighted_cells values, uint64_t percentile, pfw_cell *cell)
{
    uint64_t total = places_of(values).weight;
    pfw_sort_key key = {.type = PFW_TYPE_ANY};
    pfw_ordering ordering = {values.texts, &key, 1, 1};

    *cell = PFW_MISSING;
    if (!total)
        return true;

    /* Each value is a row of one cell, and numbers come before texts. */
    pfw_pair *rows = calloc(values.count, sizeof *rows);
    for (size_t at = 0; rows && at < values.count; at++)
        rows[at].item = &values.items[at];

    bool is_ordered = rows && pfw_order_rows(&ordering, rows, values.count, values.count);
    uint64_t rank = pfw_percentile_rank(percentile, total);

    for (size_t at = 0; is_ordered && rank; at++) {
        const pfw_pair *value = rows[at].item;

        *cell = value->key;
        rank -= PFW_MIN(rank, value->weight);
    }
    free(rows);
    return is_ordered;
}
