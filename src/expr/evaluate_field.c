/* Tests one field of each row: numbers as one range, and texts once for each distinct one. */
#include "expr/comparison.h"
#include "expr/evaluate.h"

enum {
    TEXTS_AT_ONCE = 256
};

/* A test on the cells of one vector. */
typedef struct {
    const pfw_evaluator *evaluator;
    const pfw_test *test;
    pfw_arena *scratch;
    pfw_vector vector;
    size_t count;
    unsigned char *truths;
} cell_test;

static pfw_status load(const pfw_evaluator *evaluator, pfw_batch *batch, size_t column,
                       pfw_vector *vector, pfw_error *error)
{
    return pfw_batch_vector(batch, evaluator->columns[column], vector, error);
}

static void mark(const cell_test *self, pfw_wide least, pfw_wide most, bool wants_inside)
{
    unsigned char outside = wants_inside ? PFW_FALSE : PFW_TRUE;

    least = PFW_MAX(least, (pfw_wide)INT64_MIN);
    most = PFW_MIN(most, (pfw_wide)INT64_MAX);
    if (least > most)
        memset(self->truths, outside, self->count);
    else
        self->evaluator->kernels->mark(self->vector.cells, self->count,
                                       (pfw_bounds){(int64_t)least, (int64_t)most},
                                       PFW_TRUE - outside, outside, self->truths);
}

static void compare_numbers(const cell_test *self)
{
    unsigned orders = self->test->expression->orders;
    pfw_wide beyond = (pfw_wide)1 << 80;
    pfw_wide below;
    bool is_exact;

    if (!pfw_decimal_floor(self->test->number_value, self->vector.scale, &below, &is_exact)) {
        below = self->test->number_value.mantissa > 0 ? beyond : -beyond;
        is_exact = true;
    }

    pfw_wide above = below + !is_exact;
    if (pfw_is_inequality(orders))
        mark(self, orders & PFW_EQUAL ? beyond : above, below, false);
    else if (orders & PFW_EQUAL)
        mark(self, orders & PFW_LESS ? -beyond : above, orders & PFW_GREATER ? beyond : below,
             true);
    else
        mark(self, orders & PFW_LESS ? -beyond : below + 1,
             orders & PFW_GREATER ? beyond : above - 1, true);
}

/* Equal cells often come in a row, and are then tested once. */
static pfw_status test_as_texts(const cell_test *self, bool are_numbers, pfw_error *error)
{
    pfw_memo *memo = self->evaluator->memo;
    const pfw_cell *cells = self->vector.cells;

    for (size_t row = 0; row < self->count; row++) {
        pfw_bytes text;

        if (!(are_numbers ? pfw_cell_is_integer(cells[row]) : pfw_cell_is_text(cells[row])))
            continue;
        if (row && cells[row] == cells[row - 1]) {
            self->truths[row] = self->truths[row - 1];
            continue;
        }
        PFW_TRY(pfw_vector_text(&self->vector, cells[row], &memo->digits[0], self->scratch, &text,
                                error));
        self->truths[row] = PFW_TRUE * pfw_test_text(self->test, text, memo);
    }
    return PFW_OK;
}

/* May set the truths of other cells too. */
static pfw_status test_numbers(const cell_test *self, pfw_error *error)
{
    const pfw_test *test = self->test;
    pfw_wide unit = pfw_power_of_ten(self->vector.scale);

    if (test->op == PFW_OP_RANGE || test->op == PFW_OP_OUTSIDE)
        mark(self, test->range.least * unit, test->range.most * unit, test->op == PFW_OP_RANGE);
    else if (test->op != PFW_OP_COMPARE)
        return test_as_texts(self, true, error);
    else if (test->is_number)
        compare_numbers(self);
    else
        memset(self->truths, test->expression->orders & PFW_UNORDERED ? PFW_TRUE : PFW_FALSE,
               self->count);
    return PFW_OK;
}

static pfw_status test_pool_texts(const cell_test *self, pfw_error *error)
{
    pfw_memo *memo = self->evaluator->memo;
    const pfw_test_memo *known = pfw_memo_of(memo, self->test);
    const pfw_cell *cells = self->vector.cells;
    unsigned char *restrict truths = self->truths;

    if (!known)
        return pfw_fail_memory(error);
    for (size_t row = 0, count = self->count; row < count; row++) {
        size_t number = (uint64_t)cells[row] - (uint64_t)PFW_FIRST_TEXT;

        if (number < known->results.count && known->results.items[number])
            truths[row] = known->results.items[number] - 1;
        else if (pfw_cell_is_text(cells[row]))
            truths[row] =
                PFW_TRUE * pfw_test_cell(self->evaluator->filter, self->test, cells[row], memo);
    }
    return PFW_OK;
}

