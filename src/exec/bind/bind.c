/* From the steps of a plan to operators. There is no optimiser, only three economies: a projection
 * of the first columns needs no operator, and a limit joins a sort before it or the delivery. */
#include "exec/bind/groups.h"
#include "exec/bind/order.h"
#include "exec/bind/rows.h"
#include "exec/memory.h"

static pfw_status bind_applied(pfw_binder *bind, const pfw_step *step, pfw_error *error)
{
    pfw_operator *opened = NULL;

    PFW_TRY(step->open(step->context, bind->execution, bind->schema, &opened, error));
    opened->execution = bind->execution;

    pfw_status status = opened->wants_order ? pfw_bind_order(bind, UINT64_MAX, error) : PFW_OK;

    if (status != PFW_OK) {
        opened->methods->close(opened);
        return status;
    }
    bind->schema = opened->output;
    bind->has_named_columns = true;
    bind->is_of_events = bind->is_of_sorted_events = bind->has_lines = bind->is_one_row = false;
    bind->is_unordered = false;
    return pfw_binder_add(bind, opened, error);
}

static pfw_status bind_step(pfw_binder *bind, size_t place, pfw_error *error)
{
    const pfw_plan *plan = bind->pipeline->plan;
    const pfw_step *step = &plan->steps.items[place];

    if (step->kind != PFW_STEP_PROJECT && step->kind != PFW_STEP_LIMIT)
        PFW_TRY(pfw_bind_pending_limit(bind, error));

    switch (step->kind) {
    case PFW_STEP_PROJECT:
        if (pfw_step_is_redundant(plan, place))
            return PFW_OK;
        return pfw_bind_projection(bind, step->values.items, step->values.count, error);
    case PFW_STEP_COMPUTE:
        return pfw_bind_computed(bind, step->values.items, step->values.count, error);
    case PFW_STEP_FILTER:
        return pfw_bind_filter(bind, step->values.items[0].value, error);
    case PFW_STEP_AGGREGATE:
        return pfw_bind_aggregate(bind, step, error);
    case PFW_STEP_SORT:
        return pfw_bind_sort(bind, place, error);
    case PFW_STEP_LIMIT_PER:
        return pfw_bind_limit_per(bind, step, error);
    case PFW_STEP_LIMIT:
        bind->pending_limit = PFW_MIN(bind->pending_limit, step->limit);
        bind->pipeline->reads_nothing |= !step->limit && bind->reads_source;
        return pfw_bind_order(bind, step->limit, error);
    default:
        return bind_applied(bind, step, error);
    }
}

static pfw_plan_column column_of_table(const pfw_column *column)
{
    return (pfw_plan_column){column->name, column->type, .is_approximate = column->approximate};
}

static pfw_plan_column column_of_field(const pfw_field *field)
{
    return (pfw_plan_column){field->name, field->type, .field = field};
}

static pfw_status bind_source(pfw_binder *bind, pfw_error *error)
{
    pfw_pipeline *pipeline = bind->pipeline;
    const pfw_table *table = pipeline->plan->table;
    pfw_run *run = pipeline->execution.run;

    if (!table)
        PFW_TRY(pfw_scan_fields_find(&pipeline->scanned, pipeline->plan,
                                     run && pfw_run_describe(run)->aggregated_calls, error));
    bind->is_of_events = !table;
    bind->has_lines = !table && pipeline->plan->keeps_lines;
    bind->has_named_columns = table;
    bind->schema.count = table ? table->column_count : pipeline->scanned.fields.count;
    if (!PFW_BINDER_ROOM(bind, bind->schema.items, bind->schema.count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < bind->schema.count; at++) {
        bind->schema.items[at] = table ? column_of_table(&table->columns[at])
                                       : column_of_field(&pipeline->scanned.fields.items[at]);
    }
    return PFW_OK;
}

static pfw_status bind_delivery(pfw_binder *bind, pfw_delivery *delivery, pfw_error *error)
{
    pfw_pipeline *pipeline = bind->pipeline;

    if (!bind->has_named_columns)
        bind->schema.count = pipeline->scanned.default_count;
    PFW_TRY(pfw_bind_order(bind, UINT64_MAX, error));
    return pfw_binder_add_shareable(bind,
                                    pfw_deliver_open(bind->execution, bind->schema,
                                                     bind->pending_limit, bind->has_lines,
                                                     delivery),
                                    false, error);
}

static void link_operators(pfw_pipeline *pipeline)
{
    for (size_t at = pipeline->operators.count - 1; at-- > 0;) {
        pfw_operator *self = pipeline->operators.items[at];

        self->next = pipeline->operators.items[at + 1];
        if (self->is_rowwise) {
            self->wants_order |= self->next->wants_order;
            self->wants_lines |= self->next->wants_lines;
        }
    }
}

pfw_status pfw_pipeline_open(pfw_pipeline *pipeline, pfw_run *run, const pfw_plan *plan,
                             pfw_delivery *delivery, pfw_query_stats *stats, pfw_error *error)
{
    pfw_binder bind = {.pipeline = pipeline,
                       .execution = run ? &pipeline->execution : NULL,
                       .reads_source = true,
                       .pending_limit = UINT64_MAX,
                       .next_gate = PFW_FIRST_LIMIT_GATE};

    *pipeline = (pfw_pipeline){.plan = plan, .execution = {.run = run, .stats = stats}};
    PFW_TRY(pfw_builder_status(plan ? &plan->builder : NULL, error));
    if (run) {
        pipeline->execution.threads = pfw_run_describe(run)->threads;
        pipeline->execution.memory_bytes = pfw_operator_memory(run, plan);
    }

    PFW_TRY(bind_source(&bind, error));
    for (size_t at = 0; at < plan->steps.count; at++) {
        if (!run && plan->steps.items[at].kind == PFW_STEP_APPLY)
            break; /* its columns are not known until it is opened */
        PFW_TRY(bind_step(&bind, at, error));
    }
    if (!run)
        return PFW_OK;

    PFW_TRY(bind_delivery(&bind, delivery, error));
    link_operators(pipeline);
    return PFW_OK;
}
