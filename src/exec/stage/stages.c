/* From the lists of stages to a plan. */
#include "exec/keys.h"
#include "exec/stage/aggregate_words.h"
#include "exec/stage/groups.h"

enum {
    MOST_STAGES = 1000 /* a batch passes through all of them in nested calls */
};

typedef struct {
    pfw_plan *plan;
    const pfw_stage *stage;
    const pfw_stage_names *shown; /* the input's, until a list replaces them */
    pfw_stage_groups groups;      /* with no stage unless the rows are grouped */
    pfw_scope scope;              /* of the next list */
    pfw_expression *having;
    PFW_ARRAY(pfw_step_item) order;
    PFW_ARRAY(pfw_step_item) per;
} compiler;

static bool is_grouped(const pfw_stage *stage)
{
    return stage->group_by || stage->aggregates || stage->bucket_ns;
}

static pfw_status check_stage(const pfw_stage *stage, bool is_first, pfw_error *error)
{
    if (stage->having && !is_grouped(stage))
        return pfw_fail(error, PFW_USAGE,
                        "--having tests groups; add --group-by, or test the rows with --where");
    if (stage->per && !stage->limited)
        return pfw_fail(error, PFW_USAGE,
                        "--per needs the number of rows, as in --limit 1 --per rank");
    if (stage->keys && !is_first)
        return pfw_fail(error, PFW_USAGE, "--keys lists those of the events; put it before --then");
    return PFW_OK;
}

static pfw_status add_where(compiler *self, pfw_error *error)
{
    pfw_expression *test = NULL;

    PFW_TRY(pfw_stage_parse_test(self->plan, self->stage->where, &self->scope, &test, error));
    pfw_stage_rows_flush(self->shown->rows);
    pfw_plan_filter(self->plan, test);
    return PFW_OK;
}

/* The later lists see both these names and those before. The next stage sees only these. */
static pfw_status parse_fields(compiler *self, pfw_error *error)
{
    pfw_stage_names *seen = pfw_stage_names_new(self->shown->rows, self->shown);
    pfw_stage_names *shown = pfw_stage_names_new(self->shown->rows, NULL);
    pfw_value_list list;

    if (!seen || !shown)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_stage_parse_list(self->plan, self->stage->fields, PFW_LIST_OF_COLUMNS, &self->scope,
                                 true, &list, error));
    for (const pfw_list_item *item = list.items; item < list.items + list.count; item++) {
        const char *name = pfw_column_heading(&self->plan->builder.storage, item);

        PFW_TRY(name ? pfw_stage_names_add(shown, name, item->value, error)
                     : pfw_fail_memory(error));
    }

    seen->first = shown->first;
    self->shown = shown;
    if (self->groups.stage)
        self->groups.visible = seen;
    else
        self->scope = pfw_stage_names_scope(seen);
    return PFW_OK;
}

