/* Building a plan. Nothing here looks at a run. */
#include "exec/steps.h"

#include <math.h>

#include "base/number.h"
#include "sketch/percentile.h"

pfw_plan *pfw_plan_open(const pfw_selection *selection)
{
    pfw_plan *plan = calloc(1, sizeof *plan);

    if (plan)
        plan->selection = selection;
    return plan;
}

pfw_plan *pfw_plan_open_table(const pfw_table *table)
{
    pfw_plan *plan = pfw_plan_open(NULL);

    if (plan)
        plan->table = table;
    return plan;
}

static bool is_usable(const pfw_plan *plan)
{
    return plan && plan->builder.status == PFW_OK;
}

static void fail_memory(pfw_plan *plan)
{
    plan->builder.status = pfw_fail_memory(&plan->builder.error);
}

static void refuse(pfw_plan *plan, const char *message)
{
    if (is_usable(plan))
        plan->builder.status = pfw_fail(&plan->builder.error, PFW_USAGE, "%s", message);
}

pfw_plan *pfw_plan_extend(const pfw_plan *original)
{
    pfw_plan *plan = original ? pfw_plan_open(original->selection) : NULL;

    if (!plan)
        return NULL;
    plan->builder.status = pfw_builder_status(&original->builder, &plan->builder.error);
    plan->table = original->table;
    plan->lists_keys = original->lists_keys;
    plan->keeps_lines = original->keeps_lines;
    plan->is_step_ended = true;

    for (size_t at = 0; at < original->steps.count && is_usable(plan); at++) {
        if (!PFW_PUSH(plan->steps, original->steps.items[at]))
            fail_memory(plan);
    }
    plan->borrowed_steps = plan->steps.count;
    return plan;
}

void pfw_plan_close(pfw_plan *plan)
{
    if (!plan)
        return;
    for (size_t at = plan->borrowed_steps; at < plan->steps.count; at++) {
        free(plan->steps.items[at].values.items);
        free(plan->steps.items[at].aggregations.items);
    }
    free(plan->steps.items);
    pfw_selection_close(plan->narrowed);
    pfw_builder_free(&plan->builder);
    free(plan);
}

pfw_builder *pfw_plan_builder(pfw_plan *plan)
{
    return plan ? &plan->builder : NULL;
}

void pfw_plan_then(pfw_plan *plan)
{
    if (plan)
        plan->is_step_ended = true;
}

/* The step that a call of this kind adds to, or NULL after a failure. */
static pfw_step *step_for(pfw_plan *plan, pfw_step_kind kind)
{
    if (!is_usable(plan))
        return NULL;

    size_t count = plan->steps.count;
    bool continues = count && !plan->is_step_ended && plan->steps.items[count - 1].kind == kind;

    if (!continues && !PFW_PUSH(plan->steps, (pfw_step){.kind = kind, .limit = UINT64_MAX})) {
        fail_memory(plan);
        return NULL;
    }
    plan->is_step_ended = false;
    return &plan->steps.items[plan->steps.count - 1];
}

static void add_item(pfw_plan *plan, pfw_step_kind kind, pfw_step_item item)
{
    item.name = pfw_builder_copy(pfw_plan_builder(plan), item.name);

    pfw_step *step = step_for(plan, kind);

    /* There is no value if it came from another builder, which has failed. */
    if (step && (!item.value || !PFW_PUSH(step->values, item)))
        fail_memory(plan);
}

/* Whether the rows are still events, and no step has computed a column of this name. */
static bool names_field(const pfw_plan *plan, const char *name, size_t step_count)
{
    for (const pfw_step *step = plan->steps.items; step_count--; step++) {
        if (step->kind == PFW_STEP_PROJECT || step->kind == PFW_STEP_AGGREGATE ||
            step->kind == PFW_STEP_APPLY)
            return false;
        for (size_t at = 0; step->kind == PFW_STEP_COMPUTE && at < step->values.count; at++) {
            if (strcmp(step->values.items[at].name, name) == 0)
                return false;
        }
    }
    return !plan->table;
}

/* The fields dir and ext are functions of file. They are computed before the step that reads them.
 */
static void compute_field(pfw_plan *plan, const char *name, pfw_step_kind kind)
{
    size_t count = plan->steps.count;
    bool is_open = count && !plan->is_step_ended && plan->steps.items[count - 1].kind == kind;
    const pfw_expression *value = pfw_expr_field(&plan->builder, name);

    if (!value || value->op == PFW_OP_COLUMN || !names_field(plan, name, count - is_open))
        return;
    pfw_plan_compute(plan, name, value);
    if (is_open && is_usable(plan)) {
        pfw_step open = plan->steps.items[count - 1];

        plan->steps.items[count - 1] = plan->steps.items[count];
        plan->steps.items[count] = open;
    }
}

/* For a step of this kind. */
static const pfw_expression *column_of(pfw_plan *plan, const char *column, pfw_step_kind kind)
{
    if (!column)
        refuse(plan, "a column needs a name");
    if (column && is_usable(plan))
        compute_field(plan, column, kind);
    return pfw_expr_column(pfw_plan_builder(plan), column);
}

void pfw_plan_project_as(pfw_plan *plan, const char *name, const pfw_expression *value)
{
    add_item(plan, PFW_STEP_PROJECT, (pfw_step_item){.name = name, .value = value});
}

void pfw_plan_project(pfw_plan *plan, const char *column)
{
    pfw_plan_project_as(plan, column, column_of(plan, column, PFW_STEP_PROJECT));
}

