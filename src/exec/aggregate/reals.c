#include "exec/aggregate/reals.h"

#include <math.h>

#include "exec/aggregate/any_sums.h"

/* Between these, a value keeps 12 digits or more in units, and 2^16 of them add up in 128 bits. */
#define LEAST_USUAL 0x1p-22
#define MOST_USUAL 0x1p46
#define MOST_HIGH_WORD ((int64_t)1 << 61)
#define UNITS_IN_ONE ((int64_t)1 << PFW_REAL_FRACTION_BITS)

enum {
    MOST_ADDED_AT_ONCE = 1 << 16,
    RARE_DIGITS = 18, /* of a value that is not usual */
    FEW_GROUPS = 256,
};

/* A missing cell is a negative zero, so it is usual and has no units. */
static inline bool is_usual(pfw_cell cell)
{
    uint64_t magnitude = (uint64_t)cell & INT64_MAX;

    /* Zero wraps around, so that it takes no branch of its own. */
    return magnitude < (uint64_t)pfw_cell_from_real(MOST_USUAL) &&
           magnitude - 1 >= (uint64_t)pfw_cell_from_real(LEAST_USUAL) - 1;
}

static inline pfw_wide units_of(pfw_cell cell)
{
    double real = pfw_cell_real(cell);
    int64_t whole = (int64_t)real;

    return (pfw_wide)whole * UNITS_IN_ONE +
           (int64_t)((real - (double)whole) * (double)UNITS_IN_ONE);
}

static pfw_decimal decimal_units_of(pfw_cell cell)
{
    if (is_usual(cell))
        return pfw_decimal_of(units_of(cell));

    /* Without libm, since loading that adds a tenth to a small query. */
    long double units = pfw_cell_real(cell) * (long double)UNITS_IN_ONE;
    int exponent = 0;

    while (units != 0 && fabsl(units) < __builtin_powil(10, exponent + RARE_DIGITS - 1))
        exponent--;
    while (isfinite(units) && fabsl(units) >= __builtin_powil(10, exponent + RARE_DIGITS))
        exponent++;

    long double digits = units / __builtin_powil(10, exponent);
    pfw_decimal number = pfw_decimal_of((int64_t)(digits + (digits < 0 ? -0.5L : 0.5L)));

    number.exponent += exponent;
    return number;
}

static pfw_squares square_of(pfw_wide units)
{
    pfw_unsigned_wide magnitude = (pfw_unsigned_wide)(units < 0 ? -units : units);
    uint64_t low = (uint64_t)magnitude;
    uint64_t high = (uint64_t)(magnitude >> 64);
    pfw_unsigned_wide middle = (pfw_unsigned_wide)low * (high << 1);
    pfw_squares square = {(pfw_unsigned_wide)low * low, (pfw_unsigned_wide)high * high};

    pfw_squares_merge(&square, (pfw_squares){middle << 64, middle >> 64});
    return square;
}

void pfw_reals_get_squares(const pfw_group_table *table, const pfw_state *state, size_t group,
                           pfw_big_decimal *total)
{
    const int64_t *const *words =
        (const int64_t *const *)pfw_state_words(table, state) + PFW_SUM_REAL_SQUARES;
    pfw_big_decimal place = {0};

    pfw_big_add(&place, 1, 0, 1);
    for (size_t at = 0; at < PFW_SQUARES_WORDS; at++) {
        pfw_big_decimal factor = {0};
        pfw_big_decimal next = {0};

        pfw_big_add(&factor, (uint64_t)words[at][group], 0, 1);
        pfw_big_add_product(total, &place, &factor, 1);
        pfw_big_free(&factor);
        pfw_big_add(&factor, (pfw_wide)1 << 64, 0, 1);
        pfw_big_add_product(&next, &place, &factor, 1);
        pfw_big_free(&factor);
        pfw_big_free(&place);
        place = next;
    }
    pfw_big_free(&place);
}

/* These return false if memory is short. */

static bool add_row(pfw_group_table *table, const pfw_state *state, uint32_t group, pfw_cell cell,
                    uint64_t weight)
{
    if (cell == PFW_MISSING)
        return true;
    if (state->type == &PFW_STATE_ANY_SUM && is_usual(cell) && weight <= MOST_ADDED_AT_ONCE)
        return pfw_any_sum_add_units(table, pfw_state_words(table, state), group,
                                     units_of(cell) * (int64_t)weight, 0, weight);
    return pfw_any_sum_add_number(table, state, group, decimal_units_of(cell), weight);
}

/* Usual values go to the 256 bits from PFW_SUM_REAL_SQUARES, and the others are added as decimals.
 */
