/* Which fields a plan reads: those that its steps name, up to the first that replaces the columns.
 */
#include "exec/steps.h"

static const pfw_field_id DEFAULT_FIELDS[] = {PFW_FIELD_START, PFW_FIELD_DUR,  PFW_FIELD_NAME,
                                              PFW_FIELD_CAT,   PFW_FIELD_RANK, PFW_FIELD_PID,
                                              PFW_FIELD_TID,   PFW_FIELD_SIZE, PFW_FIELD_FILE};

static pfw_status add_field(pfw_scan_fields *found, const char *name, pfw_error *error)
{
    pfw_field field;

    if (pfw_dictionary_find(&found->names, pfw_bytes_of(name)) != PFW_NO_ID)
        return PFW_OK;
    if (pfw_dictionary_add(&found->names, pfw_bytes_of(name)) == PFW_NO_ID)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_field_parse(pfw_bytes_of(name), &found->storage, &field, error));
    return PFW_PUSH(found->fields, field) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status add_expression(pfw_scan_fields *found, const pfw_expression *node,
                                 pfw_error *error)
{
    if (node->field.name)
        PFW_TRY(add_field(found, node->field.name, error));
    for (const pfw_expression *child = node->children; child; child = child->next)
        PFW_TRY(add_expression(found, child, error));
    return PFW_OK;
}

static pfw_status add_step(pfw_scan_fields *found, const pfw_step *step, pfw_error *error)
{
    for (size_t at = 0; at < step->values.count; at++)
        PFW_TRY(add_expression(found, step->values.items[at].value, error));

    for (size_t at = 0; at < step->aggregations.count; at++) {
        const pfw_aggregation *aggregation = &step->aggregations.items[at];

        if (aggregation->column)
            PFW_TRY(add_field(found, aggregation->column, error));
        if (pfw_aggregate_is_over_time(aggregation->function)) {
            PFW_TRY(add_field(found, PFW_FIELD_NAMES[PFW_FIELD_TS], error));
            PFW_TRY(add_field(found, PFW_FIELD_NAMES[PFW_FIELD_DUR], error));
        }
        if (aggregation->function == PFW_AGGREGATE_BANDWIDTH)
            PFW_TRY(add_field(found, PFW_FIELD_NAMES[PFW_FIELD_SIZE], error));
    }
    return PFW_OK;
}

const char *pfw_spread_suffix(pfw_aggregate_function function)
{
    const char *suffix = pfw_aggregate_definition_of(function)->recorded_suffix;

    return suffix ? suffix : "_sum";
}

static pfw_status add_spread(pfw_scan_fields *found, const char *column,
                             pfw_aggregate_function function, pfw_error *error)
{
    pfw_buffer name = {0};

    if (!column || !pfw_names_argument(pfw_bytes_of(column)))
        return PFW_OK;
    pfw_buffer_format(&name, "%s%s", column, pfw_spread_suffix(function));

    pfw_status status =
        pfw_buffer_string(&name) ? add_field(found, name.data, error) : pfw_fail_memory(error);

    pfw_buffer_free(&name);
    return status;
}

static pfw_status add_spreads(pfw_scan_fields *found, const pfw_step *step, pfw_error *error)
{
    for (size_t at = 0; at < step->values.count; at++)
        PFW_TRY(
            add_spread(found, step->values.items[at].value->field.name, PFW_AGGREGATE_SUM, error));
    for (size_t at = 0; at < step->aggregations.count; at++)
        PFW_TRY(add_spread(found, step->aggregations.items[at].column,
                           step->aggregations.items[at].function, error));
    return PFW_OK;
}

bool pfw_step_is_redundant(const pfw_plan *plan, size_t step)
{
    const pfw_step *steps = plan->steps.items;

    if (steps[step].kind != PFW_STEP_PROJECT || step + 1 == plan->steps.count ||
        steps[step + 1].kind != PFW_STEP_AGGREGATE)
        return false;

    for (size_t at = 0; at < steps[step].values.count; at++) {
        pfw_step_item item = steps[step].values.items[at];

        if (item.value->op != PFW_OP_COLUMN || strcmp(item.name, item.value->field.name) != 0)
            return false;
    }
    return true;
}

static bool replaces_columns(const pfw_plan *plan, size_t step)
{
    pfw_step_kind kind = plan->steps.items[step].kind;

    return (kind == PFW_STEP_PROJECT && !pfw_step_is_redundant(plan, step)) ||
           kind == PFW_STEP_AGGREGATE || kind == PFW_STEP_APPLY;
}

static pfw_status note_computed(pfw_scan_fields *found, const pfw_step *step, pfw_error *error)
{
    for (size_t at = 0; step->kind == PFW_STEP_COMPUTE && at < step->values.count; at++) {
        if (pfw_dictionary_add(&found->names, pfw_bytes_of(step->values.items[at].name)) ==
            PFW_NO_ID)
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

/* What tells the aggregated rows that cannot answer: see pfw_single_calls. */
static pfw_status add_single_call_fields(pfw_scan_fields *found, const pfw_step *steps,
                                         size_t count, bool is_aggregated, pfw_error *error)
{
    size_t read_count = found->fields.count;
    bool computes = false;
    bool needs_kind = false;

    for (size_t at = 0; at < count; at++) {
        computes |= steps[at].kind == PFW_STEP_COMPUTE;
        needs_kind |= steps[at].kind == PFW_STEP_FILTER ||
                      steps[at].kind == (is_aggregated ? PFW_STEP_SORT : PFW_STEP_LIMIT_PER);
    }
    for (size_t at = 0; computes && is_aggregated && at < read_count; at++)
        PFW_TRY(add_spread(found, found->fields.items[at].name, PFW_AGGREGATE_SUM, error));
    if (!computes && !needs_kind)
        return PFW_OK;
    PFW_TRY(add_field(found, PFW_FIELD_NAMES[PFW_FIELD_KIND], error));
    return add_field(found, PFW_FIELD_NAMES[PFW_FIELD_CALLS], error);
}

pfw_status pfw_scan_fields_find(pfw_scan_fields *found, const pfw_plan *plan,
                                bool has_aggregated_rows, pfw_error *error)
{
    const pfw_step *steps = plan->steps.items;
    size_t last = 0;

    for (; last < plan->steps.count && !replaces_columns(plan, last); last++)
        PFW_TRY(note_computed(found, &steps[last], error));

    bool is_aggregated = last < plan->steps.count && steps[last].kind == PFW_STEP_AGGREGATE;

    if (last < plan->steps.count) {
        PFW_TRY(add_step(found, &steps[last], error));
    } else if (!plan->keeps_lines) {
        for (; found->default_count < PFW_COUNT_OF(DEFAULT_FIELDS); found->default_count++)
            PFW_TRY(add_field(found, PFW_FIELD_NAMES[DEFAULT_FIELDS[found->default_count]], error));
    }

    for (size_t at = 0; at < last; at++)
        PFW_TRY(add_step(found, &steps[at], error));
    if (!has_aggregated_rows)
        return PFW_OK;
    PFW_TRY(add_single_call_fields(found, steps, last, is_aggregated, error));
    return is_aggregated ? add_spreads(found, &steps[last], error) : PFW_OK;
}

void pfw_scan_fields_free(pfw_scan_fields *found)
{
    free(found->fields.items);
    pfw_dictionary_free(&found->names);
    pfw_arena_free(&found->storage);
}
