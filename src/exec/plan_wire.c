/* A plan is read back through the calls that build one. */
#include "exec/steps.h"

#include "base/peers.h"
#include "expr/expression_wire.h"

static void put_step(pfw_buffer *out, const pfw_step *step)
{
    pfw_put_unsigned(out, step->kind);
    pfw_put_unsigned(out, step->limit);
    pfw_put_unsigned(out, step->values.count);
    for (size_t at = 0; at < step->values.count; at++) {
        pfw_put_text(out, step->values.items[at].name);
        pfw_put_unsigned(out, step->values.items[at].direction);
        pfw_expression_put(out, step->values.items[at].value);
    }

    pfw_put_unsigned(out, step->aggregations.count);
    for (size_t at = 0; at < step->aggregations.count; at++) {
        const pfw_aggregation *aggregation = &step->aggregations.items[at];

        pfw_put_unsigned(out, aggregation->function);
        pfw_put_text(out, aggregation->column);
        pfw_put_text(out, aggregation->name);
        pfw_put_signed(out, pfw_cell_from_real(aggregation->percent));
        pfw_put_unsigned(out, aggregation->approximate);
    }
}

void pfw_plan_put(pfw_buffer *out, const pfw_plan *plan)
{
    size_t count = 0;

    while (count < plan->steps.count && plan->steps.items[count].kind != PFW_STEP_APPLY)
        count++;

    pfw_put_unsigned(out, plan->keeps_lines);
    pfw_put_unsigned(out, pfw_selection_counters(plan->selection));
    pfw_expression_put(out, pfw_selection_expression(plan->selection));
    pfw_put_unsigned(out, count);
    for (size_t at = 0; at < count; at++)
        put_step(out, &plan->steps.items[at]);
}

static void get_item(pfw_wire *in, pfw_plan *plan, pfw_step_kind kind, uint64_t limit)
{
    const char *name = pfw_get_text(in);
    pfw_direction direction = (pfw_direction)pfw_get_unsigned(in);
    const pfw_expression *value = pfw_expression_get(in, &plan->builder);

    if (kind == PFW_STEP_PROJECT)
        pfw_plan_project_as(plan, name, value);
    else if (kind == PFW_STEP_COMPUTE)
        pfw_plan_compute(plan, name, value);
    else if (kind == PFW_STEP_LIMIT_PER)
        pfw_plan_limit_per(plan, name, limit);
    else if (kind == PFW_STEP_FILTER)
        pfw_plan_filter(plan, value);
    else if (kind == PFW_STEP_AGGREGATE)
        pfw_plan_group_by_as(plan, name, value);
    else
        pfw_plan_sort(plan, name, direction);
}

static void get_aggregation(pfw_wire *in, pfw_plan *plan)
{
    pfw_aggregation aggregation = {.function = (pfw_aggregate_function)pfw_get_unsigned(in)};

    aggregation.column = pfw_get_text(in);
    aggregation.name = pfw_get_text(in);
    aggregation.percent = pfw_cell_real(pfw_get_signed(in));
    aggregation.approximate = pfw_get_unsigned(in);
    pfw_plan_aggregate(plan, aggregation);
}

static void get_step(pfw_wire *in, pfw_plan *plan)
{
    pfw_step_kind kind = (pfw_step_kind)pfw_get_unsigned(in);
    uint64_t limit = pfw_get_unsigned(in);

    pfw_plan_then(plan);
    if (kind == PFW_STEP_LIMIT)
        pfw_plan_limit(plan, limit);
    for (size_t left = pfw_get_count(in); left && plan->builder.status == PFW_OK; left--)
        get_item(in, plan, kind, limit);
    for (size_t left = pfw_get_count(in); left && plan->builder.status == PFW_OK; left--)
        get_aggregation(in, plan);
}

pfw_plan *pfw_plan_get(pfw_wire *in)
{
    pfw_plan *plan = pfw_plan_open(NULL);

    if (!plan)
        return NULL;
    plan->keeps_lines = pfw_get_unsigned(in);

    bool counters = pfw_get_unsigned(in);

    pfw_plan_filter(plan, pfw_expression_get(in, &plan->builder));
    if (counters && plan->builder.status == PFW_OK)
        pfw_selection_take_counters(plan->narrowed);
    for (size_t left = pfw_get_count(in); left && plan->builder.status == PFW_OK; left--)
        get_step(in, plan);
    return plan;
}
