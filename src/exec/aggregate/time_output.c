#include "exec/aggregate/time_output.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "exec/aggregate/output.h"
#include "exec/rows_batch.h"

enum {
    TOTALS_GATE
};

/* The measures of a bucket. */
typedef struct {
    pfw_wide terms[PFW_SUBJECT_COUNT][PFW_TERM_COUNT];
    bool has_bytes;
} measures;

/* The steps so far, after a bucket. Those of one value of the other keys add up to 0, so nothing
 * need tell where the next value starts. */
typedef struct {
    measures steps;
    pfw_cell bucket;
} running_totals;

typedef struct {
    pfw_operator base;
    const pfw_operator *aggregate;
    const pfw_grouping *asked;
    const pfw_grouping *measured;
    const pfw_time_axis *axis;
    size_t other_count; /* the calls that are not over time */
    bool has_aggregated_rows;
    size_t busy_column; /* of all intervals, or PFW_NO_COLUMN */
    running_totals totals;
    atomic_int_fast64_t added_rows;
} time_output;

/* A row of the answer, which has the other keys of a row of the input. */
typedef struct {
    size_t source;
    bool is_only_covered; /* it comes before its source, and shares no aggregate with it */
    pfw_cell bucket;
    pfw_wide busy_ns;
    pfw_wide peak;
    pfw_cell bandwidth;
    pfw_cell iops;
} answer_row;

typedef struct {
    time_output *owner;
    const pfw_task *task;
    pfw_batch *batch;
    pfw_vector *input;
    answer_row *rows;
    size_t row_count;
    pfw_arena scratch;
} answer;

/* Measures */

static pfw_status read_wide(const answer *self, const pfw_vector *vector, pfw_cell cell,
                            pfw_wide *number, pfw_error *error)
{
    pfw_any_value value;
    bool is_exact;

    *number = cell == PFW_MISSING ? 0 : cell;
    if (cell == PFW_MISSING || (pfw_cell_is_integer(cell) && !vector->scale))
        return PFW_OK;
    PFW_TRY(pfw_any_value_of(cell, vector->scale, vector->texts, PFW_TYPE_COUNT,
                             self->batch->scratch, &value, error));
    pfw_decimal_floor(value.number, 0, number, &is_exact);
    return PFW_OK;
}

/* Adds the terms of a row from first up to end. */
static pfw_status add_terms(const answer *self, size_t row, pfw_measure_term first,
                            pfw_measure_term end, measures *into, pfw_error *error)
{
    const pfw_grouping *measured = self->owner->measured;

    for (size_t call = self->owner->other_count; call < measured->call_count; call++) {
        const pfw_measure *measure = measured->calls[call].measure;
        const pfw_vector *vector = &self->input[measured->key_count + call];
        pfw_cell cell = pfw_vector_cell(vector, row);
        pfw_wide number;

        if (measure->term < first || measure->term >= end)
            continue;
        PFW_TRY(read_wide(self, vector, cell, &number, error));
        into->terms[measure->subject][measure->term] += number;
        into->has_bytes |= measure->subject == PFW_OF_BYTES && measure->term == PFW_TERM_WHOLE &&
                           cell != PFW_MISSING;
    }
    return PFW_OK;
}

static pfw_cell bucket_at(const answer *self, size_t row)
{
    size_t key = self->owner->axis->bucket_key;

    return key == PFW_NO_COLUMN ? PFW_MISSING : pfw_vector_cell(&self->input[key], row);
}

static pfw_status take_steps(const answer *self, size_t row, running_totals *totals,
                             pfw_error *error)
{
    totals->bucket = bucket_at(self, row);
    return add_terms(self, row, PFW_TERM_STEP, PFW_TERM_COUNT, &totals->steps, error);
}

/* Aggregates */

static pfw_wide whole_of(const pfw_wide *terms)
{
    return terms[PFW_TERM_WHOLE] + terms[PFW_TERM_STEP];
}

static pfw_wide fraction_of(const pfw_wide *terms)
{
    return terms[PFW_TERM_FRACTION] + terms[PFW_TERM_STEP_FRACTION];
}

static pfw_cell rate_of(const pfw_wide *terms, pfw_wide time_ns)
{
    long double amount =
        (long double)whole_of(terms) + (long double)fraction_of(terms) / PFW_FRACTION_UNITS;

    return time_ns ? pfw_cell_from_real((double)(amount * PFW_SECOND_NS / (long double)time_ns))
                   : PFW_MISSING;
}

static pfw_wide union_of(const pfw_wide *terms, pfw_wide bucket_ns)
{
    return terms[PFW_TERM_STEP] ? bucket_ns : terms[PFW_TERM_BUSY];
}

/* An aggregated row does not say when its calls ran. They are taken to overlap as little as the
 * intervals leave room for. */
