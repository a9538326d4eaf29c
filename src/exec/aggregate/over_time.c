/* Three operators in one: an aggregate of measures, with buckets a sort of its groups, and the
 * output that turns measures into what was asked. */
#include "exec/aggregate/over_time.h"

#include "exec/aggregate/time_output.h"
#include "exec/sort.h"

enum {
    MOST_MEASURES = PFW_SUBJECT_COUNT * PFW_TERM_COUNT
};

typedef struct {
    pfw_operator base;
    pfw_time_axis axis;
    pfw_measure measures[PFW_SUBJECT_COUNT][PFW_TERM_COUNT]; /* with no axis if not kept */
    pfw_aggregate_call *calls;
    pfw_grouping measured;
    pfw_execution sort_execution;
    pfw_sorting sorting;
    pfw_operator *groups;
    pfw_operator *sort; /* NULL without buckets */
    pfw_operator *output;
    pfw_arena storage;
} over_time;

bool pfw_grouping_is_over_time(const pfw_grouping *grouping)
{
    for (size_t at = 0; at < grouping->call_count; at++) {
        if (pfw_aggregate_is_over_time(grouping->calls[at].function))
            return !grouping->calls[at].measure;
    }
    return false;
}

/* Measures */

static void keep(over_time *self, pfw_aggregate_call call, pfw_measure_subject subject,
                 pfw_measure_term term)
{
    pfw_measure *measure = &self->measures[subject][term];

    if (measure->axis || (term >= PFW_TERM_STEP && !self->axis.bucket_ns))
        return;
    *measure = (pfw_measure){&self->axis, subject, term};
    call.measure = measure;
    call.function = term == PFW_TERM_BUSY   ? PFW_AGGREGATE_BUSY
                    : term == PFW_TERM_PEAK ? PFW_AGGREGATE_PEAK
                                            : PFW_AGGREGATE_SUM;
    self->calls[self->measured.call_count++] = call;
}

static void keep_amount(over_time *self, pfw_aggregate_call call, pfw_measure_subject subject)
{
    for (pfw_measure_term term = PFW_TERM_WHOLE; term < PFW_TERM_COUNT; term++)
        keep(self, call, subject, term);
}

static void keep_intervals(over_time *self, pfw_aggregate_call call, pfw_measure_term term)
{
    if (!pfw_run_describe(self->base.execution->run)->aggregated_calls) {
        keep(self, call, PFW_OF_INTERVALS, term);
        return;
    }
    keep(self, call, PFW_OF_INTERVALS, PFW_TERM_BUSY);
    keep(self, call, PFW_OF_EVENT_INTERVALS, term);
    keep(self, call, PFW_OF_EVENT_INTERVALS, PFW_TERM_STEP);
    keep_amount(self, call, PFW_OF_ROW_TIME);
}

static void keep_measures(over_time *self, pfw_aggregate_call call)
{
    keep(self, call, PFW_OF_INTERVALS, PFW_TERM_STEP);
    if (call.function == PFW_AGGREGATE_PEAK)
        keep_intervals(self, call, PFW_TERM_PEAK);
    else if (call.function == PFW_AGGREGATE_BUSY || !self->axis.bucket_ns)
        keep_intervals(self, call, PFW_TERM_BUSY);

    if (call.function == PFW_AGGREGATE_IOPS)
        keep_amount(self, call, PFW_OF_CALLS);
    if (call.function == PFW_AGGREGATE_BANDWIDTH) {
        keep_amount(self, call, PFW_OF_BYTES);
        keep(self, call, PFW_OF_SIZED_INTERVALS, PFW_TERM_STEP);
    }
}

/* An earlier step may have given the name of a field to anything. */
static pfw_status check_column(const pfw_aggregate_call *call, const pfw_plan_column *column,
                               pfw_error *error)
{
    if (column->type != PFW_TYPE_TEXT && column->type != PFW_TYPE_ANY &&
        !pfw_type_is_real(column->type))
        return PFW_OK;
    return pfw_fail(error, PFW_USAGE, "%s needs whole numbers in the column %s", call->name,
                    column->name);
}

static pfw_status choose_calls(over_time *self, pfw_schema input, const pfw_grouping *asked,
                               pfw_error *error)
{
    const pfw_aggregate_call *end = asked->calls + asked->call_count;

    self->measured = *asked;
    self->measured.calls = self->calls;
    self->measured.call_count = 0;
    for (const pfw_aggregate_call *call = asked->calls; call < end; call++) {
        if (!pfw_aggregate_is_over_time(call->function))
            self->calls[self->measured.call_count++] = *call;
    }

    for (const pfw_aggregate_call *call = asked->calls; call < end; call++) {
        if (!pfw_aggregate_is_over_time(call->function))
            continue;
        PFW_TRY(check_column(call, &input.items[call->column], error));
        PFW_TRY(check_column(call, &input.items[call->second_column], error));
        if (call->function == PFW_AGGREGATE_BANDWIDTH)
            PFW_TRY(check_column(call, &input.items[call->size_column], error));
        keep_measures(self, *call);
    }
    return PFW_OK;
}

