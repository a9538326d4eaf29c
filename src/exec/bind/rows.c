#include "exec/bind/rows.h"

static pfw_status find_typed(const void *context, const char *name, size_t *column, pfw_type *type,
                             pfw_error *error)
{
    const pfw_schema *schema = context;

    PFW_TRY(pfw_schema_find(schema, name, column, error));
    *type = schema->items[*column].type;
    return PFW_OK;
}

pfw_status pfw_bind_value(pfw_binder *bind, const pfw_expression *expression, pfw_value *value,
                          pfw_error *error)
{
    const pfw_column_finder columns = {find_typed, &bind->schema};

    return pfw_value_bind(value, expression, &columns, &bind->pipeline->storage, error);
}

typedef PFW_ARRAY(const pfw_plan_column *) column_set;

static bool add_operand(column_set *set, const pfw_plan_column *column)
{
    for (size_t at = 0; at < set->count; at++) {
        if (set->items[at] == column)
            return true;
    }
    return PFW_PUSH(*set, column);
}

/* False if memory is short. */
static bool gather_operands(const pfw_schema *schema, const pfw_expression *node, column_set *set)
{
    size_t place = node->field.name ? pfw_schema_place(schema, node->field.name) : SIZE_MAX;
    const pfw_plan_column *column = place == SIZE_MAX ? NULL : &schema->items[place];
    bool has_room = !column || column->operand_count || add_operand(set, column);

    for (size_t at = 0; column && has_room && at < column->operand_count; at++)
        has_room = add_operand(set, column->operands[at]);
    for (const pfw_expression *child = node->children; child && has_room; child = child->next)
        has_room = gather_operands(schema, child, set);
    return has_room;
}

static pfw_plan_column repeat_of(const pfw_plan_column *column, const char *name)
{
    pfw_plan_column repeat = *column;

    repeat.name = name;
    repeat.source = column;
    return repeat;
}

static pfw_status bind_item(pfw_binder *bind, pfw_step_item item, pfw_value *value,
                            pfw_plan_column *column, pfw_error *error)
{
    const pfw_plan_column **operands = NULL;
    column_set set = {0};

    PFW_TRY(pfw_bind_value(bind, item.value, value, error));
    if (item.value->op == PFW_OP_COLUMN) {
        *column = repeat_of(&bind->schema.items[value->column], item.name);
        return PFW_OK;
    }

    if (gather_operands(&bind->schema, item.value, &set))
        operands = (const pfw_plan_column **)pfw_arena_room(&bind->pipeline->storage, set.count + 1,
                                                            sizeof(void *));
    for (size_t at = 0; operands && at < set.count; at++)
        operands[at] = set.items[at];
    free((void *)set.items);
    *column = (pfw_plan_column){item.name,
                                value->type,
                                .operands = operands,
                                .operand_count = set.count,
                                .value = value,
                                .inputs = bind->schema.items};
    return operands ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_bind_projection(pfw_binder *bind, const pfw_step_item *items, size_t count,
                               pfw_error *error)
{
    pfw_schema output = {.count = count};
    pfw_value *values;
    size_t unmoved = 0;

    if (!PFW_BINDER_ROOM(bind, values, count) || !PFW_BINDER_ROOM(bind, output.items, count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        PFW_TRY(bind_item(bind, items[at], &values[at], &output.items[at], error));
        unmoved += unmoved == at && items[at].value->op == PFW_OP_COLUMN && values[at].column == at;
    }

    bind->schema = output;
    bind->has_named_columns = true;
    if (unmoved == count || !bind->execution)
        return PFW_OK;
    return pfw_binder_add(bind, pfw_project_open(bind->execution, values, output), error);
}

pfw_status pfw_bind_computed(pfw_binder *bind, const pfw_step_item *items, size_t count,
                             pfw_error *error)
{
    pfw_schema input = bind->schema;
    pfw_schema *output = &bind->schema;
    pfw_value *values;

    if (!PFW_BINDER_ROOM(bind, values, count) ||
        !PFW_BINDER_ROOM(bind, output->items, input.count + count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < input.count; at++)
        output->items[at] = repeat_of(&input.items[at], input.items[at].name);
    for (size_t at = 0; at < count; at++, output->count++)
        PFW_TRY(bind_item(bind, items[at], &values[at], &output->items[output->count], error));

    if (!count || !bind->execution)
        return PFW_OK;
    return pfw_binder_add(bind, pfw_compute_open(bind->execution, values, count, *output), error);
}

/* Finds the columns of a test, and adds the fields of events that those come from. */
static pfw_status check_test(const pfw_binder *bind, const pfw_expression *test,
                             pfw_field_set *fields, pfw_error *error)
{
    size_t column;

    if (test->field.name) {
        PFW_TRY(pfw_schema_find(&bind->schema, test->field.name, &column, error));
        *fields |= pfw_column_fields(&bind->schema.items[column]);
    }
    for (const pfw_expression *child = test->children; child; child = child->next)
        PFW_TRY(check_test(bind, child, fields, error));
    return PFW_OK;
}

pfw_status pfw_bind_filter(pfw_binder *bind, const pfw_expression *test, pfw_error *error)
{
    /* Of other fields, only the scan can test an aggregated row. */
    const pfw_field_set of_whole_rows =
        (PFW_FIELD_BIT(PFW_FIELD_END) - 1) | PFW_FIELD_BIT(PFW_FIELD_CALLS) |
        PFW_FIELD_BIT(PFW_FIELD_EPOCH) | PFW_FIELD_BIT(PFW_FIELD_STEP) |
        PFW_FIELD_BIT(PFW_FIELD_PROGRAM) | PFW_FIELD_BIT(PFW_FIELD_COMMAND);
    pfw_operator *opened = NULL;
    pfw_field_set fields = 0;

    PFW_TRY(check_test(bind, test, &fields, error));
    if (!bind->execution)
        return PFW_OK;
    if ((bind->is_of_events || bind->is_of_sorted_events) && fields & ~of_whole_rows)
        PFW_TRY(pfw_bind_single_calls(bind, NULL, 0, error));
    PFW_TRY(pfw_filter_open(bind->execution, bind->schema, test, &opened, error));
    return pfw_binder_add(bind, opened, error);
}

pfw_status pfw_bind_single_calls(pfw_binder *bind, const size_t *markers, size_t marker_count,
                                 pfw_error *error)
{
    pfw_single_calls rule = {pfw_schema_place(&bind->schema, PFW_FIELD_NAMES[PFW_FIELD_KIND]),
                             pfw_schema_place(&bind->schema, PFW_FIELD_NAMES[PFW_FIELD_CALLS]),
                             markers, marker_count};

    /* A projection that drops these two makes plain rows of the events. */
    if (!pfw_binder_has_aggregated_rows(bind) || rule.kind_column == SIZE_MAX ||
        rule.calls_column == SIZE_MAX)
        return PFW_OK;
    return pfw_binder_add(bind, pfw_single_calls_open(bind->execution, bind->schema, rule), error);
}