static void measure_time(const time_output *self, const measures *all, pfw_wide bucket_ns,
                         answer_row *row)
{
    const pfw_wide *events =
        all->terms[self->has_aggregated_rows ? PFW_OF_EVENT_INTERVALS : PFW_OF_INTERVALS];
    const pfw_wide *row_time = all->terms[PFW_OF_ROW_TIME];
    pfw_wide covered_ns = union_of(all->terms[PFW_OF_INTERVALS], bucket_ns);

    row->busy_ns = union_of(events, bucket_ns);
    row->peak = events[PFW_TERM_PEAK] + events[PFW_TERM_STEP];
    if (!self->has_aggregated_rows || !covered_ns)
        return;

    pfw_wide spread_ns =
        whole_of(row_time) + (fraction_of(row_time) + PFW_FRACTION_UNITS / 2) / PFW_FRACTION_UNITS;

    row->busy_ns = PFW_MIN(covered_ns, row->busy_ns + PFW_MAX(spread_ns, 0));
    row->peak = PFW_MAX(row->peak, (spread_ns + covered_ns - 1) / covered_ns);
}

/* Rows */

static pfw_cell cell_over_time(const answer *self, const answer_row *row,
                               pfw_aggregate_function function)
{
    switch (function) {
    case PFW_AGGREGATE_BUSY: /* past 63 bits, the text that the groups have for it */
        return row->busy_ns > INT64_MAX
                   ? pfw_vector_cell(&self->input[self->owner->busy_column], row->source)
                   : (pfw_cell)row->busy_ns;
    case PFW_AGGREGATE_PEAK:
        return (pfw_cell)PFW_MIN(row->peak, INT64_MAX);
    case PFW_AGGREGATE_BANDWIDTH:
        return row->bandwidth;
    default:
        return row->iops;
    }
}

static pfw_vector vector_over_time(const answer *self, pfw_aggregate_function function,
                                   pfw_cell *cells)
{
    for (size_t at = 0; at < self->row_count; at++)
        cells[at] = cell_over_time(self, &self->rows[at], function);
    if (function == PFW_AGGREGATE_BUSY)
        return pfw_vector_measured(cells, self->row_count,
                                   self->input[self->owner->busy_column].texts);
    return pfw_vector_of(cells, NULL);
}

/* call is NULL for a key. */
static pfw_vector copy_vector(const answer *self, size_t column, const pfw_aggregate_call *call,
                              pfw_cell *cells)
{
    pfw_vector vector = self->input[column];
    bool counts = call && pfw_aggregate_definition_of(call->function)->is_count;

    for (size_t at = 0; at < self->row_count; at++) {
        const answer_row *row = &self->rows[at];

        if (column == self->owner->axis->bucket_key)
            cells[at] = row->bucket;
        else if (call && row->is_only_covered)
            cells[at] = counts ? 0 : PFW_MISSING;
        else
            cells[at] = pfw_vector_cell(&vector, row->source);
    }

    pfw_vector copy = pfw_vector_of(cells, vector.kinds & PFW_CELLS_TEXTS ? vector.texts : NULL);
    copy.scale = vector.scale;
    return copy;
}

static pfw_status flush_rows(answer *self, pfw_error *error)
{
    const pfw_grouping *asked = self->owner->asked;
    pfw_schema output = self->owner->aggregate->output;
    pfw_vector *vectors = pfw_arena_room(&self->scratch, output.count, sizeof *vectors);
    pfw_rows rows = {.vectors = vectors, .column_count = output.count, .count = self->row_count};

    for (size_t column = 0, next_input = 0; column < output.count; column++) {
        const pfw_aggregate_call *call =
            column < asked->key_count ? NULL : &asked->calls[column - asked->key_count];
        pfw_cell *cells = pfw_arena_room(&self->scratch, rows.count, sizeof *cells);

        if (!vectors || !cells)
            return pfw_fail_memory(error);
        vectors[column] = call && pfw_aggregate_is_over_time(call->function)
                              ? vector_over_time(self, call->function, cells)
                              : copy_vector(self, next_input++, call, cells);
        if (!pfw_type_is_real(output.items[column].type)) {
            int scale = vectors[column].scale;

            vectors[column] = pfw_vector_measured(cells, rows.count, vectors[column].texts);
            vectors[column].scale = scale;
        }
    }

    self->owner->added_rows += (int64_t)rows.count;
    self->row_count = 0;
    PFW_TRY(pfw_push_rows(self->owner->aggregate->next, self->task, &rows, &self->scratch, error));
    pfw_arena_clear(&self->scratch);
    return PFW_OK;
}

static pfw_status add_row(answer *self, answer_row row, pfw_error *error)
{
    self->rows[self->row_count++] = row;
    return self->row_count == PFW_GROUPS_A_BATCH ? flush_rows(self, error) : PFW_OK;
}

