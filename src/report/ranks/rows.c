#include "report/ranks/rows.h"

enum {
    RUN_DIR,
    OWNER,
    VALUE
};

pfw_table pfw_rank_rows(const pfw_table *ranks)
{
    pfw_table rows = *ranks;

    rows.columns += PFW_BUDGET_RUN_DIR;
    rows.column_count = PFW_BUDGET_BEGIN - PFW_BUDGET_RUN_DIR;
    return rows;
}

/* The rows of ranks, or else those of processes that stand alone. */
static pfw_status aggregate_owners(pfw_reporter *reporter, const pfw_expression *test,
                                   pfw_aggregation aggregation, bool is_by_rank, pfw_column *into,
                                   pfw_error *error)
{
    const pfw_main_threads *threads = pfw_budget_threads(reporter);
    const pfw_expression *has_rank = pfw_expr_has(&reporter->tests, "rank");
    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_reporter_keep_span(reporter, test));
    pfw_table *answer;

    if (!threads->mixes_jobs)
        pfw_plan_filter(plan, is_by_rank ? has_rank : pfw_expr_not(&reporter->tests, has_rank));
    pfw_plan_group_by(plan, "run_dir");
    pfw_plan_group_by(plan, is_by_rank ? "rank" : "process");
    pfw_plan_aggregate(plan, aggregation);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &answer, error));

    into->type = answer->columns[VALUE].type;
    into->approximate |= answer->columns[VALUE].approximate;
    for (size_t at = 0; at < answer->row_count; at++) {
        pfw_cell owner = pfw_cell_at(answer, OWNER, at);
        uint32_t row = pfw_main_threads_row(threads, pfw_cell_at(answer, RUN_DIR, at),
                                            is_by_rank ? owner : PFW_MISSING, owner);

        if (row != PFW_NO_ID)
            into->cells[row] = pfw_cell_at(answer, VALUE, at);
    }
    return PFW_OK;
}

/* NULL if memory is short. */
static pfw_column *add_empty_column(pfw_reporter *reporter, pfw_table *rows, const char *name,
                                    pfw_type type)
{
    pfw_cell *cells = pfw_reporter_add_column(reporter, rows, name, type);

    for (size_t row = 0; cells && row < rows->row_count; row++)
        cells[row] = PFW_MISSING;
    return cells ? &rows->columns[rows->column_count - 1] : NULL;
}

static bool has_lone_processes(const pfw_main_threads *threads)
{
    for (size_t row = 0; row < threads->rows.count; row++)
        if (threads->rows.items[row].track.thread.cells[PFW_THREAD_RANK] == PFW_MISSING)
            return true;
    return threads->mixes_jobs;
}

pfw_status pfw_rank_rows_aggregate(pfw_reporter *reporter, pfw_table *rows,
                                   const pfw_expression *test, pfw_aggregation aggregation,
                                   pfw_error *error)
{
    const pfw_main_threads *threads = pfw_budget_threads(reporter);
    pfw_column *column = add_empty_column(reporter, rows, aggregation.name, PFW_TYPE_COUNT);

    if (!column)
        return pfw_fail_memory(error);
    if (!threads->mixes_jobs)
        PFW_TRY(aggregate_owners(reporter, test, aggregation, true, column, error));
    if (has_lone_processes(threads))
        PFW_TRY(aggregate_owners(reporter, test, aggregation, false, column, error));
    return PFW_OK;
}

/* After an exec, a process has several. That with the most events comes last, and stays. */
pfw_status pfw_rank_rows_programs(pfw_reporter *reporter, pfw_table *rows, pfw_error *error)
{
    static const char *const keys[] = {"run_dir", "rank", "process", "program"};
    pfw_column *column = add_empty_column(reporter, rows, "program", PFW_TYPE_TEXT);
    pfw_table *answer;

    if (!column)
        return pfw_fail_memory(error);

    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_expr_has(&reporter->tests, "program"));

    for (size_t at = 0; at < PFW_COUNT_OF(keys); at++)
        pfw_plan_group_by(plan, keys[at]);
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_sort(plan, "count", PFW_ASCENDING);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &answer, error));

    for (size_t at = 0; at < answer->row_count; at++) {
        uint32_t row =
            pfw_main_threads_row(pfw_budget_threads(reporter), pfw_cell_at(answer, 0, at),
                                 pfw_cell_at(answer, 1, at), pfw_cell_at(answer, 2, at));

        if (row != PFW_NO_ID)
            column->cells[row] = pfw_cell_at(answer, 3, at);
    }
    return PFW_OK;
}

static bool varies(const pfw_table *rows, const char *name)
{
    const pfw_column *column = pfw_column_named(rows, name);

    for (size_t row = 1; column && row < rows->row_count; row++)
        if (column->cells[row] != column->cells[0])
            return true;
    return false;
}

static const pfw_expression *has_any(pfw_builder *tests, const char *const *names)
{
    const pfw_expression *first = pfw_expr_has(tests, *names);

    return names[1] ? pfw_expr_or(tests, first, has_any(tests, names + 1)) : first;
}

pfw_status pfw_rank_rows_section(pfw_reporter *reporter, pfw_section_spec spec,
                                 const pfw_table *rows, pfw_rank_layout layout, pfw_error *error)
{
    static const char *const order[] = {"run_dir", "rank", "host", "pid"};
    bool is_by_process = has_lone_processes(pfw_budget_threads(reporter));
    pfw_plan *plan = pfw_plan_open_table(rows);
    pfw_table *answer;

    if (layout.needed)
        pfw_plan_filter(plan, has_any(&reporter->tests, layout.needed));
    for (const char *const *name = layout.worst_first; *name; name++)
        pfw_plan_sort(plan, *name, PFW_DESCENDING);
    for (size_t at = 0; at < PFW_COUNT_OF(order); at++)
        pfw_plan_sort(plan, order[at], PFW_ASCENDING);

    for (const char *const *name = layout.shown; *name; name++)
        pfw_plan_project(plan, *name);
    if (is_by_process)
        pfw_plan_project(plan, "process");
    if (is_by_process && varies(rows, "program"))
        pfw_plan_project(plan, "program");
    if (varies(rows, "run_dir"))
        pfw_plan_project(plan, "run_dir");
    PFW_TRY(pfw_reporter_ask(reporter, plan, &answer, error));
    pfw_reporter_section_of(reporter, spec, answer);
    return PFW_OK;
}

bool pfw_warn_of_mixed_jobs(pfw_reporter *reporter)
{
    bool mixes_jobs = pfw_budget_threads(reporter)->mixes_jobs;

    if (mixes_jobs)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "These traces are of several jobs, so their ranks are neither added up "
                          "nor compared. Name the folder or the traces of one.");
    return mixes_jobs;
}

const char *pfw_job_suffix(pfw_reporter *reporter, const pfw_table *ranks, pfw_cell job)
{
    size_t row = 0;

    if (pfw_budget_threads(reporter)->job_count <= 1)
        return "";
    while (pfw_cell_at(ranks, PFW_BUDGET_JOB, row) != job)
        row++;
    return pfw_reporter_format(reporter, " of %s",
                               pfw_reporter_shown(reporter, ranks, PFW_BUDGET_RUN_DIR, row));
}
