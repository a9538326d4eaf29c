/* What a plan's steps tell of its answer. */
#include "exec/steps.h"

/* Whether a column's cells may be numbers of any form, so that its type follows from them all. */
static bool has_open_type(const pfw_expression *value)
{
    pfw_type type = value->field.type;

    if (value->op == PFW_OP_COLUMN && value->field.id != PFW_FIELD_ARGUMENT)
        return type == PFW_TYPE_ANY;
    return type != PFW_TYPE_TEXT && type != PFW_TYPE_BOOLEAN && !pfw_type_is_real(type);
}

pfw_plan_outline pfw_plan_describe(const pfw_plan *plan)
{
    pfw_plan_outline outline = {.selection = plan->selection, .is_of_events = !plan->table};

    for (size_t at = 0; at < plan->steps.count; at++) {
        const pfw_step *step = &plan->steps.items[at];
        const pfw_step_item *items = step->values.items;

        outline.is_of_events &= step->kind != PFW_STEP_AGGREGATE;
        outline.is_projected |= step->kind == PFW_STEP_PROJECT || step->kind == PFW_STEP_APPLY;
        outline.drops_rows |= step->kind == PFW_STEP_LIMIT || step->kind == PFW_STEP_LIMIT_PER ||
                              step->kind == PFW_STEP_FILTER;
        for (size_t item = 0; step->kind == PFW_STEP_PROJECT && item < step->values.count; item++)
            outline.has_open_types |= has_open_type(items[item].value);
        if (step->kind == PFW_STEP_AGGREGATE) {
            outline.key_count = step->values.count;
            outline.has_buckets = outline.key_count && items[0].value->op == PFW_OP_BUCKET;
            outline.bucket_ns = outline.has_buckets ? items[0].value->least : 0;
        }
    }
    return outline;
}

static const char *name_after(const pfw_step *projection, const char *name)
{
    for (size_t at = 0; name && at < projection->values.count; at++) {
        pfw_step_item item = projection->values.items[at];

        if (item.value->op == PFW_OP_COLUMN && strcmp(item.value->field.name, name) == 0)
            return item.name;
    }
    return NULL;
}

const char *pfw_plan_key_name(const pfw_plan *plan, size_t key)
{
    const char *name = NULL;

    for (size_t at = 0; at < plan->steps.count; at++) {
        const pfw_step *step = &plan->steps.items[at];

        if (step->kind == PFW_STEP_AGGREGATE)
            name = key < step->values.count ? step->values.items[key].name : NULL;
        else if (step->kind == PFW_STEP_PROJECT)
            name = name_after(step, name);
    }
    return name;
}
