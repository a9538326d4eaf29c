/* A query is a plan of one stage. */
#include "exec/steps.h"

pfw_plan *pfw_plan_open_query(const pfw_query *query)
{
    const pfw_stage stage = {.fields = query->fields,
                             .group_by = query->group_by,
                             .bucket_ns = query->bucket_ns,
                             .aggregates = query->aggregates,
                             .approximate = query->approximate,
                             .sort = query->sort,
                             .limited = query->limited,
                             .limit = query->limit};
    pfw_plan *plan = pfw_plan_open_stages(query->selection, &stage, 1);

    if (!plan || plan->builder.status != PFW_OK || !query->lines)
        return plan;
    if (!pfw_plan_describe(plan).is_of_events)
        plan->builder.status = pfw_fail(&plan->builder.error, PFW_USAGE,
                                        "groups have no recorded lines; use the format tsv");
    pfw_plan_keep_lines(plan);
    return plan;
}

pfw_status pfw_query_check(const pfw_query *query, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open_query(query);
    pfw_status status = pfw_plan_check(plan, error);

    pfw_plan_close(plan);
    return status;
}

pfw_status pfw_query_run(pfw_run *run, const pfw_query *query, const pfw_sink *sink,
                         pfw_query_stats *stats, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open_query(query);
    pfw_status status = pfw_plan_run(run, plan, sink, stats, error);

    pfw_plan_close(plan);
    return status;
}

pfw_status pfw_query_collect(pfw_run *run, const pfw_query *query, pfw_table **table,
                             pfw_query_stats *stats, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open_query(query);
    pfw_status status = pfw_plan_collect(run, plan, table, stats, error);

    pfw_plan_close(plan);
    return status;
}
