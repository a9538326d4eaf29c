#include "exec/sensitivity.h"

#include <stdatomic.h>

#include "context/scan.h"
#include "exec/steps.h"
#include "expr/filter.h"

#define FIELD(name) PFW_FIELD_BIT(PFW_FIELD_##name)
#define TIMES (FIELD(TS) | FIELD(START) | FIELD(END))

static pfw_field_set tested_fields(const pfw_expression *node)
{
    pfw_field_set fields = node->field.name ? PFW_FIELD_BIT(node->field.id) : 0;

    for (const pfw_expression *child = node->children; child; child = child->next)
        fields |= tested_fields(child);
    return fields;
}

void pfw_plan_visit_fields(const pfw_plan *plan, void (*visit)(void *context, pfw_field field),
                           void *context)
{
    pfw_scan_fields scanned = {0};
    pfw_error ignored;

    if (!plan->table && pfw_scan_fields_find(&scanned, plan, false, &ignored) == PFW_OK) {
        for (size_t at = 0; at < scanned.fields.count; at++) {
            if (strcmp(scanned.fields.items[at].name, PFW_EVERY_ARGUMENT) != 0)
                visit(context, scanned.fields.items[at]);
        }
    }
    pfw_scan_fields_free(&scanned);
}

static void add_field(void *fields, pfw_field field)
{
    *(pfw_field_set *)fields |= PFW_FIELD_BIT(field.id);
}

pfw_field_set pfw_plan_fields(const pfw_plan *plan)
{
    pfw_field_set used = tested_fields(pfw_selection_expression(plan->selection));

    pfw_plan_visit_fields(plan, add_field, &used);
    return used;
}

unsigned pfw_plan_sensitivity(const pfw_plan *plan)
{
    pfw_field_set tested = tested_fields(pfw_selection_expression(plan->selection));
    pfw_field_set used = pfw_plan_fields(plan);
    bool is_grouped = !plan->table && !pfw_plan_describe(plan).is_of_events;

    /* A trace or an absolute time is how one job is chosen. */
    bool mixes_jobs = (is_grouped || used & (FIELD(RANK) | FIELD(START))) &&
                      !(used & FIELD(TRACE)) && !(tested & FIELD(TS));

    return (mixes_jobs ? 1U << PFW_PROBLEM_SEVERAL_JOBS : 0) |
           (used & TIMES ? 1U << PFW_PROBLEM_STRAY : 0) | 1U << PFW_PROBLEM_NO_CLOCK |
           1U << PFW_PROBLEM_UNKNOWN_UNIT |
           (used & TIMES && !(tested & FIELD(HOST)) ? 1U << PFW_PROBLEM_CLOCKS : 0);
}

static pfw_need need_aggregated(void *context, const pfw_part *part)
{
    (void)context;
    return part->series->flags & PFW_SERIES_AGGREGATED ? PFW_NEEDS_SUMMARY : PFW_NEEDS_NOTHING;
}

static pfw_status add_part(void *calls, unsigned worker, const pfw_part *part, pfw_error *error)
{
    (void)worker;
    (void)error;
    *(_Atomic uint64_t *)calls += part->entry->calls;
    return PFW_OK;
}

static pfw_status add_rows(void *calls, const pfw_task *task, pfw_batch *rows, pfw_error *error)
{
    const pfw_cell *cells;

    (void)task;
    PFW_TRY(pfw_batch_cells(rows, 0, rows->pool, &cells, error));
    for (size_t at = 0; at < rows->count; at++)
        *(_Atomic uint64_t *)calls += (uint64_t)cells[at];
    return PFW_OK;
}

pfw_status pfw_count_cut_calls(pfw_run *run, const pfw_selection *selection, uint64_t *calls,
                               pfw_error *error)
{
    const pfw_field field = pfw_field_of(PFW_FIELD_CALLS);
    _Atomic uint64_t sum = 0;
    pfw_consumer consumer = {&field,
                             1,
                             .need = need_aggregated,
                             .take_summary = add_part,
                             .take_batch = add_rows,
                             .context = (void *)&sum};

    *calls = 0;
    if (!pfw_run_describe(run)->interval_ns ||
        !(tested_fields(pfw_selection_expression(selection)) & (FIELD(TS) | FIELD(START))))
        return PFW_OK;

    consumer.window_rule = PFW_WINDOW_TOUCHES;
    PFW_TRY(pfw_context_scan(run, selection, &consumer, &(pfw_query_stats){0}, error));
    uint64_t touched = atomic_exchange(&sum, 0);

    consumer.window_rule = PFW_WINDOW_HOLDS;
    PFW_TRY(pfw_context_scan(run, selection, &consumer, &(pfw_query_stats){0}, error));
    *calls = touched - sum;
    return PFW_OK;
}
