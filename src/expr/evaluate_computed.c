/* A test that computes, or that compares fields. */
#include "expr/decimals.h"
#include "expr/evaluate.h"
#include "expr/value.h"

/* One aggregated row, of whose calls only ranges are known. */
typedef struct {
    const pfw_evaluator *evaluator;
    const pfw_test *test;
    pfw_batch *batch;
    pfw_vector (*vectors)[3]; /* by child: the field, and an argument's KEY_min and KEY_max */
    size_t row;
    const pfw_aggregated *aggregated;
    unsigned flags; /* of its series */
} aggregated_row;

static pfw_range single_at(const pfw_vector *vector, size_t row)
{
    pfw_range range = {true, false, *vector};

    range.ends.cells += vector->is_constant ? 0 : row;
    range.ends.is_constant = true;
    return range;
}

/* Leaves the range as it is unless the row has both ends. */
static pfw_status range_of_argument(const pfw_evaluation *evaluation, const pfw_vector *ends,
                                    size_t row, pfw_range *range)
{
    pfw_range least = single_at(&ends[0], row);
    pfw_range most = single_at(&ends[1], row);
    pfw_scalar *low;
    pfw_scalar *high;
    pfw_cell *cells;

    if (pfw_range_is_missing(&least) || pfw_range_is_missing(&most))
        return PFW_OK;
    PFW_TRY(pfw_scalars_read(evaluation, &least.ends, &low));
    PFW_TRY(pfw_scalars_read(evaluation, &most.ends, &high));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, 2));

    *range = PFW_ANYTHING;
    if (!low->is_number || !high->is_number) {
        if (low->is_number == high->is_number && pfw_bytes_equal(low->text, high->text))
            *range = least;
        return PFW_OK;
    }

    int order = pfw_decimal_compare(low->number, high->number);
    int scale = PFW_MAX(0, -PFW_MIN(low->number.exponent, high->number.exponent));

    low->number.exponent += scale;
    high->number.exponent += scale;
    if (!order)
        *range = least;
    else if (scale <= PFW_MOST_SCALE && pfw_decimal_integer(low->number, &cells[order > 0]) &&
             pfw_decimal_integer(high->number, &cells[order < 0]))
        *range = (pfw_range){
            true, false, {cells, false, PFW_CELLS_NUMBERS, scale, {cells[0], cells[1]}, NULL}};
    return PFW_OK;
}

static pfw_status find_range(const void *context, const pfw_evaluation *evaluation, size_t column,
                             pfw_range *range)
{
    const aggregated_row *self = context;
    const pfw_test *read = pfw_test_reading(self->test, column);
    const pfw_vector *vectors = self->vectors[read - self->test->children];
    pfw_field field = read->expression->field;

    *range = single_at(vectors, self->row);
    if (field.key && self->aggregated->calls > 1)
        return range_of_argument(evaluation, vectors + 1, self->row, range);
    if (pfw_range_is_missing(range)) {
        if (field.id == PFW_FIELD_FILE || pfw_field_needs_single_calls(field.id))
            *range = PFW_ANYTHING;
        return PFW_OK;
    }
    if (field.id != PFW_FIELD_DUR && field.id != PFW_FIELD_SIZE)
        return PFW_OK;

    pfw_spread calls = field.id == PFW_FIELD_DUR ? self->aggregated->dur : self->aggregated->size;

    return pfw_range_between(evaluation, (pfw_bounds){calls.least, calls.most},
                             pfw_may_hide_failures(field.id, calls.least, self->flags), range);
}

static pfw_status load_vectors(aggregated_row *self, pfw_error *error)
{
    const size_t *columns = self->evaluator->columns;

    if (!PFW_BATCH_ROOM(self->batch, self->vectors, self->test->child_count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < self->test->child_count; at++) {
        const pfw_test *read = &self->test->children[at];

        PFW_TRY(pfw_batch_vector(self->batch, columns[read->column], self->vectors[at], error));
        for (size_t end = 0; end < 2 && read->expression->field.key; end++)
            PFW_TRY(pfw_batch_vector(self->batch, columns[read->spread_columns[end]],
                                     &self->vectors[at][1 + end], error));
    }
    return PFW_OK;
}

static pfw_status test_aggregated_rows(aggregated_row *self, const pfw_evaluation *evaluation,
                                       unsigned char *truths)
{
    const pfw_aggregated *const *aggregated;
    const uint32_t *parts;

    PFW_TRY(pfw_batch_aggregated(self->batch, &aggregated, evaluation->error));
    PFW_TRY(pfw_batch_parts(self->batch, &parts, evaluation->error));
    PFW_TRY(load_vectors(self, evaluation->error));

    for (self->row = 0; self->row < self->batch->count; self->row++) {
        pfw_range range;

        self->aggregated = aggregated[self->row];
        if (!self->aggregated)
            continue;
        self->flags = self->batch->parts[parts[self->row]].series->flags;
        pfw_arena_clear(evaluation->scratch);
        PFW_TRY(pfw_value_range(evaluation, self->test->value,
                                &(pfw_column_ranges){find_range, self}, &range));
        truths[self->row] = !pfw_range_may_hold(&range)  ? PFW_FALSE
                            : pfw_range_may_fail(&range) ? PFW_UNKNOWN
                                                         : PFW_TRUE;
    }
    return PFW_OK;
}

/* Of the cells of a test, only 1 has its lowest bit set. */
PFW_VECTORISED static void mark(const pfw_cell *cells, size_t count, unsigned char *restrict truths)
{
    for (size_t row = 0; row < count; row++)
        truths[row] = (unsigned char)((cells[row] & 1) * PFW_TRUE);
}

pfw_status pfw_evaluate_computed(const pfw_evaluator *evaluator, const pfw_test *test,
                                 pfw_batch *batch, unsigned char *truths, pfw_error *error)
{
    const pfw_evaluation evaluation = {batch->count, &evaluator->memo->scratch, error};
    pfw_vector holds;

    pfw_arena_clear(evaluation.scratch);
    PFW_TRY(pfw_value_evaluate_in(&evaluation, test->value, batch, evaluator->columns, &holds));
    if (holds.is_constant)
        memset(truths, holds.cells[0] == 1 ? PFW_TRUE : PFW_FALSE, batch->count);
    else
        mark(holds.cells, batch->count, truths);

    if (!batch->has_aggregated)
        return PFW_OK;
    return test_aggregated_rows(&(aggregated_row){evaluator, test, .batch = batch}, &evaluation,
                                truths);
}