static bool add_squares(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                        const pfw_cell *cells)
{
    int64_t *const *words = pfw_state_words(table, state) + PFW_SUM_REAL_SQUARES;
    const uint32_t *groups = pfw_groups_by_row(rows);
    const uint64_t *weights = rows->weights;

    for (size_t row = 0, count = rows->count; row < count;) {
        uint32_t group = groups[row];
        pfw_squares squares = {0};

        for (; row < count && groups[row] == group && is_usual(cells[row]) &&
               (!weights || weights[row] == 1);
             row++)
            pfw_squares_merge(&squares, square_of(units_of(cells[row])));
        pfw_add_to_squares(words, group, squares);
        if (row == count || groups[row] != group)
            continue;
        if (!add_row(table, state, group, cells[row], weights ? weights[row] : 1))
            return false;
        row++;
    }
    return true;
}

typedef struct {
    pfw_wide units;
    uint64_t count;
} subtotal;

/* Inlined with and without groups, which is NULL where all rows have the one group. */
static inline bool add_subtotals(pfw_group_table *table, const pfw_state *state,
                                 const uint32_t *groups, uint32_t one_group, const pfw_cell *cells,
                                 size_t count)
{
    size_t group_count = groups ? table->groups.count : 1;
    subtotal totals[FEW_GROUPS];

    memset(totals, 0, group_count * sizeof *totals);
    for (size_t row = 0; row < count; row++) {
        subtotal *total = &totals[groups ? groups[row] : 0];

        if (__builtin_expect(is_usual(cells[row]), true)) {
            total->units += units_of(cells[row]);
            total->count += cells[row] != PFW_MISSING;
        } else if (!add_row(table, state, groups ? groups[row] : one_group, cells[row], 1)) {
            return false;
        }
    }

    for (uint32_t at = 0; at < group_count; at++) {
        if (totals[at].count &&
            !pfw_any_sum_add_units(table, pfw_state_words(table, state), groups ? at : one_group,
                                   totals[at].units, 0, totals[at].count))
            return false;
    }
    return true;
}

static bool add_runs(pfw_group_table *table, const pfw_state *state, const pfw_grouped_rows *rows,
                     const pfw_cell *cells)
{
    for (size_t run = 0, first = 0; run < rows->run_count; first = rows->run_ends[run++]) {
        if (!add_subtotals(table, state, NULL, rows->run_groups[run], cells + first,
                           rows->run_ends[run] - first))
            return false;
    }
    return true;
}

/* A sum of reals has no scale, so its words take any units that cannot overflow them. */
static bool add_by_row(pfw_group_table *table, const pfw_state *state, const uint32_t *groups,
                       const pfw_cell *cells, size_t count)
{
    int64_t *const *words = pfw_state_words(table, state);
    int64_t *lows = words[PFW_SUM_LOW];
    int64_t *highs = words[PFW_SUM_HIGH];
    int64_t *counts = words[PFW_SUM_COUNT];

    for (size_t row = 0; row < count; row++) {
        uint32_t group = groups[row];

        if (__builtin_expect(!is_usual(cells[row]) || llabs(highs[group]) > MOST_HIGH_WORD,
                             false)) {
            if (!add_row(table, state, group, cells[row], 1))
                return false;
            continue;
        }

        pfw_wide sum = (pfw_wide)(((pfw_unsigned_wide)highs[group] << 64)) + lows[group] +
                       units_of(cells[row]);

        lows[group] = (int64_t)sum;
        highs[group] = (int64_t)(sum >> 64) + ((int64_t)sum < 0);
        counts[group] += cells[row] != PFW_MISSING;
    }
    return true;
}

static bool add_sums(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                     const pfw_cell *cells)
{
    bool has_subtotals = !rows->weights && rows->count <= MOST_ADDED_AT_ONCE;

    if (has_subtotals && rows->run_count)
        return add_runs(table, state, rows, cells);

    const uint32_t *groups = pfw_groups_by_row(rows);

    if (has_subtotals && table->groups.count <= PFW_MIN(rows->count, (size_t)FEW_GROUPS))
        return add_subtotals(table, state, groups, 0, cells, rows->count);
    if (has_subtotals)
        return add_by_row(table, state, groups, cells, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        if (!add_row(table, state, groups[row], cells[row], rows->weights ? rows->weights[row] : 1))
            return false;
    }
    return true;
}

pfw_status pfw_reals_add(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                         const pfw_cell *cells, pfw_arena *scratch, pfw_error *error)
{
    if (state->type == &PFW_STATE_ANY_SQUARES)
        return add_squares(table, state, rows, cells) ? PFW_OK : pfw_fail_memory(error);
    if (state->type == &PFW_STATE_ANY_SUM)
        return add_sums(table, state, rows, cells) ? PFW_OK : pfw_fail_memory(error);

    size_t count = rows->count;
    pfw_cell *ranks = pfw_arena_room(scratch, count, sizeof *ranks);

    if (!ranks)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < count; row++)
        ranks[row] = pfw_rank_of_real(cells[row]);

    pfw_vector vector = pfw_vector_of(ranks, NULL);

    return pfw_state_add(table, state, rows, &vector, error);
}
