#include "exec/follow/plan.h"

#include "exec/expand.h"
#include "exec/sensitivity.h"

static bool is_column(const pfw_expression *value, const char *name)
{
    return value->op == PFW_OP_COLUMN && strcmp(value->field.name, name) == 0;
}

static bool makes_buckets(const pfw_step *step)
{
    const pfw_expression *key = step->values.count ? step->values.items[0].value : NULL;

    return step->kind == PFW_STEP_AGGREGATE && key && key->op == PFW_OP_BUCKET &&
           is_column(key->children, PFW_FIELD_NAMES[PFW_FIELD_START]);
}

/* Whether it does the same to each bucket, whichever others there are. */
static bool keeps_buckets_apart(const pfw_step *step, const char *bucket)
{
    const pfw_step_item *keys = step->values.items;

    if (step->kind == PFW_STEP_SORT)
        return is_column(keys->value, bucket) && keys->direction == PFW_ASCENDING;
    for (size_t at = 0; step->kind == PFW_STEP_LIMIT_PER && at < step->values.count; at++) {
        if (is_column(keys[at].value, bucket))
            return true;
    }
    return false;
}

pfw_follow_outline pfw_follow_describe(const pfw_plan *plan)
{
    const pfw_follow_outline whole = {PFW_FOLLOW_WHOLE, .limit = UINT64_MAX};
    pfw_follow_outline outline = {PFW_FOLLOW_EVENTS, .limit = UINT64_MAX};
    const char *bucket = NULL;
    bool is_projected = false;

    for (size_t at = 0; at < plan->steps.count; at++) {
        const pfw_step *step = &plan->steps.items[at];

        is_projected |= step->kind == PFW_STEP_PROJECT && !pfw_step_is_redundant(plan, at);
        if (step->kind == PFW_STEP_LIMIT)
            outline.limit = PFW_MIN(outline.limit, step->limit);
        if (step->kind == PFW_STEP_LIMIT || step->kind == PFW_STEP_PROJECT ||
            step->kind == PFW_STEP_COMPUTE ||
            (step->kind == PFW_STEP_FILTER && outline.limit == UINT64_MAX))
            continue;
        if (is_projected || outline.limit != UINT64_MAX ||
            !(bucket ? keeps_buckets_apart(step, bucket) : makes_buckets(step)))
            return whole;
        if (!bucket) {
            bucket = step->values.items[0].name;
            outline = (pfw_follow_outline){PFW_FOLLOW_BUCKETS, at,
                                           step->values.items[0].value->least, UINT64_MAX};
        }
    }
    return plan->table ? whole : outline;
}

pfw_follow_mode pfw_follow_mode_of(const pfw_plan *plan)
{
    return pfw_follow_describe(plan).mode;
}

static const char *name_of(pfw_field_id id)
{
    if (id == PFW_FIELD_INSIDE)
        return "--inside";
    return id == PFW_FIELD_INNERMOST ? "--at" : PFW_FIELD_NAMES[id];
}

pfw_status pfw_follow_check(const pfw_plan *plan, pfw_error *error)
{
    PFW_TRY(pfw_plan_check(plan, error));
    if (pfw_follow_mode_of(plan) == PFW_FOLLOW_WHOLE)
        return PFW_OK;
    if (pfw_plan_find_wildcard(plan) < plan->steps.count)
        return pfw_fail(error, PFW_USAGE,
                        "args.* cannot be followed, since later events may bring new columns; name "
                        "the arguments, or take the recorded lines");

    /* A start event is written before the events that take their program from it. */
    pfw_field_set fields = pfw_plan_fields(plan) &
                           ~(PFW_FIELD_BIT(PFW_FIELD_PROGRAM) | PFW_FIELD_BIT(PFW_FIELD_COMMAND));

    for (pfw_field_id id = 0; id < PFW_FIELD_COUNT; id++) {
        if (pfw_field_is_derived(id) && fields & PFW_FIELD_BIT(id))
            return pfw_fail(error, PFW_USAGE,
                            "%s cannot be followed row by row: it depends on other events, which "
                            "are written only when they end. Groups without buckets can use it, "
                            "since they are answered afresh",
                            name_of(id));
    }
    return PFW_OK;
}

