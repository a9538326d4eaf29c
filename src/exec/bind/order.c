#include "exec/bind/order.h"

#include "exec/bind/rows.h"
#include "exec/per_value.h"
#include "exec/sort/top_per_value.h"

/* With room for one more key. */
static pfw_status bind_keys(pfw_binder *bind, const pfw_step_item *items, size_t count,
                            uint64_t limit, pfw_sorting **sorting, pfw_error *error)
{
    pfw_order_key *keys;

    if (!PFW_BINDER_ROOM(bind, *sorting, 1) || !PFW_BINDER_ROOM(bind, keys, count + 1))
        return pfw_fail_memory(error);
    **sorting = (pfw_sorting){.keys = keys,
                              .key_count = count,
                              .limit = limit,
                              .is_of_events = bind->is_of_events,
                              .keeps_lines = bind->has_lines};
    for (size_t at = 0; at < count; at++) {
        keys[at].is_descending = items[at].direction == PFW_DESCENDING;
        PFW_TRY(pfw_schema_find(&bind->schema, items[at].name, &keys[at].column, error));
    }
    keys[count].column = bind->schema.count;
    return PFW_OK;
}

static pfw_status open_sort(pfw_binder *bind, const pfw_sorting *sorting, pfw_error *error)
{
    pfw_operator *opened = NULL;

    bind->is_unordered = false;
    if (!bind->execution || bind->is_one_row || (!sorting->limit && bind->reads_source))
        return PFW_OK;
    bind->is_of_sorted_events |= bind->is_of_events;
    bind->is_of_events = false;
    PFW_TRY(pfw_sort_open(bind->execution, bind->schema, sorting, &opened, error));
    return pfw_binder_add_shareable(bind, opened, sorting->limit != UINT64_MAX, error);
}

static pfw_status bind_per(pfw_binder *bind, const pfw_step *step, pfw_per_value *per,
                           pfw_error *error)
{
    size_t *columns;

    if (!PFW_BINDER_ROOM(bind, columns, step->values.count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < step->values.count; at++)
        PFW_TRY(pfw_schema_find(&bind->schema, step->values.items[at].name, &columns[at], error));
    *per = (pfw_per_value){columns, step->values.count, step->limit, bind->is_of_events};
    return PFW_OK;
}

/* The sort then takes only the rows that may be among the first of their value. Events come to it
 * as plain rows, whose last key is their address. */
static pfw_status bind_top_per_value(pfw_binder *bind, const pfw_step *step, pfw_sorting *sorting,
                                     pfw_error *error)
{
    bool reads_source = bind->reads_source;
    pfw_operator *opened = NULL;
    pfw_per_value per;

    PFW_TRY(bind_per(bind, step, &per, error));
    PFW_TRY(pfw_top_per_value_open(bind->execution, bind->schema, *sorting, per, &opened, error));
    PFW_TRY(pfw_binder_add(bind, opened, error));

    bind->schema = opened->output;
    bind->reads_source = reads_source;
    sorting->key_count += sorting->is_of_events;
    sorting->is_of_events = false;
    return PFW_OK;
}

/* An aggregated row has no end, and its dur is a mean. The sort operator leaves it out by itself
 * where such a field is a key. */
static bool needs_single_calls(const pfw_binder *bind, const pfw_sorting *sorting,
                               bool is_per_value)
{
    for (size_t at = 0; bind->is_of_events && at < sorting->key_count; at++) {
        const pfw_plan_column *key = &bind->schema.items[sorting->keys[at].column];

        if ((is_per_value || !key->field) &&
            pfw_column_fields(key) & (PFW_FIELD_BIT(PFW_FIELD_DUR) | PFW_FIELD_BIT(PFW_FIELD_END)))
            return true;
    }
    return false;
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

pfw_status pfw_bind_sort(pfw_binder *bind, size_t place, pfw_error *error)
{
    const pfw_plan *plan = bind->pipeline->plan;
    const pfw_step *step = &plan->steps.items[place];
    bool is_per_value = place + 1 < plan->steps.count && step[1].kind == PFW_STEP_LIMIT_PER;
    pfw_sorting *sorting;

    PFW_TRY(bind_keys(bind, step->values.items, step->values.count, limit_after(plan, place),
                      &sorting, error));
    if (needs_single_calls(bind, sorting, is_per_value))
        PFW_TRY(pfw_bind_single_calls(bind, NULL, 0, error));

    /* No column tells the order of rows that have lines and no address. */
    if (is_per_value && bind->execution && step[1].limit && !bind->is_one_row &&
        (bind->is_of_events || !bind->has_lines))
        PFW_TRY(bind_top_per_value(bind, &step[1], sorting, error));
    return open_sort(bind, sorting, error);
}

pfw_status pfw_bind_order(pfw_binder *bind, uint64_t limit, pfw_error *error)
{
    pfw_sorting *sorting;

    if (!bind->is_unordered)
        return PFW_OK;
    PFW_TRY(bind_keys(bind, &(pfw_step_item){.name = bind->schema.items[0].name}, 1, limit,
                      &sorting, error));
    return open_sort(bind, sorting, error);
}

static pfw_status take_gate(pfw_binder *bind, unsigned *gate, pfw_error *error)
{
    if (bind->next_gate == PFW_SORT_GATE)
        return pfw_fail(error, PFW_USAGE, "the plan has too many limits");
    *gate = bind->next_gate++;
    return PFW_OK;
}

pfw_status pfw_bind_pending_limit(pfw_binder *bind, pfw_error *error)
{
    uint64_t limit = bind->pending_limit;
    unsigned gate = 0;

    bind->pending_limit = UINT64_MAX;
    if (limit == UINT64_MAX || !bind->execution)
        return PFW_OK;
    PFW_TRY(take_gate(bind, &gate, error));
    return pfw_binder_add(bind, pfw_limit_open(bind->execution, bind->schema, limit, gate), error);
}

pfw_status pfw_bind_limit_per(pfw_binder *bind, const pfw_step *step, pfw_error *error)
{
    pfw_per_value per;
    unsigned gate = 0;

    PFW_TRY(pfw_bind_order(bind, UINT64_MAX, error));
    PFW_TRY(bind_per(bind, step, &per, error));
    if (!bind->execution)
        return PFW_OK;
    PFW_TRY(take_gate(bind, &gate, error));
    return pfw_binder_add(bind, pfw_limit_per_open(bind->execution, bind->schema, per, gate),
                          error);
}
