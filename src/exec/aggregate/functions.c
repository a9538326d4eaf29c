/* The aggregate functions. Each is a row of the table at the end, with its type rule and the code
 * that gives its result. The parser, completion, spilling and MPI find it there. */
#include <math.h>

#include "exec/aggregate/any_sums.h"
#include "exec/aggregate/busy.h"
#include "exec/aggregate/distinct_values.h"
#include "exec/aggregate/holistic.h"
#include "exec/aggregate/output.h"
#include "exec/aggregate/percentiles.h"
#include "exec/aggregate/reals.h"
#include "sketch/percentile.h"

/* Type rules */

static pfw_type same_type(pfw_type operand)
{
    return operand;
}

static pfw_type sum_type(pfw_type operand)
{
    if (pfw_type_is_time(operand))
        return PFW_TYPE_DURATION;
    return operand == PFW_TYPE_ID || operand == PFW_TYPE_BOOLEAN ? PFW_TYPE_COUNT : operand;
}

static pfw_type mean_type(pfw_type operand)
{
    if (pfw_type_is_time(operand) || pfw_type_is_real(operand))
        return operand;
    return operand == PFW_TYPE_BYTES ? PFW_TYPE_REAL_BYTES : PFW_TYPE_REAL;
}

static pfw_type deviation_type(pfw_type operand)
{
    return mean_type(sum_type(operand));
}

/* Results of states that have a fixed size */

static pfw_cell checked(pfw_finalizer *self, pfw_cell added)
{
    self->failed |= added == PFW_MISSING;
    return added;
}

static pfw_cell wide_cell(pfw_finalizer *self, pfw_wide integer)
{
    return checked(self, pfw_group_texts_add_wide(self->texts, integer));
}

/* Of a figure in the units of the state's sums. */
static pfw_cell real_cell(const pfw_finalizer *self, const pfw_state *state, long double real)
{
    if (pfw_state_has_reals(self->table->layout, state))
        real /= (long double)(INT64_C(1) << PFW_REAL_FRACTION_BITS);
    return isfinite((double)real) ? pfw_cell_from_real((double)real) : PFW_MISSING;
}

static long double real_of(pfw_decimal number)
{
    long double scale = __builtin_powil(10, abs(number.exponent));

    return number.exponent < 0 ? (long double)number.mantissa / scale
                               : (long double)number.mantissa * scale;
}

/* Frees it. */
static pfw_decimal decimal_of(pfw_finalizer *self, pfw_big_decimal *big)
{
    pfw_decimal number = pfw_big_truncate(big);

    self->failed |= big->failed;
    pfw_big_free(big);
    return number;
}

static const int64_t *const *words_of(const pfw_finalizer *self, const pfw_state *state)
{
    return (const int64_t *const *)pfw_state_words(self->table, state);
}

/* Whether the sum is a whole number that fits. If not, it is given as a decimal. */
static inline bool get_sum(pfw_finalizer *self, const pfw_state *state, size_t group,
                           pfw_wide *whole, pfw_decimal *decimal)
{
    const int64_t *const *words = words_of(self, state);
    pfw_big_decimal big = {0};
    bool is_exact = false;

    *whole = pfw_sum_at(words, group);
    if (state->type == &PFW_STATE_SUM ||
        (!words[PFW_SUM_SCALE][group] && !words[PFW_SUM_REST][group] &&
         !words[PFW_SUM_HIGH][group]))
        return true;
    pfw_any_sum_get(self->table, state, group, &big);
    *decimal = decimal_of(self, &big);
    return pfw_decimal_floor(*decimal, 0, whole, &is_exact) && is_exact;
}

static pfw_cell sum_of(pfw_finalizer *self, size_t group)
{
    const pfw_state *state = self->states[0];
    pfw_decimal decimal;
    pfw_wide whole;

    if (!words_of(self, state)[PFW_SUM_COUNT][group])
        return PFW_MISSING;

    bool is_whole = get_sum(self, state, group, &whole, &decimal);
    if (pfw_state_has_reals(self->table->layout, state))
        return real_cell(self, state, is_whole ? (long double)whole : real_of(decimal));
    return is_whole ? wide_cell(self, whole)
                    : checked(self, pfw_group_texts_add_number(self->texts, decimal));
}

static pfw_cell mean_of(pfw_finalizer *self, size_t group)
{
    const pfw_state *state = self->states[0];
    uint64_t count = (uint64_t)words_of(self, state)[PFW_SUM_COUNT][group];
    pfw_decimal decimal;
    pfw_wide whole;

    if (!count)
        return PFW_MISSING;

    bool is_whole = get_sum(self, state, group, &whole, &decimal);
    if (pfw_type_is_real(self->type))
        return real_cell(self, state, (is_whole ? (long double)whole : real_of(decimal)) / count);

    pfw_wide half_up = whole + count / 2;
    return wide_cell(self, half_up / count - (half_up % count < 0));
}

