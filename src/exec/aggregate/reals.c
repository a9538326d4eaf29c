#include "exec/aggregate/reals.h"

#include <math.h>

#include "exec/aggregate/any_states.h"

/* Between these, a value keeps 12 digits or more in units, and 2^16 of them add up in 128 bits. */
#define LEAST_USUAL 0x1p-22
#define MOST_USUAL 0x1p46
#define UNITS_IN_ONE ((int64_t)1 << PFW_REAL_FRACTION_BITS)

enum {
    MOST_ADDED_AT_ONCE = 1 << 16,
    RARE_DIGITS = 18, /* of a value that is not usual */
    FEW_GROUPS = 256,
};

/* A double is a sign and a magnitude, whose bits ascend with it. This is its own inverse. */
static pfw_cell rank_of(pfw_cell cell)
{
    return cell < 0 && cell != PFW_MISSING ? INT64_MIN - cell : cell;
}

/* A missing cell is a negative zero, so it is usual and has no units. */
static inline bool is_usual(pfw_cell cell)
{
    double magnitude = fabs(pfw_cell_real(cell));

    return magnitude < MOST_USUAL && (magnitude >= LEAST_USUAL || magnitude == 0);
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

    long double units = ldexpl(pfw_cell_real(cell), PFW_REAL_FRACTION_BITS);
    int exponent = (int)floorl(log10l(fabsl(units))) + 1 - RARE_DIGITS;
    pfw_decimal number = pfw_decimal_of(llroundl(units / powl(10, exponent)));

    number.exponent += exponent;
    return number;
}

/* These return false if memory is short. */

static bool add_row(pfw_group_table *table, const pfw_state *state, uint32_t group, pfw_cell cell,
                    uint64_t weight)
{
    if (cell == PFW_MISSING)
        return true;
    if (state->kind == PFW_STATE_ANY_SUM && is_usual(cell) && weight <= MOST_ADDED_AT_ONCE)
        return pfw_any_sum_add_units(table, pfw_state_words(table, state), group,
                                     units_of(cell) * (int64_t)weight, 0, weight);
    return pfw_any_sum_add_number(table, state, group, decimal_units_of(cell), weight);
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

static bool add_sums(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                     const pfw_cell *cells)
{
    bool has_subtotals =
        state->kind == PFW_STATE_ANY_SUM && !rows->weights && rows->count <= MOST_ADDED_AT_ONCE;

    if (has_subtotals && rows->run_count)
        return add_runs(table, state, rows, cells);

    const uint32_t *groups = pfw_groups_by_row(rows);

    if (has_subtotals && table->groups.count <= PFW_MIN(rows->count, (size_t)FEW_GROUPS))
        return add_subtotals(table, state, groups, 0, cells, rows->count);
    for (size_t row = 0; row < rows->count; row++) {
        if (!add_row(table, state, groups[row], cells[row], rows->weights ? rows->weights[row] : 1))
            return false;
    }
    return true;
}

pfw_status pfw_reals_add(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                         const pfw_cell *cells, pfw_arena *scratch, pfw_error *error)
{
    if (pfw_state_has_rest(state->kind))
        return add_sums(table, state, rows, cells) ? PFW_OK : pfw_fail_memory(error);

    size_t count = rows->count;
    pfw_cell *ranks = pfw_arena_room(scratch, count, sizeof *ranks);

    if (!ranks)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < count; row++)
        ranks[row] = rank_of(cells[row]);

    pfw_vector vector = pfw_vector_of(ranks, NULL);

    return pfw_state_add(table, state, rows, &vector, error);
}

void pfw_reals_restore(const pfw_group_layout *layout, size_t call, pfw_cell *cells, size_t count)
{
    const pfw_state *state = &layout->states[layout->calls[call].state];

    if (!pfw_state_has_reals(layout, state) || pfw_state_has_rest(state->kind) ||
        layout->grouping->calls[call].function == PFW_AGGREGATE_DISTINCT)
        return;
    for (size_t row = 0; row < count; row++)
        cells[row] = rank_of(cells[row]);
}
