#include "exec/aggregate/output.h"

#include <math.h>

#include "exec/aggregate/any_states.h"
#include "exec/aggregate/holistic.h"
#include "exec/aggregate/reals.h"
#include "exec/aggregate/states.h"
#include "exec/rows_batch.h"

typedef struct {
    const pfw_finished_groups *groups;
    const pfw_group_table *table;
    const pfw_group_layout *layout;
    pfw_group_texts results; /* the aggregates' texts, unless they are lasting */
    pfw_cell **cells;        /* by call */
    bool failed;             /* memory was short */
} output;

pfw_type pfw_aggregate_type(pfw_aggregate_function function, pfw_type operand)
{
    pfw_type fraction = pfw_type_is_real(operand)   ? operand
                        : operand == PFW_TYPE_BYTES ? PFW_TYPE_REAL_BYTES
                                                    : PFW_TYPE_REAL;

    switch (function) {
    case PFW_AGGREGATE_COUNT:
    case PFW_AGGREGATE_DISTINCT:
    case PFW_AGGREGATE_PEAK:
        return PFW_TYPE_COUNT;
    case PFW_AGGREGATE_BANDWIDTH:
        return PFW_TYPE_BANDWIDTH;
    case PFW_AGGREGATE_IOPS:
        return PFW_TYPE_FREQUENCY;
    case PFW_AGGREGATE_BUSY:
        return PFW_TYPE_DURATION;
    case PFW_AGGREGATE_SUM:
        if (pfw_type_is_time(operand))
            return PFW_TYPE_DURATION;
        return operand == PFW_TYPE_ID || operand == PFW_TYPE_BOOLEAN ? PFW_TYPE_COUNT : operand;
    case PFW_AGGREGATE_MEAN:
        return pfw_type_is_time(operand) ? operand : fraction;
    case PFW_AGGREGATE_STDDEV:
        return pfw_type_is_time(operand) ? PFW_TYPE_DURATION : fraction;
    default:
        return operand;
    }
}

static pfw_cell checked(output *self, pfw_cell added)
{
    self->failed |= added == PFW_MISSING;
    return added;
}

static pfw_cell wide_cell(output *self, pfw_wide integer)
{
    return checked(self, pfw_group_texts_add_wide(&self->results, integer));
}