static answer_row row_of(const time_output *self, const measures *all, pfw_wide bucket_ns)
{
    answer_row row = {0};

    measure_time(self, all, bucket_ns, &row);

    pfw_wide over_ns = self->axis->bucket_ns ? bucket_ns : row.busy_ns;
    bool has_bytes = all->has_bytes || all->terms[PFW_OF_SIZED_INTERVALS][PFW_TERM_STEP];

    row.bandwidth = has_bytes ? rate_of(all->terms[PFW_OF_BYTES], over_ns) : PFW_MISSING;
    row.iops = rate_of(all->terms[PFW_OF_CALLS], over_ns);
    return row;
}

/* The buckets between the last row of the input and this one. */
static pfw_status add_covered_rows(answer *self, size_t source, const running_totals *totals,
                                   pfw_error *error)
{
    int64_t width_ns = self->owner->axis->bucket_ns;
    pfw_cell end = bucket_at(self, source);

    if (!totals->steps.terms[PFW_OF_INTERVALS][PFW_TERM_STEP] || totals->bucket + width_ns >= end)
        return PFW_OK;

    answer_row row = row_of(self->owner, &totals->steps, width_ns);

    row.source = source;
    row.is_only_covered = true;
    for (row.bucket = totals->bucket + width_ns; row.bucket < end; row.bucket += width_ns)
        PFW_TRY(add_row(self, row, error));
    return PFW_OK;
}

static pfw_status add_group(answer *self, size_t source, const running_totals *totals,
                            pfw_error *error)
{
    const time_output *owner = self->owner;
    bool is_bucket = pfw_cell_is_integer(totals->bucket);
    uint64_t bucket_ns = is_bucket ? pfw_time_axis_length(owner->axis, totals->bucket) : 0;
    measures all = totals->steps;

    /* Events start in it, but only their other aggregates count there. */
    if (is_bucket && !bucket_ns && !owner->other_count)
        return PFW_OK;
    PFW_TRY(add_terms(self, source, PFW_TERM_BUSY, PFW_TERM_STEP, &all, error));

    answer_row row = row_of(owner, &all, bucket_ns);

    row.source = source;
    row.bucket = totals->bucket;
    return add_row(self, row, error);
}

/* Gives the totals before the batch, and leaves those after it for the next. */
static pfw_status pass_totals(const answer *self, running_totals *before, pfw_error *error)
{
    PFW_TRY(pfw_gate_enter(self->task, TOTALS_GATE));
    *before = self->owner->totals;
    for (size_t row = 0; row < self->batch->count; row++)
        PFW_TRY(take_steps(self, row, &self->owner->totals, error));
    pfw_gate_leave(self->task, TOTALS_GATE);
    return PFW_OK;
}

static pfw_status write_answer(answer *self, pfw_error *error)
{
    const pfw_grouping *measured = self->owner->measured;
    size_t width = measured->key_count + measured->call_count;
    running_totals totals = {0};

    if (!PFW_BATCH_ROOM(self->batch, self->input, width) ||
        !PFW_BATCH_ROOM(self->batch, self->rows, PFW_GROUPS_A_BATCH))
        return pfw_fail_memory(error);
    for (size_t column = 0; self->batch->count && column < width; column++)
        PFW_TRY(pfw_batch_vector(self->batch, column, &self->input[column], error));
    if (self->owner->base.wants_order)
        PFW_TRY(pass_totals(self, &totals, error));

    self->owner->added_rows -= (int64_t)self->batch->count;
    for (size_t row = 0; row < self->batch->count; row++) {
        PFW_TRY(add_covered_rows(self, row, &totals, error));
        PFW_TRY(take_steps(self, row, &totals, error));
        PFW_TRY(add_group(self, row, &totals, error));
    }
    return self->row_count ? flush_rows(self, error) : PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    answer self = {.owner = (time_output *)base, .task = task, .batch = batch};
    pfw_status status = write_answer(&self, error);

    pfw_arena_free(&self.scratch);
    return status;
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    (void)error;
    base->execution->stats->groups += (uint64_t)((time_output *)base)->added_rows;
    return PFW_OK;
}

pfw_operator *pfw_time_output_open(const pfw_operator *aggregate, const pfw_grouping *asked,
                                   const pfw_grouping *measured, const pfw_time_axis *axis)
{
    static const pfw_operator_methods methods = {push, finish, .close = pfw_operator_free};
    time_output *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (time_output){{&methods, aggregate->execution, .wants_order = axis->bucket_ns > 0},
                          aggregate,
                          asked,
                          measured,
                          axis,
                          .busy_column = PFW_NO_COLUMN};
    for (size_t call = 0; call < measured->call_count; call++) {
        const pfw_measure *measure = measured->calls[call].measure;

        self->other_count += !measure;
        self->has_aggregated_rows |= measure && measure->subject == PFW_OF_ROW_TIME;
        if (measure && measure->subject == PFW_OF_INTERVALS && measure->term == PFW_TERM_BUSY)
            self->busy_column = measured->key_count + call;
    }
    return &self->base;
}
