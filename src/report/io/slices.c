#include "report/io/slices.h"

#include "base/table.h"
#include "sketch/intervals.h"

enum {
    EVENTS_A_SLICE = 1 << 21,
    BUCKETS = 1024 /* of the run; a slice is some of them */
};

/* Gives start and count, or NULL if one slice will do, or must: a window cannot cut an
 * aggregated row. */
static pfw_status count_by_time(pfw_reporter *reporter, const pfw_expression *test,
                                const char *where, pfw_table **counts, pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);

    *counts = NULL;
    if (facts->events <= EVENTS_A_SLICE || facts->aggregated_calls > 0)
        return PFW_OK;

    const pfw_stage stage = {
        .where = where,
        .bucket_ns = (int64_t)(((pfw_wide)facts->last_ns - facts->origin_ns) / BUCKETS) + 1,
        .aggregates = "count"};

    return pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_reporter_plan(reporter, pfw_reporter_keep_span(reporter, test)), stage),
        counts, error);
}

/* Appends to *parts, which is NULL before the first slice. */
static pfw_status ask_slice(pfw_reporter *reporter, const pfw_expression *test, pfw_stage stage,
                            pfw_interval slice, pfw_table **parts, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, test);
    pfw_table *part;

    if (slice.begin_ns > INT64_MIN || slice.end_ns < INT64_MAX)
        pfw_plan_filter(
            plan, pfw_expr_during(pfw_plan_builder(plan), "start", slice.begin_ns, slice.end_ns));
    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(plan, stage), &part, error));
    if (*parts && !pfw_table_append(*parts, part))
        return pfw_fail_memory(error);
    *parts = *parts ? *parts : part;
    return PFW_OK;
}

pfw_status pfw_ask_by_slice(pfw_reporter *reporter, const pfw_expression *test,
                            const pfw_stage stages[2], pfw_table **answer, pfw_error *error)
{
    pfw_interval slice = {.begin_ns = INT64_MIN};
    pfw_table *counts;
    pfw_table *parts = NULL;
    int64_t events = 0;

    PFW_TRY(count_by_time(reporter, test, stages[0].where, &counts, error));
    for (size_t row = 0; counts && row < counts->row_count; row++) {
        if (events >= EVENTS_A_SLICE) {
            slice.end_ns = pfw_cell_at(counts, 0, row);
            PFW_TRY(ask_slice(reporter, test, stages[0], slice, &parts, error));
            slice.begin_ns = slice.end_ns;
            events = 0;
        }
        events += pfw_cell_at(counts, 1, row);
    }
    slice.end_ns = INT64_MAX;
    PFW_TRY(ask_slice(reporter, test, stages[0], slice, &parts, error));
    return pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(parts), stages[1]), answer,
                            error);
}