/* Threads that meet a new text at once come to the same result. */
static pfw_status test_new_texts(const cell_test *self, const uint32_t *rows, size_t count,
                                 unsigned char *results, pfw_error *error)
{
    const pfw_text_list *list = self->vector.texts;
    pfw_cell cells[TEXTS_AT_ONCE];
    pfw_bytes texts[TEXTS_AT_ONCE];
    bool may_pass[TEXTS_AT_ONCE];

    if (!count)
        return PFW_OK;
    for (size_t at = 0; at < count; at++)
        cells[at] = self->vector.cells[rows[at]];
    PFW_TRY(list->fetch(list, cells, count, texts, self->scratch, error));
    pfw_test_screen(self->test, texts, count, may_pass);

    for (size_t at = 0; at < count; at++) {
        unsigned char *shared = &results[pfw_text_number(cells[at])];
        unsigned char result = __atomic_load_n(shared, __ATOMIC_RELAXED);

        if (!result) {
            result = 1 + PFW_TRUE * (may_pass[at] &&
                                     pfw_test_text(self->test, texts[at], self->evaluator->memo));
            __atomic_store_n(shared, result, __ATOMIC_RELAXED);
        }
        self->truths[rows[at]] = result - 1;
    }
    return PFW_OK;
}

static pfw_status test_shared_texts(const cell_test *self, unsigned char *results, pfw_error *error)
{
    const pfw_cell *cells = self->vector.cells;
    unsigned char *truths = self->truths;
    uint32_t new_rows[TEXTS_AT_ONCE];

    for (size_t row = 0, count = self->count; row < count;) {
        size_t new_count = 0;

        for (; row < count && new_count < TEXTS_AT_ONCE; row++) {
            if (!pfw_cell_is_text(cells[row]))
                continue;

            unsigned char result =
                __atomic_load_n(&results[pfw_text_number(cells[row])], __ATOMIC_RELAXED);
            if (result)
                truths[row] = result - 1;
            else
                new_rows[new_count++] = (uint32_t)row;
        }
        PFW_TRY(test_new_texts(self, new_rows, new_count, results, error));
    }
    return PFW_OK;
}

static void test_paths(const cell_test *self, pfw_passing_paths passing)
{
    const pfw_cell *cells = self->vector.cells;
    unsigned char *restrict truths = self->truths;

    for (size_t row = 0, count = self->count; row < count; row++) {
        if (pfw_cell_is_text(cells[row]))
            truths[row] = PFW_TRUE * pfw_path_passes(&passing, pfw_text_number(cells[row]));
    }
}

static pfw_status test_texts(const cell_test *self, pfw_error *error)
{
    const pfw_text_list *list = self->vector.texts;
    const pfw_filter *filter = self->evaluator->filter;

    if (self->test->op < PFW_OP_COMPARE)
        return test_as_texts(self, false, error);
    if (self->test->field == PFW_FIELD_FILE && filter->passing_paths) {
        test_paths(self, filter->passing_paths[self->test->number]);
        return PFW_OK;
    }
    if (list->pool == filter->texts)
        return test_pool_texts(self, error);
    if (list->filter == filter && list->test_results[self->test->number])
        return test_shared_texts(self, list->test_results[self->test->number], error);
    return test_as_texts(self, false, error);
}

/* A word equals one cell at most. A file is not looked up, since it can have several names. */
static bool can_look_up(const cell_test *self)
{
    const pfw_test *test = self->test;
    unsigned orders = test->expression->orders;

    return test->op == PFW_OP_COMPARE && test->field == PFW_FIELD_ARGUMENT && !test->is_number &&
           (orders == PFW_EQUAL || orders == PFW_UNEQUAL) && self->vector.kinds & PFW_CELLS_TEXTS &&
           self->vector.texts->find;
}

static pfw_status look_up(const cell_test *self, pfw_error *error)
{
    const pfw_text_list *list = self->vector.texts;
    pfw_test_memo *known = pfw_memo_of(self->evaluator->memo, self->test);

    if (!known)
        return pfw_fail_memory(error);
    if (!list->identity || known->searched_list != list->identity)
        PFW_TRY(list->find(list, self->test->expression->text, &known->found, error));
    known->searched_list = list->identity;
    mark(self, known->found, known->found, self->test->expression->orders == PFW_EQUAL);
    return PFW_OK;
}