/* Of a figure in the units of the state's sums. */
static pfw_cell real_cell(const output *self, const pfw_state *state, long double real)
{
    if (pfw_state_has_reals(self->layout, state))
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
static pfw_decimal decimal_of(output *self, pfw_big_decimal *big)
{
    pfw_decimal number = pfw_big_truncate(big);

    self->failed |= big->failed;
    pfw_big_free(big);
    return number;
}

static const int64_t *const *words_of(const output *self, const pfw_state *state)
{
    return (const int64_t *const *)pfw_state_words(self->table, state);
}

/* Whether the sum is a whole number that fits. If not, it is given as a decimal. */
static inline bool get_sum(output *self, const pfw_state *state, size_t group, pfw_wide *whole,
                           pfw_decimal *decimal)
{
    const int64_t *const *words = words_of(self, state);
    pfw_big_decimal big = {0};
    bool is_exact = false;

    *whole = pfw_sum_at(words, group);
    if (state->kind == PFW_STATE_SUM ||
        (!words[PFW_SUM_SCALE][group] && !words[PFW_SUM_REST][group] &&
         !words[PFW_SUM_HIGH][group]))
        return true;
    pfw_any_sum_get(self->table, state, group, &big);
    *decimal = decimal_of(self, &big);
    return pfw_decimal_floor(*decimal, 0, whole, &is_exact) && is_exact;
}

static pfw_cell sum_of(output *self, const pfw_state *state, size_t group)
{
    pfw_decimal decimal;
    pfw_wide whole;

    if (!words_of(self, state)[PFW_SUM_COUNT][group])
        return PFW_MISSING;

    bool is_whole = get_sum(self, state, group, &whole, &decimal);
    if (pfw_state_has_reals(self->layout, state))
        return real_cell(self, state, is_whole ? (long double)whole : real_of(decimal));
    return is_whole ? wide_cell(self, whole)
                    : checked(self, pfw_group_texts_add_number(&self->results, decimal));
}

static pfw_cell mean_of(output *self, const pfw_state *state, size_t group, pfw_type type)
{
    uint64_t count = (uint64_t)words_of(self, state)[PFW_SUM_COUNT][group];
    pfw_decimal decimal;
    pfw_wide whole;

    if (!count)
        return PFW_MISSING;

    bool is_whole = get_sum(self, state, group, &whole, &decimal);
    if (pfw_type_is_real(type))
        return real_cell(self, state, (is_whole ? (long double)whole : real_of(decimal)) / count);

    pfw_wide half_up = whole + count / 2;
    return wide_cell(self, half_up / count - (half_up % count < 0));
}

/* count * squares - sum^2 is found exactly, so nothing cancels in floating point. */
static long double any_variance(output *self, pfw_call_states states, size_t group, uint64_t count)
{
    pfw_big_decimal sum = {0};
    pfw_big_decimal squares = {0};
    pfw_big_decimal factor = {0};
    pfw_big_decimal spread = {0};

    pfw_any_sum_get(self->table, &self->layout->states[states.state], group, &sum);
    pfw_any_sum_get(self->table, &self->layout->states[states.squares], group, &squares);
    if (pfw_state_has_reals(self->layout, &self->layout->states[states.squares]))
        pfw_reals_get_squares(self->table, &self->layout->states[states.squares], group, &squares);
    pfw_big_add(&factor, count, 0, 1);
    pfw_big_add_product(&spread, &squares, &factor, 1);
    pfw_big_add_product(&spread, &sum, &sum, -1);
    pfw_big_free(&sum);
    pfw_big_free(&squares);
    pfw_big_free(&factor);
    return real_of(decimal_of(self, &spread)) / count / (count - 1);
}

static pfw_cell deviation_of(output *self, pfw_call_states states, size_t group, pfw_type type)
{
    const pfw_state *sum = &self->layout->states[states.state];
    const pfw_state *squares = &self->layout->states[states.squares];
    uint64_t count = (uint64_t)words_of(self, sum)[PFW_SUM_COUNT][group];

    if (count < 2)
        return PFW_MISSING;

    long double deviation = sqrtl(sum->kind == PFW_STATE_SUM
                                      ? pfw_variance(count, pfw_sum_at(words_of(self, sum), group),
                                                     pfw_squares_at(words_of(self, squares), group))
                                      : any_variance(self, states, group, count));
    return pfw_type_is_real(type) ? real_cell(self, sum, deviation)
                                  : wide_cell(self, (pfw_wide)(deviation + 0.5L));
}

static pfw_cell any_extreme_of(output *self, const pfw_state *state, size_t group)
{
    pfw_cell cell = words_of(self, state)[PFW_EXTREME_CELL][group];
    int scale = (int)words_of(self, state)[PFW_EXTREME_SCALE][group];
    pfw_decimal number = {0};

    if (cell == PFW_MISSING || self->layout->lasting[state->column] ||
        (pfw_cell_is_integer(cell) && !scale))
        return cell;

    if (pfw_cell_is_text(cell)) {
        pfw_bytes text = self->table->texts.dictionary.keys.items[pfw_text_number(cell)];

        if (self->layout->input.items[state->column].type == PFW_TYPE_TEXT ||
            !pfw_decimal_parse(text, &number))
            return checked(self, pfw_group_texts_add(&self->results, text));
    } else {
        number = pfw_decimal_scaled(cell, scale);
    }
    return checked(self, pfw_group_texts_add_number(&self->results, number));
}

static void finalize_call(output *self, size_t call)
{
    pfw_aggregate_function function = self->layout->grouping->calls[call].function;
    pfw_type type = self->groups->aggregate->output.items[self->layout->key_count + call].type;
    pfw_call_states states = self->layout->calls[call];
    const pfw_state *state = &self->layout->states[states.state];
    size_t first = self->groups->first;
    size_t count = self->groups->count;
    pfw_cell *cells = self->cells[call];

    if (state->kind == PFW_STATE_COUNT || state->kind == PFW_STATE_MIN ||
        state->kind == PFW_STATE_MAX) {
        memcpy(cells, words_of(self, state)[0] + first, count * sizeof *cells);
        return;
    }
    for (size_t row = 0; row < count; row++) {
        if (function == PFW_AGGREGATE_SUM)
            cells[row] = sum_of(self, state, first + row);
        else if (function == PFW_AGGREGATE_MEAN)
            cells[row] = mean_of(self, state, first + row, type);
        else if (function == PFW_AGGREGATE_STDDEV)
            cells[row] = deviation_of(self, states, first + row, type);
        else
            cells[row] = any_extreme_of(self, state, first + row);
    }
}

/* found has room for a cell of each call. */
static pfw_status finalize_log(output *self, pfw_holistic *holistic, size_t state, pfw_cell *found,
                               pfw_error *error)
{
    const pfw_finished_groups *groups = self->groups;
    size_t call_count = self->layout->grouping->call_count;
    bool holds_bins = self->layout->states[state].kind == PFW_STATE_BINS;
    const int64_t *text_counts = self->table->distinct[state].counts;

    for (size_t row = 0; row < groups->count; row++) {
        uint32_t group = (uint32_t)(groups->first + row);

        for (size_t call = 0; call < call_count; call++)
            found[call] = PFW_MISSING;
        PFW_TRY(pfw_holistic_finalize(holistic, &self->layout->states[state], group,
                                      groups->spilled && !group ? groups->spilled[state] : NULL,
                                      found, error));
        for (size_t call = 0; call < call_count; call++) {
            if (self->layout->calls[call].state != state)
                continue;
            if (text_counts &&
                self->layout->grouping->calls[call].function == PFW_AGGREGATE_DISTINCT)
                found[call] += text_counts[group];
            self->cells[call][row] = holds_bins && found[call] != PFW_MISSING
                                         ? pfw_sketch_middle((int32_t)found[call])
                                         : found[call];
        }
    }
    return PFW_OK;
}

static pfw_status finalize(output *self, pfw_arena *scratch, pfw_error *error)
{
    const pfw_group_layout *layout = self->layout;
    size_t call_count = layout->grouping->call_count;
    pfw_holistic holistic = {self->table, &self->results, self->groups->threads, {0}};
    pfw_cell *found = pfw_arena_room(scratch, call_count, sizeof *found);
    pfw_status status = PFW_OK;

    self->cells = (pfw_cell **)pfw_arena_room(scratch, call_count, sizeof *self->cells);
    if (!found || !self->cells)
        return pfw_fail_memory(error);
    for (size_t call = 0; call < call_count; call++) {
        self->cells[call] = pfw_arena_room(scratch, self->groups->count, sizeof(pfw_cell));
        if (!self->cells[call])
            return pfw_fail_memory(error);
        if (!pfw_state_has_log(layout->states[layout->calls[call].state].kind))
            finalize_call(self, call);
    }

    for (size_t state = 0; status == PFW_OK && state < layout->state_count; state++) {
        if (pfw_state_has_log(layout->states[state].kind))
            status = finalize_log(self, &holistic, state, found, error);
    }
    for (size_t call = 0; status == PFW_OK && call < call_count; call++)
        pfw_reals_restore(layout, call, self->cells[call], self->groups->count);
    free(holistic.pairs.items);
    return self->failed ? pfw_fail_memory(error) : status;
}

static pfw_cell *key_cells(const output *self, size_t key)
{
    pfw_cell *cells = self->table->groups.columns[key] + self->groups->first;
    int64_t width = self->layout->grouping->keys[key].bucket_ns;

    for (size_t row = 0; width > 0 && row < self->groups->count; row++) {
        if (pfw_cell_is_integer(cells[row]))
            cells[row] = (pfw_cell)PFW_MAX((pfw_wide)cells[row] * width, PFW_LEAST_INTEGER);
    }
    return cells;
}

static pfw_vector vector_of(const output *self, size_t column)
{
    const pfw_group_layout *layout = self->layout;
    pfw_type type = self->groups->aggregate->output.items[column].type;
    const pfw_text_list *list = &self->results.own;
    const pfw_cell *cells;

    if (column < layout->key_count) {
        cells = key_cells(self, column);
        list = pfw_group_texts_list(&self->table->texts, layout->cell_columns[column]);
    } else {
        cells = self->cells[column - layout->key_count];
        if (type == PFW_TYPE_TEXT)
            list = pfw_group_texts_list(&self->results,
                                        layout->grouping->calls[column - layout->key_count].column);
    }
    return pfw_type_is_real(type) ? pfw_vector_of(cells, NULL)
                                  : pfw_vector_measured(cells, self->groups->count, list);
}

pfw_status pfw_groups_output(const pfw_finished_groups *groups, const pfw_task *task,
                             pfw_arena *scratch, pfw_error *error)
{
    output self = {.groups = groups, .table = groups->table, .layout = groups->table->layout};
    size_t width = groups->aggregate->output.count;

    PFW_TRY(pfw_run_check_cancelled(self.layout->execution->run, error));
    pfw_arena_clear(scratch);
    pfw_group_texts_start(&self.results, self.layout);

    pfw_vector *vectors = pfw_arena_room(scratch, width, sizeof *vectors);
    pfw_status status = vectors ? finalize(&self, scratch, error) : pfw_fail_memory(error);

    for (size_t column = 0; status == PFW_OK && column < width; column++)
        vectors[column] = vector_of(&self, column);

    pfw_rows rows = {.vectors = vectors, .column_count = width, .count = groups->count};
    if (status == PFW_OK)
        status = pfw_push_rows(groups->aggregate->next, task, &rows, scratch, error);
    pfw_group_texts_free(&self.results);
    return status;
}
