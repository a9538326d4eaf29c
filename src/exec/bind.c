/* From the steps of a plan to operators. There is no optimiser, only three economies: a projection
 * of the first columns needs no operator, and a limit joins a sort before it or the delivery. */
#include "exec/pipeline.h"

#include "base/suggest.h"
#include "exec/aggregate.h"
#include "exec/memory.h"
#include "exec/sort.h"

typedef struct {
    pfw_pipeline *pipeline;
    const pfw_execution *execution; /* NULL when only checking */
    pfw_schema schema;              /* of the rows so far */
    bool has_named_columns;
    bool is_of_events;
    bool has_lines;
    /* After an aggregate, rows come in no order. Where one is needed they are sorted by their
     * columns, so that threads and processes do not change the answer. */
    bool is_unordered;
    bool is_one_row;
    uint64_t pending_limit; /* applies to the rows so far */
    unsigned next_gate;
} binder;

#define ALLOCATE(bind, pointer, count)                                                             \
    ((pointer) = pfw_arena_array(&(bind)->pipeline->storage, (count), sizeof *(pointer)))

static pfw_status add_operator(binder *bind, pfw_operator *opened, pfw_error *error)
{
    if (!opened)
        return pfw_fail_memory(error);
    if (PFW_PUSH(bind->pipeline->operators, opened))
        return PFW_OK;
    opened->methods->close(opened);
    return pfw_fail_memory(error);
}

/* For the operator that is about to be added. */
static bool reads_source(const binder *bind)
{
    for (size_t at = 0; at < bind->pipeline->operators.count; at++) {
        if (!bind->pipeline->operators.items[at]->is_rowwise)
            return false;
    }
    return true;
}

static pfw_status add_shareable(binder *bind, pfw_operator *opened, bool is_state_small,
                                pfw_error *error)
{
    if (reads_source(bind) && !bind->pipeline->plan->table) {
        bind->pipeline->shared = opened;
        bind->pipeline->is_shared_state_small = is_state_small;
    }
    return add_operator(bind, opened, error);
}

static pfw_status refuse_column(const pfw_schema *schema, const char *name, pfw_error *error)
{
    const char **names = calloc(schema->count + 1, sizeof *names);
    size_t unused;

    if (!names)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < schema->count; at++)
        names[at] = schema->items[at].name;

    pfw_status status = pfw_choose("column", pfw_bytes_of(name), names, &unused, error);

    free((void *)names);
    return status == PFW_OK ? PFW_USAGE : status;
}

pfw_status pfw_schema_find(const pfw_schema *schema, const char *name, size_t *column,
                           pfw_error *error)
{
    for (*column = 0; *column < schema->count; ++*column) {
        if (strcmp(schema->items[*column].name, name) == 0)
            return PFW_OK;
    }
    return refuse_column(schema, name, error);
}

static pfw_status find_typed(const void *context, const char *name, size_t *column, pfw_type *type,
                             pfw_error *error)
{
    const pfw_schema *schema = context;

    PFW_TRY(pfw_schema_find(schema, name, column, error));
    *type = schema->items[*column].type;
    return PFW_OK;
}

static pfw_status bind_value(binder *bind, const pfw_expression *expression, pfw_value *value,
                             pfw_error *error)
{
    const pfw_column_finder columns = {find_typed, &bind->schema};

    return pfw_value_bind(value, expression, &columns, &bind->pipeline->storage, error);
}