/* count * squares - sum^2 is found exactly, so nothing cancels in floating point. */
static long double any_variance(pfw_finalizer *self, size_t group, uint64_t count)
{
    pfw_big_decimal sum = {0};
    pfw_big_decimal squares = {0};
    pfw_big_decimal factor = {0};
    pfw_big_decimal spread = {0};

    pfw_any_sum_get(self->table, self->states[0], group, &sum);
    pfw_any_sum_get(self->table, self->states[1], group, &squares);
    if (pfw_state_has_reals(self->table->layout, self->states[1]))
        pfw_reals_get_squares(self->table, self->states[1], group, &squares);
    pfw_big_add(&factor, count, 0, 1);
    pfw_big_add_product(&spread, &squares, &factor, 1);
    pfw_big_add_product(&spread, &sum, &sum, -1);
    pfw_big_free(&sum);
    pfw_big_free(&squares);
    pfw_big_free(&factor);
    return real_of(decimal_of(self, &spread)) / count / (count - 1);
}

static pfw_cell deviation_of(pfw_finalizer *self, size_t group)
{
    const pfw_state *sum = self->states[0];
    const pfw_state *squares = self->states[1];
    uint64_t count = (uint64_t)words_of(self, sum)[PFW_SUM_COUNT][group];

    if (count < 2)
        return PFW_MISSING;

    long double deviation = sqrtl(sum->type == &PFW_STATE_SUM
                                      ? pfw_variance(count, pfw_sum_at(words_of(self, sum), group),
                                                     pfw_squares_at(words_of(self, squares), group))
                                      : any_variance(self, group, count));
    return pfw_type_is_real(self->type) ? real_cell(self, sum, deviation)
                                        : wide_cell(self, (pfw_wide)(deviation + 0.5L));
}

static pfw_cell any_extreme_of(pfw_finalizer *self, const pfw_state *state, size_t group)
{
    pfw_cell cell = words_of(self, state)[PFW_EXTREME_CELL][group];
    int scale = (int)words_of(self, state)[PFW_EXTREME_SCALE][group];
    pfw_decimal number = {0};

    if (pfw_state_has_reals(self->table->layout, state))
        return pfw_rank_of_real(cell);
    if (cell == PFW_MISSING || self->table->layout->lasting[state->column] ||
        (pfw_cell_is_integer(cell) && !scale))
        return cell;

    if (pfw_cell_is_text(cell)) {
        pfw_bytes text = self->table->texts.dictionary.keys.items[pfw_text_number(cell)];

        if (self->table->layout->input.items[state->column].type == PFW_TYPE_TEXT ||
            !pfw_decimal_parse(text, &number))
            return checked(self, pfw_group_texts_add(self->texts, text));
    } else {
        number = pfw_decimal_scaled(cell, scale);
    }
    return checked(self, pfw_group_texts_add_number(self->texts, number));
}

static void finalize_counts(pfw_finalizer *self, pfw_cell *cells)
{
    memcpy(cells, words_of(self, self->states[0])[0] + self->first, self->count * sizeof *cells);
}

static void finalize_sums(pfw_finalizer *self, pfw_cell *cells)
{
    for (size_t row = 0; row < self->count; row++)
        cells[row] = sum_of(self, self->first + row);
}

static void finalize_means(pfw_finalizer *self, pfw_cell *cells)
{
    for (size_t row = 0; row < self->count; row++)
        cells[row] = mean_of(self, self->first + row);
}

static void finalize_deviations(pfw_finalizer *self, pfw_cell *cells)
{
    for (size_t row = 0; row < self->count; row++)
        cells[row] = deviation_of(self, self->first + row);
}

static void finalize_extremes(pfw_finalizer *self, pfw_cell *cells)
{
    const pfw_state *state = self->states[0];
    bool is_any = state->type->word_count > PFW_EXTREME_SCALE;

    memcpy(cells, words_of(self, state)[PFW_EXTREME_CELL] + self->first,
           self->count * sizeof *cells);
    for (size_t row = 0; is_any && row < self->count; row++)
        cells[row] = any_extreme_of(self, state, self->first + row);
}

/* Results of all a group's values */

static bool fold_distinct(pfw_fold *fold, const pfw_any_value *value, uint64_t weight)
{
    (void)value;
    (void)weight;
    fold->result++;
    return true;
}

static bool select_distinct(pfw_holistic *self, pfw_cell *cell)
{
    return pfw_distinct_values_count(&self->values, cell);
}

