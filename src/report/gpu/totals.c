#include "report/gpu/totals.h"

#include "report/join.h"

static pfw_status ask_work(pfw_reporter *reporter, pfw_stage stage, pfw_table **answer,
                           pfw_error *error)
{
    return pfw_reporter_ask(
        reporter, PFW_STAGES(pfw_reporter_plan(reporter, pfw_gpu_work_test(reporter)), stage),
        answer, error);
}

static pfw_status ask_table(pfw_reporter *reporter, const pfw_table *table, pfw_stage stage,
                            pfw_table **answer, pfw_error *error)
{
    return pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(table), stage), answer, error);
}

/* False if memory is short. */
static bool add_types_and_percents(pfw_reporter *reporter, pfw_table *rows)
{
    static const char *const names[PFW_WORK_TYPES] = {"compute", "communication", "memory"};
    const pfw_cell *times = pfw_column_named(rows, "time")->cells;
    const pfw_cell *roles = pfw_reporter_add_roles(reporter, rows);
    pfw_cell *types = pfw_reporter_add_column(reporter, rows, "type", PFW_TYPE_TEXT);
    pfw_cell *percents = pfw_reporter_add_column(reporter, rows, "percent", PFW_TYPE_REAL);
    pfw_cell all = PFW_MISSING;

    if (!roles || !types || !percents)
        return false;
    for (size_t row = 0; row < rows->row_count; row++)
        pfw_reporter_add(reporter, &all, times[row]);
    for (size_t row = 0; row < rows->row_count; row++) {
        bool is_typed = PFW_ROLES_OF_GPU & 1U << roles[row];

        types[row] =
            pfw_reporter_text(reporter, names[is_typed ? roles[row] - PFW_ROLE_GPU_COMPUTE : 0]);
        percents[row] = pfw_reporter_ratio(reporter, times[row], all, 100);
    }
    return true;
}

pfw_status pfw_gpu_add_kernels(pfw_reporter *reporter, const pfw_clip *clip, pfw_error *error)
{
    const pfw_section_spec spec = {"kernels",
                                   "Kernels and copies of all GPUs, longest in all first",
                                   .shown = 10, .spare = {"p99", "mean"}, .names_kernels = true};
    const pfw_stage by_name = {
        .group_by = "cat,name",
        .aggregates = pfw_reporter_format(
            reporter, "count,time=sum(%s),mean=mean(dur),p99=p99(dur)", clip->time),
        .having = "has(time)"};
    const pfw_stage shown = {.fields = "name,type,count,time,percent,mean,p99",
                             .sort = "-time,name"};
    pfw_table *answer;

    PFW_TRY(ask_work(reporter, by_name, &answer, error));

    pfw_table rows = *answer;

    if (!add_types_and_percents(reporter, &rows))
        return pfw_fail_memory(error);
    PFW_TRY(ask_table(reporter, &rows, shown, &answer, error));
    pfw_reporter_section_of(reporter, spec, answer);
    return PFW_OK;
}

/* Gives name, count and own, which is the self time, and outside if a window cuts events. */
static pfw_status sum_operators(pfw_reporter *reporter, const pfw_clip *clip,
                                const pfw_expression *test, pfw_table **sums, pfw_error *error)
{
    pfw_table *outside;

    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_reporter_plan(reporter, test),
                                        {.group_by = "name", .aggregates = "count,own=sum(self)"}),
                             sums, error));
    if (!clip->cuts_events)
        return PFW_OK;
    PFW_TRY(pfw_clip_outside(reporter, clip, reporter->options->selection, &outside, error));

    pfw_plan *plan = pfw_plan_open_table(outside);

    pfw_plan_filter(plan, test);
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, "self", .name = "outside"});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &outside, error));
    return pfw_join(reporter, PFW_LEFT_JOIN, *sums, outside, 1, sums, error);
}