/* Methods */

static pfw_operator *groups_of(pfw_operator *base)
{
    return ((over_time *)base)->groups;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    return groups_of(base)->methods->push(groups_of(base), task, batch, error);
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    return groups_of(base)->methods->need(groups_of(base), part);
}

static pfw_status take_summary(pfw_operator *base, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    return groups_of(base)->methods->take_summary(groups_of(base), worker, part, error);
}

static pfw_status save(pfw_operator *base, pfw_state_writer *write, void *context, pfw_error *error)
{
    return groups_of(base)->methods->save(groups_of(base), write, context, error);
}

static pfw_status load(pfw_operator *base, pfw_bytes piece, pfw_error *error)
{
    return groups_of(base)->methods->load(groups_of(base), piece, error);
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    for (pfw_operator *each = groups_of(base); each; each = each->next) {
        pfw_status status = each->methods->finish(each, error);

        if (status != PFW_OK && status != PFW_END)
            return status;
    }
    return PFW_OK;
}

static void close_over_time(pfw_operator *base)
{
    over_time *self = (over_time *)base;
    pfw_operator *parts[] = {self->output, self->sort, self->groups};

    for (size_t at = 0; at < PFW_COUNT_OF(parts); at++) {
        if (parts[at])
            parts[at]->methods->close(parts[at]);
    }
    free(self->axis.windows.items);
    pfw_arena_free(&self->storage);
    free(self);
}

/* Opening */

static pfw_status open_sort(over_time *self, pfw_error *error)
{
    size_t key_count = self->measured.key_count;
    pfw_order_key *keys = pfw_arena_array(&self->storage, key_count, sizeof *keys);

    if (!keys)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < key_count; at++) /* so the bucket is last */
        keys[at].column = (self->axis.bucket_key + 1 + at) % key_count;
    self->sorting = (pfw_sorting){.keys = keys, .key_count = key_count, .limit = UINT64_MAX};

    /* The plan did not count it when it shared out the memory. */
    self->sort_execution = *self->base.execution;
    self->sort_execution.memory_bytes /= 2;
    PFW_TRY(pfw_sort_open(&self->sort_execution, self->groups->output, &self->sorting, &self->sort,
                          error));
    self->groups->next = self->sort;
    self->sort->next = self->output;
    return PFW_OK;
}

/* A column is approximate if its source is, and all measures are so together. */
static void describe_output(over_time *self, pfw_schema input, const pfw_grouping *asked)
{
    pfw_schema groups = self->groups->output;

    for (size_t at = 0, next_source = 0; at < self->base.output.count; at++) {
        bool is_over_time =
            at >= asked->key_count &&
            pfw_aggregate_is_over_time(asked->calls[at - asked->key_count].function);

        self->base.output.items[at] = pfw_grouping_column(asked, input, at);
        self->base.output.items[at].source =
            &groups.items[is_over_time ? groups.count - 1 : next_source++];
    }
    self->base.wants_sketches = self->groups->wants_sketches;
}

static pfw_status open_parts(over_time *self, pfw_schema input, const pfw_grouping *asked,
                             pfw_error *error)
{
    const pfw_execution *execution = self->base.execution;
    pfw_schema *output = &self->base.output;

    output->count = asked->key_count + asked->call_count;
    output->items = pfw_arena_array(&self->storage, output->count, sizeof *output->items);
    self->calls =
        pfw_arena_array(&self->storage, asked->call_count + MOST_MEASURES, sizeof *self->calls);
    if (!output->items || !self->calls ||
        !pfw_time_axis_start(&self->axis, pfw_run_describe(execution->run), asked->selection))
        return pfw_fail_memory(error);

    pfw_time_axis_find_buckets(&self->axis, input, asked);
    PFW_TRY(choose_calls(self, input, asked, error));
    PFW_TRY(pfw_aggregate_open(execution, input, &self->measured, &self->groups, error));
    describe_output(self, input, asked);

    self->output = pfw_time_output_open(&self->base, asked, &self->measured, &self->axis);
    if (!self->output)
        return pfw_fail_memory(error);
    self->groups->next = self->output;
    return self->axis.bucket_ns ? open_sort(self, error) : PFW_OK;
}

pfw_status pfw_over_time_open(const pfw_execution *execution, pfw_schema input,
                              const pfw_grouping *grouping, pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {.push = push,
                                                 .finish = finish,
                                                 .save = save,
                                                 .load = load,
                                                 .close = close_over_time,
                                                 .need = need,
                                                 .take_summary = take_summary};
    over_time *self = calloc(1, sizeof *self);

    if (!self)
        return pfw_fail_memory(error);
    self->base = (pfw_operator){.methods = &methods, .execution = execution};

    pfw_status status = open_parts(self, input, grouping, error);

    if (status == PFW_OK)
        *opened = &self->base;
    else
        close_over_time(&self->base);
    return status;
}