static pfw_status bind_projection(binder *bind, const pfw_step_item *items, size_t count,
                                  pfw_error *error)
{
    pfw_schema output = {.count = count};
    pfw_value *values;
    size_t unmoved = 0;

    if (!ALLOCATE(bind, values, count) || !ALLOCATE(bind, output.items, count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        PFW_TRY(bind_value(bind, items[at].value, &values[at], error));
        output.items[at] = (pfw_plan_column){.name = items[at].name, .type = values[at].type};
        if (items[at].value->op == PFW_OP_COLUMN) {
            output.items[at].source = &bind->schema.items[values[at].column];
            output.items[at].field = output.items[at].source->field;
            unmoved += unmoved == at && values[at].column == at;
        }
    }

    bind->schema = output;
    bind->has_named_columns = true;
    if (unmoved == count || !bind->execution)
        return PFW_OK;
    return add_operator(bind, pfw_project_open(bind->execution, values, output), error);
}

static pfw_status bind_sort(binder *bind, const pfw_step_item *items, size_t count, uint64_t limit,
                            pfw_error *error)
{
    pfw_operator *opened = NULL;
    pfw_sorting *sorting;
    pfw_order_key *keys;

    if (!ALLOCATE(bind, sorting, 1) || !ALLOCATE(bind, keys, count))
        return pfw_fail_memory(error);
    *sorting = (pfw_sorting){.keys = keys,
                             .key_count = count,
                             .limit = limit,
                             .is_of_events = bind->is_of_events,
                             .keeps_lines = bind->has_lines};
    for (size_t at = 0; at < count; at++) {
        keys[at].is_descending = items[at].direction == PFW_DESCENDING;
        PFW_TRY(pfw_schema_find(&bind->schema, items[at].name, &keys[at].column, error));
    }

    bind->is_unordered = false;
    if (!bind->execution || bind->is_one_row || (!limit && reads_source(bind)))
        return PFW_OK;
    bind->is_of_events = false;
    PFW_TRY(pfw_sort_open(bind->execution, bind->schema, sorting, &opened, error));
    return add_shareable(bind, opened, limit != UINT64_MAX, error);
}

static pfw_status require_order(binder *bind, uint64_t limit, pfw_error *error)
{
    if (!bind->is_unordered)
        return PFW_OK;
    return bind_sort(bind, &(pfw_step_item){.name = bind->schema.items[0].name}, 1, limit, error);
}

static pfw_status apply_pending_limit(binder *bind, pfw_error *error)
{
    uint64_t limit = bind->pending_limit;

    bind->pending_limit = UINT64_MAX;
    if (limit == UINT64_MAX || !bind->execution)
        return PFW_OK;
    if (bind->next_gate == PFW_SORT_GATE)
        return pfw_fail(error, PFW_USAGE, "the plan has too many limits");
    return add_operator(
        bind, pfw_limit_open(bind->execution, bind->schema, limit, bind->next_gate++), error);
}

/* Of an argument of events: the column that aggregated rows have in its place, if it is scanned. */
static size_t find_spread(const binder *bind, size_t column, pfw_aggregate_function function)
{
    const pfw_field *argument = bind->schema.items[column].field;

    if (!argument || !argument->key || !bind->execution ||
        !pfw_run_describe(bind->execution->run)->aggregated_calls)
        return PFW_NO_COLUMN;

    for (size_t at = 0, length = strlen(argument->key); at < bind->schema.count; at++) {
        const pfw_field *field = bind->schema.items[at].field;

        if (field && field->key && strncmp(field->key, argument->key, length) == 0 &&
            strcmp(field->key + length, pfw_spread_suffix(function)) == 0)
            return at;
    }
    return PFW_NO_COLUMN;
}

/* The aggregate operator reads a column, or buckets of one. */
static bool is_plain_key(const pfw_expression *key)
{
    return (key->op == PFW_OP_BUCKET ? key->children : key)->op == PFW_OP_COLUMN;
}

/* Any other key becomes a column after those that there are, in the order of the keys. */
static pfw_status compute_keys(binder *bind, const pfw_step *step, pfw_error *error)
{
    size_t count = bind->schema.count;
    pfw_step_item *items;
    pfw_expression *columns;

    if (!ALLOCATE(bind, items, count + step->values.count) || !ALLOCATE(bind, columns, count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < step->values.count; at++) {
        if (!is_plain_key(step->values.items[at].value))
            items[count++] = step->values.items[at];
    }
    if (count == bind->schema.count)
        return PFW_OK;

    for (size_t at = 0; at < bind->schema.count; at++) {
        const char *name = bind->schema.items[at].name;

        columns[at] = (pfw_expression){.op = PFW_OP_COLUMN, .field.name = name};
        items[at] = (pfw_step_item){.name = name, .value = &columns[at]};
    }
    return bind_projection(bind, items, count, error);
}

static pfw_status bind_keys(binder *bind, const pfw_step *step, pfw_group_key *keys,
                            pfw_error *error)
{
    size_t next_computed = bind->schema.count;

    PFW_TRY(compute_keys(bind, step, error));
    for (size_t at = 0; at < step->values.count; at++) {
        const pfw_expression *key = step->values.items[at].value;
        pfw_value value;

        PFW_TRY(bind_value(bind, key, &value, error));
        if (!is_plain_key(key))
            keys[at].column = next_computed++;
        else if (key->op == PFW_OP_BUCKET)
            keys[at] = (pfw_group_key){.column = value.operands[0].column, .bucket_ns = key->least};
        else
            keys[at].column = value.column;
        keys[at].spread_column = find_spread(bind, keys[at].column, PFW_AGGREGATE_SUM);
    }
    return PFW_OK;
}

static pfw_status bind_call(const binder *bind, const pfw_aggregation *aggregation,
                            pfw_aggregate_call *call, pfw_error *error)
{
    pfw_aggregate_function function = aggregation->function;

    *call = (pfw_aggregate_call){.name = aggregation->name,
                                 .function = function,
                                 .column = PFW_NO_COLUMN,
                                 .second_column = PFW_NO_COLUMN,
                                 .percentile = pfw_percentile_of(aggregation->percent)};
    if (function == PFW_AGGREGATE_COUNT)
        return PFW_OK;
    if (function == PFW_AGGREGATE_BANDWIDTH)
        PFW_TRY(pfw_schema_find(&bind->schema, "size", &call->size_column, error));
    if (pfw_aggregate_is_over_time(function)) {
        PFW_TRY(pfw_schema_find(&bind->schema, "ts", &call->column, error));
        return pfw_schema_find(&bind->schema, "dur", &call->second_column, error);
    }

    PFW_TRY(pfw_schema_find(&bind->schema, aggregation->column, &call->column, error));

    const pfw_plan_column *column = &bind->schema.items[call->column];

    if (column->type == PFW_TYPE_TEXT && pfw_aggregate_needs_numbers(function))
        return pfw_fail(error, PFW_USAGE, "%s needs numbers, and %s is text", aggregation->name,
                        column->name);
    if (pfw_type_is_real(column->type))
        return pfw_fail(error, PFW_USAGE, "%s cannot be taken of %s, which is not exact",
                        aggregation->name, column->name);
    call->second_column = find_spread(bind, call->column, function);
    call->is_approximate =
        aggregation->approximate && function == PFW_AGGREGATE_PERCENTILE && column->field &&
        (column->field->id == PFW_FIELD_DUR || column->field->id == PFW_FIELD_SIZE);
    return PFW_OK;
}

/* opened is NULL when only checking. */
static pfw_status name_groups(binder *bind, const pfw_step *step, const pfw_grouping *grouping,
                              const pfw_operator *opened, pfw_error *error)
{
    pfw_schema output = {.count = grouping->key_count + grouping->call_count};

    if (!ALLOCATE(bind, output.items, output.count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < output.count; at++) {
        pfw_plan_column column = pfw_grouping_column(grouping, bind->schema, at);

        output.items[at] = (pfw_plan_column){
            .name = at < grouping->key_count ? step->values.items[at].name : column.name,
            .type = column.type,
            .source = opened ? &opened->output.items[at] : NULL};
    }

    bind->schema = output;
    bind->has_named_columns = true;
    bind->is_of_events = bind->has_lines = false;
    bind->is_one_row = !grouping->key_count;
    bind->is_unordered = !bind->is_one_row;
    return PFW_OK;
}

static pfw_status bind_aggregate(binder *bind, const pfw_step *step, pfw_error *error)
{
    pfw_operator *opened = NULL;
    pfw_grouping *grouping;
    pfw_group_key *keys;
    pfw_aggregate_call *calls;

    if (!ALLOCATE(bind, grouping, 1) || !ALLOCATE(bind, keys, step->values.count) ||
        !ALLOCATE(bind, calls, step->aggregations.count))
        return pfw_fail_memory(error);
    *grouping = (pfw_grouping){keys, step->values.count, calls, step->aggregations.count,
                               bind->pipeline->plan->selection};

    PFW_TRY(bind_keys(bind, step, keys, error));
    for (size_t at = 0; at < grouping->call_count; at++)
        PFW_TRY(bind_call(bind, &step->aggregations.items[at], &calls[at], error));

    if (bind->execution) {
        PFW_TRY(pfw_aggregate_open(bind->execution, bind->schema, grouping, &opened, error));
        PFW_TRY(add_shareable(bind, opened, true, error));
    }
    return name_groups(bind, step, grouping, opened, error);
}

static pfw_status check_test(const binder *bind, const pfw_expression *test, pfw_error *error)
{
    size_t unused;

    if (test->field.name)
        PFW_TRY(pfw_schema_find(&bind->schema, test->field.name, &unused, error));
    for (const pfw_expression *child = test->children; child; child = child->next)
        PFW_TRY(check_test(bind, child, error));
    return PFW_OK;
}

static pfw_status bind_filter(binder *bind, const pfw_expression *test, pfw_error *error)
{
    pfw_operator *opened = NULL;

    if (!bind->execution)
        return check_test(bind, test, error);
    PFW_TRY(pfw_filter_open(bind->execution, bind->schema, test, &opened, error));
    return add_operator(bind, opened, error);
}

static pfw_status bind_applied(binder *bind, const pfw_step *step, pfw_error *error)
{
    pfw_operator *opened = NULL;

    PFW_TRY(step->open(step->context, bind->execution, bind->schema, &opened, error));
    opened->execution = bind->execution;

    pfw_status status = opened->wants_order ? require_order(bind, UINT64_MAX, error) : PFW_OK;

    if (status != PFW_OK) {
        opened->methods->close(opened);
        return status;
    }
    bind->schema = opened->output;
    bind->has_named_columns = true;
    bind->is_of_events = bind->has_lines = bind->is_one_row = false;
    bind->is_unordered = opened->gives_no_order && bind->schema.count;
    return add_operator(bind, opened, error);
}

/* The least of the limits that follow a step with only projections between. */
static uint64_t limit_after(const pfw_plan *plan, size_t step)
{
    uint64_t limit = UINT64_MAX;

    while (++step < plan->steps.count && (plan->steps.items[step].kind == PFW_STEP_PROJECT ||
                                          plan->steps.items[step].kind == PFW_STEP_LIMIT))
        limit = PFW_MIN(limit, plan->steps.items[step].limit);
    return limit;
}

static pfw_status bind_step(binder *bind, size_t place, pfw_error *error)
{
    const pfw_plan *plan = bind->pipeline->plan;
    const pfw_step *step = &plan->steps.items[place];

    if (step->kind != PFW_STEP_PROJECT && step->kind != PFW_STEP_LIMIT)
        PFW_TRY(apply_pending_limit(bind, error));

    switch (step->kind) {
    case PFW_STEP_PROJECT:
        if (pfw_step_is_redundant(plan, place))
            return PFW_OK;
        return bind_projection(bind, step->values.items, step->values.count, error);
    case PFW_STEP_FILTER:
        return bind_filter(bind, step->values.items[0].value, error);
    case PFW_STEP_AGGREGATE:
        return bind_aggregate(bind, step, error);
    case PFW_STEP_SORT:
        return bind_sort(bind, step->values.items, step->values.count, limit_after(plan, place),
                         error);
    case PFW_STEP_LIMIT:
        bind->pending_limit = PFW_MIN(bind->pending_limit, step->limit);
        bind->pipeline->reads_nothing |= !step->limit && reads_source(bind);
        return require_order(bind, step->limit, error);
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

static pfw_status bind_source(binder *bind, pfw_error *error)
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
    if (!ALLOCATE(bind, bind->schema.items, bind->schema.count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < bind->schema.count; at++) {
        bind->schema.items[at] = table ? column_of_table(&table->columns[at])
                                       : column_of_field(&pipeline->scanned.fields.items[at]);
    }
    return PFW_OK;
}

static pfw_status bind_delivery(binder *bind, pfw_delivery *delivery, pfw_error *error)
{
    pfw_pipeline *pipeline = bind->pipeline;

    if (!bind->has_named_columns)
        bind->schema.count = pipeline->scanned.default_count;
    PFW_TRY(require_order(bind, UINT64_MAX, error));
    return add_shareable(bind,
                         pfw_deliver_open(bind->execution, bind->schema, bind->pending_limit,
                                          bind->has_lines, delivery),
                         false, error);
}

static void link_operators(pfw_pipeline *pipeline)
{
    for (size_t at = pipeline->operators.count - 1; at-- > 0;) {
        pfw_operator *self = pipeline->operators.items[at];

        self->next = pipeline->operators.items[at + 1];
        if (self->is_rowwise) {
            self->wants_order |= self->next->wants_order;
            self->wants_whole_chunks |= self->next->wants_whole_chunks;
            self->wants_lines |= self->next->wants_lines;
        }
    }
}

pfw_status pfw_pipeline_open(pfw_pipeline *pipeline, pfw_run *run, const pfw_plan *plan,
                             pfw_delivery *delivery, pfw_query_stats *stats, pfw_error *error)
{
    binder bind = {.pipeline = pipeline,
                   .execution = run ? &pipeline->execution : NULL,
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