pfw_plan *pfw_plan_on_rows(const pfw_plan *plan, const pfw_address_ranges *rows)
{
    pfw_plan *part = pfw_plan_extend(plan);

    if (part)
        part->rows = rows;
    return part;
}

/* The test's step is put among the borrowed ones, so its item is the builder's. */
static pfw_status filter_after(pfw_plan *plan, size_t step, const pfw_expression *test,
                               pfw_error *error)
{
    pfw_step_item *item = pfw_arena_array(&plan->builder.storage, 1, sizeof *item);

    if (!item || !PFW_RESERVE(plan->steps, plan->steps.count + 1))
        return pfw_fail_memory(error);

    pfw_step *next = &plan->steps.items[step + 1];

    item->value = test;
    memmove(next + 1, next, (plan->steps.count - step - 1) * sizeof *next);
    *next = (pfw_step){PFW_STEP_FILTER, .values = {item, 1, 1}};
    plan->borrowed_steps = ++plan->steps.count;
    return PFW_OK;
}

/* An event that starts before the first bucket may cover it, and so may an aggregated row. */
static pfw_status narrow_to_buckets(pfw_plan *plan, int64_t from_ns, int64_t last_ns,
                                    pfw_error *error)
{
    const char *start = PFW_FIELD_NAMES[PFW_FIELD_START];

    PFW_TRY(pfw_selection_narrow(plan->selection, &plan->narrowed, error));
    plan->selection = plan->narrowed;

    pfw_builder *builder = pfw_selection_builder(plan->narrowed);
    const pfw_expression *test = pfw_expr_between(builder, start, INT64_MIN, last_ns);

    if (from_ns != INT64_MIN) {
        /* The other branch keeps this window from clipping the events. */
        const pfw_expression *reaches =
            pfw_expr_or(builder, pfw_expr_during(builder, start, from_ns, INT64_MAX),
                        pfw_expr_is(builder, "kind", PFW_LITERAL("aggregated")));

        test = pfw_expr_and(builder, test, reaches);
    }
    return pfw_selection_require(plan->narrowed, test, error);
}

static pfw_status keep_buckets(pfw_plan *plan, int64_t from_ns, int64_t to_ns, pfw_error *error)
{
    size_t step = pfw_follow_describe(plan).bucket_step;
    int64_t last_ns = to_ns == INT64_MAX ? INT64_MAX : to_ns - 1;
    const pfw_expression *test = pfw_expr_between(
        &plan->builder, plan->steps.items[step].values.items[0].name, from_ns, last_ns);

    PFW_TRY(pfw_builder_status(&plan->builder, error));
    PFW_TRY(narrow_to_buckets(plan, from_ns, last_ns, error));
    return filter_after(plan, step, test, error);
}

pfw_plan *pfw_plan_on_buckets(const pfw_plan *plan, const pfw_address_ranges *rows, int64_t from_ns,
                              int64_t to_ns)
{
    pfw_plan *part = pfw_plan_on_rows(plan, rows);

    if (part && part->builder.status == PFW_OK)
        part->builder.status = keep_buckets(part, from_ns, to_ns, &part->builder.error);
    return part;
}

pfw_status pfw_ask_rows(pfw_run *run, const pfw_selection *selection,
                        const pfw_address_ranges *rows, pfw_stage stage, pfw_table **table,
                        pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open_stages(selection, &stage, 1);

    if (plan)
        plan->rows = rows;

    pfw_status status = pfw_plan_collect(run, plan, table, NULL, error);

    pfw_plan_close(plan);
    return status;
}
