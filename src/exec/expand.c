#include "exec/expand.h"

#include "exec/keys.h"

static bool is_wildcard(pfw_step_item item)
{
    return strcmp(item.name, PFW_EVERY_ARGUMENT) == 0;
}

size_t pfw_plan_find_wildcard(const pfw_plan *plan)
{
    for (size_t at = 0; !plan->table && at < plan->steps.count; at++) {
        const pfw_step *step = &plan->steps.items[at];

        for (size_t item = 0; step->kind == PFW_STEP_PROJECT && item < step->values.count; item++) {
            if (is_wildcard(step->values.items[item]))
                return at;
        }
    }
    return plan->steps.count;
}

static bool is_listed(const pfw_step *step, const char *name)
{
    for (size_t at = 0; at < step->values.count; at++) {
        if (!is_wildcard(step->values.items[at]) && strcmp(step->values.items[at].name, name) == 0)
            return true;
    }
    return false;
}

static pfw_status add_arguments(pfw_builder *builder, const pfw_step *step, const pfw_table *keys,
                                pfw_step_item *items, size_t *count, pfw_error *error)
{
    for (size_t row = 0; row < keys->row_count; row++) {
        pfw_field field;

        PFW_TRY(pfw_field_argument(pfw_texts_get(keys->texts, keys->columns[0].cells[row]),
                                   &builder->storage, &field, error));
        if (!is_listed(step, field.name))
            items[(*count)++] =
                (pfw_step_item){.name = field.name, .value = pfw_expr_column(builder, field.name)};
    }
    return pfw_builder_status(builder, error);
}

/* The step is borrowed, so its items are replaced and not changed. */
static pfw_status expand_step(pfw_builder *builder, pfw_step *step, const pfw_table *keys,
                              pfw_error *error)
{
    pfw_step_item *items =
        pfw_arena_array(&builder->storage, step->values.count + keys->row_count, sizeof *items);
    bool is_expanded = false;
    size_t count = 0;

    if (!items)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < step->values.count; at++) {
        if (!is_wildcard(step->values.items[at])) {
            items[count++] = step->values.items[at];
        } else if (!is_expanded) {
            is_expanded = true;
            PFW_TRY(add_arguments(builder, step, keys, items, &count, error));
        }
    }

    /* An answer has at least one column. */
    if (count) {
        step->values.items = items;
        step->values.count = count;
    }
    return PFW_OK;
}

pfw_status pfw_plan_expand(pfw_run *run, const pfw_plan *original, pfw_expanded_plan *expanded,
                           pfw_query_stats *stats, pfw_error *error)
{
    PFW_TRY(pfw_builder_status(original ? &original->builder : NULL, error));

    size_t wildcard = pfw_plan_find_wildcard(original);
    pfw_query_stats uncounted = {0};

    if (!original->lists_keys && wildcard == original->steps.count)
        return PFW_OK;
    expanded->plan = pfw_plan_extend(original);
    PFW_TRY(pfw_builder_status(pfw_plan_builder(expanded->plan), error));
    PFW_TRY(pfw_keys_collect(run, original->selection, &expanded->keys,
                             original->lists_keys ? stats : &uncounted, error));

    if (!original->lists_keys)
        return expand_step(&expanded->plan->builder, &expanded->plan->steps.items[wildcard],
                           expanded->keys, error);
    expanded->plan->table = expanded->keys;
    return PFW_OK;
}

void pfw_expanded_plan_free(pfw_expanded_plan *expanded)
{
    pfw_plan_close(expanded->plan);
    pfw_table_close(expanded->keys);
}