void pfw_plan_compute(pfw_plan *plan, const char *name, const pfw_expression *value)
{
    add_item(plan, PFW_STEP_COMPUTE, (pfw_step_item){.name = name, .value = value});
}

void pfw_plan_keep_lines(pfw_plan *plan)
{
    if (plan)
        plan->keeps_lines = true;
}

static pfw_status narrow_scan(pfw_plan *plan, const pfw_expression *test, pfw_error *error)
{
    if (!plan->narrowed)
        PFW_TRY(pfw_selection_narrow(plan->selection, &plan->narrowed, error));
    plan->selection = plan->narrowed;
    return pfw_selection_require(plan->narrowed, test, error);
}

void pfw_plan_filter(pfw_plan *plan, const pfw_expression *test)
{
    if (is_usable(plan) && !plan->table && !plan->steps.count) {
        plan->builder.status = narrow_scan(plan, test, &plan->builder.error);
        return;
    }
    pfw_plan_then(plan);
    add_item(plan, PFW_STEP_FILTER, (pfw_step_item){.value = test});
}

void pfw_plan_group_by_as(pfw_plan *plan, const char *name, const pfw_expression *key)
{
    if (plan && plan->steps.count && plan->steps.items[plan->steps.count - 1].aggregations.count)
        pfw_plan_then(plan);
    add_item(plan, PFW_STEP_AGGREGATE, (pfw_step_item){.name = name, .value = key});
}

void pfw_plan_group_by(pfw_plan *plan, const char *column)
{
    pfw_plan_group_by_as(plan, column, column_of(plan, column, PFW_STEP_AGGREGATE));
}

void pfw_plan_group_by_bucket(pfw_plan *plan, const char *column, int64_t width_ns)
{
    pfw_plan_group_by_as(plan, column,
                         pfw_expr_bucket(pfw_plan_builder(plan),
                                         column_of(plan, column, PFW_STEP_AGGREGATE), width_ns));
}

uint64_t pfw_percentile_of(double percent)
{
    return (uint64_t)(percent * ((double)PFW_HUNDRED_PERCENT / 100) + 0.5);
}

static const char *usual_name(pfw_plan *plan, pfw_aggregation aggregation)
{
    pfw_buffer name = {0};

    if (aggregation.function == PFW_AGGREGATE_PERCENTILE) {
        pfw_decimal percent =
            pfw_decimal_scaled(pfw_percentile_of(aggregation.percent), PFW_PERCENT_DECIMALS);

        pfw_buffer_add_byte(&name, 'p');
        pfw_decimal_write(&name, percent);
    } else {
        pfw_buffer_add_text(&name, pfw_aggregate_definition_of(aggregation.function)->name);
    }
    if (aggregation.column)
        pfw_buffer_format(&name, "_%s", aggregation.column);

    const char *copy = pfw_builder_copy(&plan->builder, pfw_buffer_string(&name));

    if (name.failed)
        fail_memory(plan);
    pfw_buffer_free(&name);
    return copy;
}

void pfw_plan_aggregate(pfw_plan *plan, pfw_aggregation aggregation)
{
    if (!pfw_aggregate_definition_of(aggregation.function))
        refuse(plan, "there is no such aggregate function");
    else if (pfw_aggregate_takes_column(aggregation.function) != (aggregation.column != NULL))
        refuse(plan, aggregation.column ? "this aggregate takes no column"
                                        : "this aggregate needs a column");
    if (!(aggregation.percent >= 0 && aggregation.percent <= 100))
        refuse(plan, "a percentile is 0 to 100");
    if (!is_usable(plan))
        return;

    if (aggregation.column)
        compute_field(plan, aggregation.column, PFW_STEP_AGGREGATE);
    aggregation.name = aggregation.name ? pfw_builder_copy(&plan->builder, aggregation.name)
                                        : usual_name(plan, aggregation);
    aggregation.column = pfw_builder_copy(&plan->builder, aggregation.column);

    pfw_step *step = step_for(plan, PFW_STEP_AGGREGATE);

    if (step && !PFW_PUSH(step->aggregations, aggregation))
        fail_memory(plan);
}

void pfw_plan_sort(pfw_plan *plan, const char *column, pfw_direction direction)
{
    add_item(plan, PFW_STEP_SORT,
             (pfw_step_item){column, column_of(plan, column, PFW_STEP_SORT), direction});
}

void pfw_plan_limit(pfw_plan *plan, uint64_t rows)
{
    pfw_step *step = step_for(plan, PFW_STEP_LIMIT);

    if (step)
        step->limit = PFW_MIN(step->limit, rows);
}

void pfw_plan_limit_per(pfw_plan *plan, const char *column, uint64_t rows)
{
    const pfw_expression *value = column_of(plan, column, PFW_STEP_LIMIT_PER);
    const pfw_step *last =
        plan && plan->steps.count ? &plan->steps.items[plan->steps.count - 1] : NULL;

    if (last && last->limit != rows)
        pfw_plan_then(plan);
    add_item(plan, PFW_STEP_LIMIT_PER, (pfw_step_item){.name = column, .value = value});

    pfw_step *step = step_for(plan, PFW_STEP_LIMIT_PER);

    if (step)
        step->limit = rows;
}

void pfw_plan_apply(pfw_plan *plan, pfw_operator_opener *open, void *context)
{
    pfw_plan_then(plan);

    pfw_step *step = step_for(plan, PFW_STEP_APPLY);

    if (step) {
        step->open = open;
        step->context = context;
    }
}