/* Work that is launched outside all operators has a row without a name. */
pfw_status pfw_gpu_add_operators(pfw_reporter *reporter, const pfw_clip *clip, pfw_error *error)
{
    const pfw_section_spec spec = {"operators", "Operators, by the GPU work that they launch",
                                   .shown = 10, .bar = "gpu_time"};
    const pfw_stage by_operator = {
        .where = reporter->roles & PFW_ROLE(OPERATOR) ? NULL : "has(operator)",
        .group_by = "operator",
        .aggregates = pfw_reporter_format(reporter, "gpu_time=sum(%s)", clip->time)};
    const pfw_stage shown = {
        .fields = clip->cuts_events
                      ? "name=operator,count,cpu_self=own - coalesce(outside, 0),gpu_time"
                      : "name=operator,count,cpu_self=own,gpu_time",
        .sort = "-gpu_time,operator"};
    pfw_table *rows;
    pfw_table *sums;

    PFW_TRY(ask_work(reporter, by_operator, &rows, error));

    /* Most operators launch nothing. */
    const pfw_expression *launching =
        pfw_expr_and(&reporter->tests, pfw_reporter_among(reporter, "name", rows, 0),
                     pfw_reporter_roles(reporter, PFW_ROLE(OPERATOR)));

    PFW_TRY(sum_operators(reporter, clip, launching, &sums, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, rows, sums, 1, &rows, error));
    PFW_TRY(ask_table(reporter, rows, shown, &rows, error));
    pfw_reporter_section_of(reporter, spec, rows);
    return PFW_OK;
}

/* The rows start with trace, rank, process, cat and name. False if memory is short. */
static bool add_gpus_and_directions(pfw_reporter *reporter, const pfw_gpus *gpus, pfw_table *rows)
{
    const pfw_cell *names = pfw_column_named(rows, "name")->cells;
    const pfw_cell *roles = pfw_reporter_add_roles(reporter, rows);
    pfw_cell *places = pfw_reporter_add_column(reporter, rows, "gpu", PFW_TYPE_ID);
    pfw_cell *directions = pfw_reporter_add_column(reporter, rows, "direction", PFW_TYPE_TEXT);

    for (size_t row = 0; roles && places && directions && row < rows->row_count; row++) {
        const pfw_gpu *gpu = pfw_gpu_of(gpus, pfw_cell_at(rows, 0, row), pfw_cell_at(rows, 1, row),
                                        pfw_cell_at(rows, 2, row));

        places[row] =
            gpu && roles[row] == PFW_ROLE_GPU_MEMORY ? gpu - gpus->list.items : PFW_MISSING;
        directions[row] =
            pfw_reporter_text(reporter, pfw_copy_direction(pfw_texts_get(rows->texts, names[row])));
    }
    return roles && places && directions;
}

/* DFTracer's copies, and those that an earlier pfw imported, have their bytes only as an argument.
 */
pfw_status pfw_gpu_sum_copies(pfw_reporter *reporter, const pfw_gpus *gpus, const pfw_clip *clip,
                              pfw_table **copies, pfw_error *error)
{
    const pfw_expression *test =
        pfw_reporter_keep_span(reporter, pfw_reporter_roles(reporter, PFW_ROLE(GPU_MEMORY)));
    const char *bytes =
        clip->cuts_events
            ? pfw_reporter_format(reporter, "round(args.bytes * if(dur > 0, %s / dur, 1))",
                                  clip->time)
            : "args.bytes";
    const pfw_stage by_name = {
        .group_by = "trace,rank,process,cat,name",
        .aggregates = pfw_reporter_format(reporter, "calls=count,moved=sum(%s),taken=sum(%s)",
                                          bytes, clip->time)};
    const pfw_stage by_direction = {
        .where = "has(gpu) and direction != memset",
        .group_by = "gpu,direction",
        .aggregates =
            "count=sum(calls),bytes=sum(moved) * 1B,time=sum(taken),bandwidth=bytes / time",
        .sort = "gpu,-time"};

    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_reporter_plan(reporter, test), by_name),
                             copies, error));

    pfw_table rows = **copies;

    if (!add_gpus_and_directions(reporter, gpus, &rows))
        return pfw_fail_memory(error);
    return ask_table(reporter, &rows, by_direction, copies, error);
}