static pfw_status test_cells(const cell_test *self, pfw_error *error)
{
    unsigned kinds = self->vector.kinds;

    if (self->test->op == PFW_OP_HAS) {
        memset(self->truths, PFW_TRUE, self->count);
    } else if (can_look_up(self)) {
        PFW_TRY(look_up(self, error));
    } else {
        PFW_TRY(kinds & PFW_CELLS_NUMBERS ? test_numbers(self, error) : PFW_OK);
        PFW_TRY(kinds & PFW_CELLS_TEXTS ? test_texts(self, error) : PFW_OK);
    }

    const pfw_cell *cells = self->vector.cells;
    unsigned char *restrict truths = self->truths;
    for (size_t row = 0, count = kinds & PFW_CELLS_MISSING ? self->count : 0; row < count; row++)
        truths[row] = cells[row] == PFW_MISSING ? PFW_FALSE : truths[row];
    return PFW_OK;
}

PFW_VECTORISED static void mark_running(const pfw_cell *starts, const pfw_cell *ends, size_t count,
                                        int64_t moment, unsigned char *restrict truths)
{
    for (size_t row = 0; row < count; row++)
        truths[row] = PFW_TRUE * ((starts[row] < moment) & (ends[row] > moment));
}

static pfw_status test_running(const pfw_evaluator *evaluator, const pfw_test *test,
                               pfw_batch *batch, unsigned char *restrict truths, pfw_error *error)
{
    int64_t moment = test->range.least;
    pfw_vector starts;
    pfw_vector ends;

    PFW_TRY(pfw_batch_flat_vector(batch, evaluator->columns[test->column], &starts, error));
    PFW_TRY(pfw_batch_flat_vector(batch, evaluator->columns[test->end_column], &ends, error));
    mark_running(starts.cells, ends.cells, batch->count, moment, truths);
    return PFW_OK;
}

/* An aggregated row knows the least and the most dur and size of its calls. */
static pfw_status test_own_spreads(const pfw_test *test, pfw_batch *batch, unsigned char *truths,
                                   pfw_error *error)
{
    unsigned needed = test->field == PFW_FIELD_DUR ? PFW_SERIES_HAS_DUR : PFW_SERIES_HAS_SIZE;
    const pfw_aggregated *const *aggregated;
    const uint32_t *parts;

    PFW_TRY(pfw_batch_aggregated(batch, &aggregated, error));
    PFW_TRY(pfw_batch_parts(batch, &parts, error));
    for (size_t row = 0; row < batch->count; row++) {
        unsigned flags = batch->parts[parts[row]].series->flags;

        if (!aggregated[row] || !(flags & needed))
            continue;

        pfw_spread spread =
            test->field == PFW_FIELD_DUR ? aggregated[row]->dur : aggregated[row]->size;
        truths[row] = pfw_calls_truth(test, (pfw_bounds){spread.least, spread.most}, flags);
    }
    return PFW_OK;
}

/* A row of several calls has KEY_min and KEY_max in the place of an argument. */
static pfw_status test_argument_spreads(const pfw_evaluator *evaluator, const pfw_test *test,
                                        pfw_batch *batch, unsigned char *truths, pfw_error *error)
{
    const pfw_aggregated *const *aggregated;
    pfw_vector ends[2];

    PFW_TRY(pfw_batch_aggregated(batch, &aggregated, error));
    for (size_t end = 0; end < 2; end++)
        PFW_TRY(load(evaluator, batch, test->spread_columns[end], &ends[end], error));

    for (size_t row = 0; row < batch->count; row++) {
        pfw_bytes texts[2] = {0};

        for (size_t end = 0; end < 2 && aggregated[row] && aggregated[row]->calls > 1; end++)
            PFW_TRY(pfw_vector_text(&ends[end], pfw_vector_cell(&ends[end], row),
                                    &evaluator->memo->digits[end], batch->scratch, &texts[end],
                                    error));
        if (texts[0].data && texts[1].data)
            truths[row] = pfw_test_spread(test, texts[0], texts[1], evaluator->memo);
    }
    return PFW_OK;
}

pfw_status pfw_evaluate_field(const pfw_evaluator *evaluator, const pfw_test *test,
                              pfw_batch *batch, unsigned char *truths, pfw_error *error)
{
    cell_test self = {evaluator, test, batch->scratch, .truths = truths};

    if (test->op == PFW_OP_RUNNING)
        return test_running(evaluator, test, batch, truths, error);

    PFW_TRY(load(evaluator, batch, test->column, &self.vector, error));
    self.count = self.vector.is_constant ? 1 : batch->count;
    PFW_TRY(test_cells(&self, error));
    if (self.vector.is_constant)
        memset(truths, truths[0], batch->count);

    if (batch->has_aggregated && test->expression->field.key)
        return test_argument_spreads(evaluator, test, batch, truths, error);
    if (batch->has_aggregated && test->op != PFW_OP_HAS &&
        (test->field == PFW_FIELD_DUR || test->field == PFW_FIELD_SIZE))
        return test_own_spreads(test, batch, truths, error);
    return PFW_OK;
}
