#include "exec/aggregate/any_sums.h"

/* Leaves room for any change of the low word. */
#define LARGEST_UNITS ((pfw_wide)1 << 126)

/* Adds to the part of a sum that its words do not hold. False if memory is short. */
static bool add_to_rest(pfw_group_table *table, int64_t *const *words, uint32_t group,
                        const pfw_big_decimal *addend, pfw_decimal number, pfw_wide factor)
{
    int64_t *place = &words[PFW_SUM_REST][group];

    if (!*place) {
        if (!PFW_PUSH(table->rests, (pfw_big_decimal){0}))
            return false;
        *place = (int64_t)table->rests.count;
    }

    pfw_big_decimal *rest = &table->rests.items[*place - 1];
    table->rest_limbs -= (size_t)rest->count;
    if (addend)
        pfw_big_merge(rest, addend);
    else
        pfw_big_add(rest, number.mantissa, number.exponent, factor);
    table->rest_limbs += (size_t)rest->count;
    return !rest->failed;
}

static bool add_units(pfw_group_table *table, int64_t *const *words, uint32_t group, pfw_wide units,
                      int scale)
{
    pfw_decimal held = {pfw_sum_at((const int64_t *const *)words, group),
                        -(int)words[PFW_SUM_SCALE][group]};
    pfw_wide sum;

    if (held.exponent == -scale && !__builtin_add_overflow(held.mantissa, units, &sum) &&
        sum > -LARGEST_UNITS && sum < LARGEST_UNITS) {
        pfw_set_sum(words, group, sum);
        return true;
    }
    pfw_set_sum(words, group, units);
    words[PFW_SUM_SCALE][group] = scale;
    return !held.mantissa || add_to_rest(table, words, group, NULL, held, 1);
}

bool pfw_any_sum_add_units(pfw_group_table *table, int64_t *const *words, uint32_t group,
                           pfw_wide units, int scale, uint64_t count)
{
    words[PFW_SUM_COUNT][group] += (int64_t)count;
    return add_units(table, words, group, units, scale);
}

bool pfw_any_sum_add_number(pfw_group_table *table, const pfw_state *state, uint32_t group,
                            pfw_decimal number, uint64_t weight)
{
    int64_t *const *words = pfw_state_words(table, state);
    pfw_big_decimal weighted = {0};
    pfw_big_decimal root = {0};
    pfw_big_decimal squares = {0};

    words[PFW_SUM_COUNT][group] += (int64_t)weight;
    if (state->type == &PFW_STATE_ANY_SUM)
        return add_to_rest(table, words, group, NULL, number, weight);

    pfw_big_add(&root, number.mantissa, number.exponent, 1);
    pfw_big_add(&weighted, number.mantissa, number.exponent, weight);
    pfw_big_add_product(&squares, &root, &weighted, 1);

    bool is_added = add_to_rest(table, words, group, &squares, number, 0);
    pfw_big_free(&root);
    pfw_big_free(&weighted);
    pfw_big_free(&squares);
    return is_added;
}

static pfw_status add_cell(pfw_group_table *table, const pfw_state *state, uint32_t group,
                           const pfw_vector *vector, pfw_cell cell, uint64_t weight,
                           pfw_error *error)
{
    int64_t *const *words = pfw_state_words(table, state);
    int power = state->type == &PFW_STATE_ANY_SQUARES ? 2 : 1;
    pfw_wide units = power == 2 ? (pfw_wide)cell * cell : cell;
    pfw_any_value value;
    bool is_added;

    if (pfw_cell_is_integer(cell) && (weight == 1 || units == (int64_t)units)) {
        is_added = pfw_any_sum_add_units(table, words, group, units * weight, power * vector->scale,
                                         weight);
    } else {
        pfw_arena_clear(&table->texts.fetched);
        PFW_TRY(pfw_any_value_of(cell, vector->scale, vector->texts, PFW_TYPE_ANY,
                                 &table->texts.fetched, &value, error));
        is_added =
            !value.is_number || pfw_any_sum_add_number(table, state, group, value.number, weight);
    }
    return is_added ? PFW_OK : pfw_fail_memory(error);
}

/* Returns the first row from this one that needs more than an addition to the low word. A function
 * of its own, so that its loop keeps everything in registers. */
__attribute__((noinline)) static size_t add_at_scale(int64_t *const *words, const uint32_t *groups,
                                                     const pfw_vector *vector, size_t row,
                                                     size_t count)
{
    int64_t *lows = words[PFW_SUM_LOW];
    int64_t *counts = words[PFW_SUM_COUNT];
    const int64_t *scales = words[PFW_SUM_SCALE];
    const pfw_cell *cells = vector->cells;
    int64_t scale = vector->scale;

#pragma GCC unroll 2
    for (; row < count; row++) {
        uint32_t group = groups[row];
        int64_t low;

        if (__builtin_expect(cells[row] == PFW_MISSING, false))
            continue;
        if (!pfw_cell_is_integer(cells[row]) || scales[group] != scale ||
            __builtin_add_overflow(lows[group], cells[row], &low))
            break;
        lows[group] = low;
        counts[group]++;
    }
    return row;
}

pfw_status pfw_any_sums_add(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                            const pfw_vector *vector, pfw_error *error)
{
    const uint32_t *groups = pfw_groups_by_row(rows);
    const uint64_t *weights = rows->weights;
    size_t count = rows->count;
    bool is_plain = state->type == &PFW_STATE_ANY_SUM && !weights;

    for (size_t row = 0; row < count; row++) {
        if (is_plain)
            row = add_at_scale(pfw_state_words(table, state), groups, vector, row, count);
        if (row < count && vector->cells[row] != PFW_MISSING)
            PFW_TRY(add_cell(table, state, groups[row], vector, vector->cells[row],
                             weights ? weights[row] : 1, error));
    }
    return PFW_OK;
}

pfw_status pfw_any_sums_merge(pfw_group_table *table, const pfw_state *state,
                              const uint32_t *groups, pfw_partial_states from, pfw_error *error)
{
    int64_t *const *words = pfw_state_words(table, state);

    for (size_t at = 0; at < from.count; at++) {
        int64_t rest = from.words[PFW_SUM_REST][at];
        pfw_wide units = pfw_sum_at(from.words, at);

        words[PFW_SUM_COUNT][groups[at]] += from.words[PFW_SUM_COUNT][at];
        if ((units &&
             !add_units(table, words, groups[at], units, (int)from.words[PFW_SUM_SCALE][at])) ||
            (rest &&
             !add_to_rest(table, words, groups[at], &from.rests[rest - 1], (pfw_decimal){0}, 0)))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

void pfw_any_sum_get(const pfw_group_table *table, const pfw_state *state, size_t group,
                     pfw_big_decimal *total)
{
    const int64_t *const *words = (const int64_t *const *)pfw_state_words(table, state);
    int64_t rest = words[PFW_SUM_REST][group];

    pfw_big_add(total, pfw_sum_at(words, group), -(int)words[PFW_SUM_SCALE][group], 1);
    if (rest)
        pfw_big_merge(total, &table->rests.items[rest - 1]);
}
