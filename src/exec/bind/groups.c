#include "exec/bind/groups.h"

#include "exec/bind/rows.h"
#include "exec/field_statistics.h"

/* The aggregate operator reads a column, or buckets of one. */
static bool is_plain_key(const pfw_expression *key)
{
    return (key->op == PFW_OP_BUCKET ? key->children : key)->op == PFW_OP_COLUMN;
}

/* Any other key becomes a column after those that there are, in the order of the keys. */
static pfw_status compute_keys(pfw_binder *bind, const pfw_step *step, pfw_error *error)
{
    pfw_step_item *items;
    size_t count = 0;

    if (!PFW_BINDER_ROOM(bind, items, step->values.count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < step->values.count; at++) {
        if (!is_plain_key(step->values.items[at].value))
            items[count++] = step->values.items[at];
    }
    return count ? pfw_bind_computed(bind, items, count, error) : PFW_OK;
}

static pfw_status bind_keys(pfw_binder *bind, const pfw_step *step, pfw_group_key *keys,
                            pfw_error *error)
{
    size_t next_computed = bind->schema.count;

    PFW_TRY(compute_keys(bind, step, error));
    for (size_t at = 0; at < step->values.count; at++) {
        const pfw_expression *key = step->values.items[at].value;
        pfw_value value;

        PFW_TRY(pfw_bind_value(bind, key, &value, error));
        if (!is_plain_key(key))
            keys[at].column = next_computed++;
        else if (key->op == PFW_OP_BUCKET)
            keys[at] = (pfw_group_key){.column = value.operands[0].column, .bucket_ns = key->least};
        else
            keys[at].column = value.column;
        keys[at].spread_column = pfw_binder_find_spread(
            bind, bind->schema.items[keys[at].column].field, PFW_AGGREGATE_SUM);
    }
    return PFW_OK;
}

static pfw_status bind_call(const pfw_binder *bind, const pfw_aggregation *aggregation,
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
    call->second_column = pfw_binder_find_spread(bind, column->field, function);
    call->is_approximate =
        aggregation->approximate && function == PFW_AGGREGATE_PERCENTILE && column->field &&
        (column->field->id == PFW_FIELD_DUR || column->field->id == PFW_FIELD_SIZE);
    return PFW_OK;
}

typedef struct {
    size_t *items; /* room for each column */
    size_t count;
} marker_list;

static void add_marker(marker_list *markers, size_t column)
{
    for (size_t at = 0; at < markers->count; at++) {
        if (markers->items[at] == column)
            return;
    }
    if (column != PFW_NO_COLUMN)
        markers->items[markers->count++] = column;
}

/* The columns which show that an aggregated row does not tell a computed value for its calls. */
static void add_markers(const pfw_binder *bind, size_t column, marker_list *markers)
{
    const pfw_plan_column *computed = column == PFW_NO_COLUMN ? NULL : &bind->schema.items[column];

    for (size_t at = 0; computed && at < computed->operand_count; at++) {
        const pfw_plan_column *operand = computed->operands[at];

        if (operand->field && pfw_field_describes_row(operand->field))
            add_marker(markers, pfw_schema_place(&bind->schema, operand->name));
        else
            add_marker(markers, pfw_binder_find_spread(bind, operand->field, PFW_AGGREGATE_SUM));
    }
}

/* The aggregate operator sees to what depends only on a row's series. */
static pfw_status filter_aggregated_rows(pfw_binder *bind, const pfw_grouping *grouping,
                                         pfw_error *error)
{
    marker_list markers = {0};

    if (bind->is_of_sorted_events)
        return pfw_bind_single_calls(bind, NULL, 0, error);
    if (!bind->is_of_events || !pfw_binder_has_aggregated_rows(bind))
        return PFW_OK;
    if (!PFW_BINDER_ROOM(bind, markers.items, bind->schema.count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < grouping->key_count; at++)
        add_markers(bind, grouping->keys[at].column, &markers);
    for (size_t at = 0; at < grouping->call_count; at++)
        add_markers(bind, grouping->calls[at].column, &markers);
    return markers.count ? pfw_bind_single_calls(bind, markers.items, markers.count, error)
                         : PFW_OK;
}

/* It is approximate if the operator finds it so, or if the column that it aggregates is. */
static pfw_status link_sources(pfw_binder *bind, pfw_plan_column *column,
                               const pfw_plan_column *made, size_t operand, pfw_error *error)
{
    const pfw_plan_column **sources =
        (const pfw_plan_column **)pfw_arena_room(&bind->pipeline->storage, 2, sizeof(void *));

    if (!sources)
        return pfw_fail_memory(error);
    sources[column->operand_count++] = made;
    if (operand != PFW_NO_COLUMN)
        sources[column->operand_count++] = &bind->schema.items[operand];
    column->operands = sources;
    return PFW_OK;
}

/* opened is NULL when only checking. */
static pfw_status name_groups(pfw_binder *bind, const pfw_step *step, const pfw_grouping *grouping,
                              const pfw_operator *opened, pfw_error *error)
{
    pfw_schema output = {.count = grouping->key_count + grouping->call_count};

    if (!PFW_BINDER_ROOM(bind, output.items, output.count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < output.count; at++) {
        pfw_plan_column column = pfw_grouping_column(grouping, bind->schema, at);
        bool is_key = at < grouping->key_count;
        size_t operand = is_key ? PFW_NO_COLUMN : grouping->calls[at - grouping->key_count].column;

        output.items[at] = (pfw_plan_column){
            .name = is_key ? step->values.items[at].name : column.name, .type = column.type};
        if (opened)
            PFW_TRY(
                link_sources(bind, &output.items[at], &opened->output.items[at], operand, error));
    }

    bind->schema = output;
    bind->has_named_columns = true;
    bind->is_of_events = bind->is_of_sorted_events = bind->has_lines = false;
    bind->is_one_row = !grouping->key_count;
    bind->is_unordered = !bind->is_one_row;
    return PFW_OK;
}

pfw_status pfw_bind_aggregate(pfw_binder *bind, const pfw_step *step, pfw_error *error)
{
    pfw_operator *opened = NULL;
    pfw_grouping *grouping;
    pfw_group_key *keys;
    pfw_aggregate_call *calls;

    if (!PFW_BINDER_ROOM(bind, grouping, 1) || !PFW_BINDER_ROOM(bind, keys, step->values.count) ||
        !PFW_BINDER_ROOM(bind, calls, step->aggregations.count))
        return pfw_fail_memory(error);
    *grouping = (pfw_grouping){keys, step->values.count, calls, step->aggregations.count,
                               bind->pipeline->plan->selection};

    PFW_TRY(bind_keys(bind, step, keys, error));
    for (size_t at = 0; at < grouping->call_count; at++)
        PFW_TRY(bind_call(bind, &step->aggregations.items[at], &calls[at], error));

    if (bind->execution) {
        PFW_TRY(filter_aggregated_rows(bind, grouping, error));
        PFW_TRY(pfw_aggregate_open(bind->execution, bind->schema, grouping, &opened, error));
        PFW_TRY(pfw_binder_add_shareable(bind, opened, true, error));
    }
    return name_groups(bind, step, grouping, opened, error);
}