/* The memo is the weight so far. */
static bool fold_percentile(pfw_fold *fold, const pfw_any_value *value, uint64_t weight)
{
    fold->memo += weight;
    if (!value->is_number || fold->result != PFW_MISSING ||
        !pfw_percentile_is_reached(fold->call->percentile, fold->memo, fold->number_weight))
        return true;
    fold->result = pfw_group_texts_add_number(fold->texts, value->number);
    return fold->result != PFW_MISSING;
}

static bool select_percentile(pfw_holistic *self, pfw_cell *cell)
{
    if (!self->values.weight)
        return true;

    *cell = pfw_percentile_select(&self->values, self->call->percentile);
    if (self->values.scale)
        *cell = pfw_group_texts_add_number(self->results,
                                           pfw_decimal_scaled(*cell, self->values.scale));
    return *cell != PFW_MISSING;
}

static bool select_busy(pfw_holistic *self, pfw_cell *cell)
{
    uint64_t busy_ns;

    if (!pfw_busy_time(self->values.log, self->values.group, &self->pairs, self->values.threads,
                       &busy_ns))
        return false;
    *cell = pfw_group_texts_add_wide(self->results, busy_ns);
    return *cell != PFW_MISSING;
}

static bool select_peak(pfw_holistic *self, pfw_cell *cell)
{
    return pfw_busy_peak(self->values.log, self->values.group, &self->pairs, self->values.threads,
                         cell);
}

static const pfw_aggregate_definition DEFINITIONS[] = {
    [PFW_AGGREGATE_COUNT] = {"count", PFW_READS_NOTHING, .type = PFW_TYPE_COUNT,
                             .states = {&PFW_STATE_COUNT}, .is_count = true,
                             .finalize = finalize_counts},
    [PFW_AGGREGATE_SUM] = {"sum", PFW_READS_NUMBERS, .type_rule = sum_type,
                           .states = {&PFW_STATE_SUM}, .recorded_suffix = "_sum",
                           .finalize = finalize_sums},
    [PFW_AGGREGATE_MIN] = {"min", PFW_READS_VALUES, .type_rule = same_type,
                           .states = {&PFW_STATE_MIN}, .recorded_suffix = "_min",
                           .finalize = finalize_extremes},
    [PFW_AGGREGATE_MAX] = {"max", PFW_READS_VALUES, .type_rule = same_type,
                           .states = {&PFW_STATE_MAX}, .recorded_suffix = "_max",
                           .finalize = finalize_extremes},
    [PFW_AGGREGATE_MEAN] = {"mean", PFW_READS_NUMBERS, .type_rule = mean_type,
                            .states = {&PFW_STATE_SUM}, .recorded_suffix = "_sum",
                            .finalize = finalize_means},
    [PFW_AGGREGATE_STDDEV] = {"stddev", PFW_READS_NUMBERS, .type_rule = deviation_type,
                              .states = {&PFW_STATE_SUM, &PFW_STATE_SQUARES},
                              .finalize = finalize_deviations},
    [PFW_AGGREGATE_DISTINCT] = {"distinct", PFW_READS_VALUES, .type = PFW_TYPE_COUNT,
                                .states = {&PFW_STATE_VALUES}, .is_count = true,
                                .fold = fold_distinct, .select = select_distinct},
    [PFW_AGGREGATE_PERCENTILE] = {"p50", PFW_READS_NUMBERS, .type_rule = same_type,
                                  .states = {&PFW_STATE_VALUES}, .fold = fold_percentile,
                                  .select = select_percentile},
    [PFW_AGGREGATE_BUSY] = {"busy", PFW_READS_INTERVALS, .type = PFW_TYPE_DURATION,
                            .states = {&PFW_STATE_INTERVALS}, .select = select_busy},
    [PFW_AGGREGATE_PEAK] = {"peak", PFW_READS_INTERVALS, .type = PFW_TYPE_COUNT,
                            .states = {&PFW_STATE_INTERVALS}, .select = select_peak},
    [PFW_AGGREGATE_BANDWIDTH] = {"bandwidth", PFW_READS_INTERVALS, .type = PFW_TYPE_BANDWIDTH},
    [PFW_AGGREGATE_IOPS] = {"iops", PFW_READS_INTERVALS, .type = PFW_TYPE_FREQUENCY},
};

const pfw_aggregate_definition *pfw_aggregate_definition_of(pfw_aggregate_function function)
{
    return (size_t)function < PFW_COUNT_OF(DEFINITIONS) ? &DEFINITIONS[function] : NULL;
}

pfw_type pfw_aggregate_type(pfw_aggregate_function function, pfw_type operand)
{
    const pfw_aggregate_definition *definition = &DEFINITIONS[function];

    return definition->type_rule ? definition->type_rule(operand) : definition->type;
}