static pfw_status order_by(compiler *self, const char *hint, const pfw_expression *value,
                           bool is_descending, pfw_error *error)
{
    pfw_field column;

    PFW_TRY(pfw_stage_rows_compute(self->shown->rows, hint, value, &column, error));

    pfw_step_item key = {.name = column.name,
                         .direction = is_descending ? PFW_DESCENDING : PFW_ASCENDING};

    return PFW_PUSH(self->order, key) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status parse_sort(compiler *self, pfw_error *error)
{
    pfw_value_list list;

    PFW_TRY(pfw_stage_parse_list(self->plan, self->stage->sort, PFW_LIST_OF_SORT_KEYS, &self->scope,
                                 false, &list, error));
    for (const pfw_list_item *item = list.items; item < list.items + list.count; item++)
        PFW_TRY(order_by(self, item->name, item->value, item->is_descending, error));
    return PFW_OK;
}

/* For a sort that is skipped. A column that only it computes would keep a later test of events
 * from joining the scan. */
static pfw_status check_sort(compiler *self, pfw_error *error)
{
    pfw_stage_rows before = *self->shown->rows;

    PFW_TRY(parse_sort(self, error));
    self->order.count = 0;
    if (before.are_events)
        pfw_stage_rows_restore(self->shown->rows, before);
    return PFW_OK;
}

static pfw_status parse_per(compiler *self, pfw_error *error)
{
    pfw_value_list list;
    pfw_field column;

    PFW_TRY(pfw_stage_parse_list(self->plan, self->stage->per, PFW_LIST_OF_COLUMNS, &self->scope,
                                 false, &list, error));
    for (const pfw_list_item *item = list.items; item < list.items + list.count; item++) {
        PFW_TRY(pfw_stage_rows_compute(self->shown->rows, item->name, item->value, &column, error));
        if (!PFW_PUSH(self->per, (pfw_step_item){.name = column.name}))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

/* Follows any order that was asked for. The plan breaks the remaining ties by the keys. */
static pfw_status order_groups(compiler *self, pfw_error *error)
{
    const pfw_stage_groups *groups = &self->groups;
    const pfw_stage_name *first_key = groups->names->first;

    if (!groups->keys.count) {
        self->order.count = 0;
        return PFW_OK;
    }
    if (self->stage->bucket_ns)
        PFW_TRY(order_by(self, first_key->name, first_key->value, false, error));
    if (self->stage->bucket_ns && groups->keys.count == 1)
        return PFW_OK;
    return order_by(self, groups->leading->name, groups->leading->value, true, error);
}

static pfw_status parse(compiler *self, bool needs_order, pfw_error *error)
{
    const pfw_stage *stage = self->stage;

    if (is_grouped(stage)) {
        PFW_TRY(pfw_stage_groups_parse(&self->groups, stage, self->shown, error));
        self->shown = self->groups.names;
        self->scope = self->groups.scope;
    }
    if (stage->fields)
        PFW_TRY(parse_fields(self, error));
    if (stage->having)
        PFW_TRY(
            pfw_stage_parse_test(self->plan, stage->having, &self->scope, &self->having, error));
    if (stage->sort)
        PFW_TRY(needs_order ? parse_sort(self, error) : check_sort(self, error));
    if (stage->per)
        PFW_TRY(parse_per(self, error));
    return needs_order && is_grouped(stage) ? order_groups(self, error) : PFW_OK;
}

static void add_steps(const compiler *self)
{
    pfw_plan *plan = self->plan;

    if (self->groups.stage)
        pfw_stage_groups_add_step(&self->groups);
    pfw_stage_rows_flush(self->shown->rows);
    if (self->having)
        pfw_plan_filter(plan, self->having);

    for (size_t at = 0; at < self->order.count; at++)
        pfw_plan_sort(plan, self->order.items[at].name, self->order.items[at].direction);
    for (size_t at = 0; at < self->per.count; at++)
        pfw_plan_limit_per(plan, self->per.items[at].name, self->stage->limit);
    if (self->stage->limited && !self->per.count)
        pfw_plan_limit(plan, self->stage->limit);
    pfw_plan_then(plan);
}

/* Replaces the names with those of the stage's result. */
static pfw_status add_stage(const pfw_stage *stage, bool needs_order, const pfw_stage_names **names,
                            pfw_error *error)
{
    compiler self = {.plan = (*names)->rows->plan,
                     .stage = stage,
                     .shown = *names,
                     .scope = pfw_stage_names_scope(*names)};
    pfw_status status = stage->where ? add_where(&self, error) : PFW_OK;

    if (status == PFW_OK)
        status = parse(&self, needs_order, error);
    if (status == PFW_OK)
        add_steps(&self);
    *names = self.shown;

    pfw_stage_groups_free(&self.groups);
    free(self.order.items);
    free(self.per.items);
    return status == PFW_OK ? pfw_builder_status(&self.plan->builder, error) : status;
}

static pfw_status name_source(pfw_plan *plan, const pfw_stage_names **source, pfw_error *error)
{
    pfw_stage_names *names = pfw_stage_names_new(pfw_stage_rows_new(plan, !plan->table), NULL);

    if (!names)
        return pfw_fail_memory(error);
    names->has_fields = !plan->table;
    *source = names;

    for (size_t at = 0; plan->table && at < plan->table->column_count; at++) {
        const pfw_column *column = &plan->table->columns[at];
        pfw_field field;

        PFW_TRY(pfw_stage_rows_take(names->rows, column->name, column->type, &field, error));
        PFW_TRY(pfw_stage_names_add_column(names, column->name, field, error));
    }
    return PFW_OK;
}

/* Groups do not depend on the order of their rows, so a sort before them counts only for a limit.
 */
static bool order_matters(const pfw_stage *stage, const pfw_stage *end)
{
    while (!stage->limited && ++stage < end) {
        if (is_grouped(stage))
            return false;
    }
    return true;
}

static pfw_status add_stages(pfw_plan *plan, const pfw_stage *stages, size_t count,
                             pfw_error *error)
{
    const pfw_stage_names *names = NULL;

    if (count > MOST_STAGES)
        return pfw_fail(error, PFW_USAGE, "a question has at most %d stages", MOST_STAGES);
    plan->lists_keys = count && stages[0].keys;
    plan->table = plan->lists_keys ? &PFW_KEY_COLUMNS : plan->table;
    PFW_TRY(name_source(plan, &names, error));

    for (size_t at = 0; at < count; at++) {
        PFW_TRY(check_stage(&stages[at], at == 0, error));
        PFW_TRY(add_stage(&stages[at], order_matters(&stages[at], stages + count), &names, error));
    }
    for (const pfw_stage_name *shown = names->first; shown; shown = shown->next)
        pfw_plan_project_as(plan, shown->name, shown->value);
    pfw_plan_then(plan);
    return pfw_builder_status(&plan->builder, error);
}

pfw_plan *pfw_plan_add_stages(pfw_plan *plan, const pfw_stage *stages, size_t count)
{
    pfw_error error;
    pfw_status status = plan ? add_stages(plan, stages, count, &error) : PFW_OK;

    if (status != PFW_OK) {
        plan->builder.status = status;
        plan->builder.error = error;
    }
    return plan;
}

pfw_plan *pfw_plan_open_stages(const pfw_selection *selection, const pfw_stage *stages,
                               size_t count)
{
    return pfw_plan_add_stages(pfw_plan_open(selection), stages, count);
}
