#include "report/problems.h"

#include <inttypes.h>

static const pfw_column COLUMNS[] = {
    {.name = "problem", .type = PFW_TYPE_TEXT},
    {.name = "where", .type = PFW_TYPE_TEXT},
    {.name = "count", .type = PFW_TYPE_COUNT},
    {.name = "detail", .type = PFW_TYPE_TEXT},
};

typedef struct {
    pfw_reporter *reporter;
    pfw_table *table;
    bool marks_processes; /* with start and end events, which old tracers lack */
} problem_list;

static void add(problem_list *check, const char *problem, pfw_cell where, pfw_cell count,
                const char *detail)
{
    pfw_reporter *reporter = check->reporter;

    pfw_reporter_row(reporter, check->table,
                     (pfw_cell[]){pfw_reporter_text(reporter, problem), where, count,
                                  pfw_reporter_text(reporter, detail)});
}

static void add_known_problem(void *context, const pfw_problem *problem)
{
    static const char *const names[] = {
        [PFW_PROBLEM_CUT] = "cut file",
        [PFW_PROBLEM_SKIPPED] = "skipped lines",
        [PFW_PROBLEM_FAILED] = "missing data",
        [PFW_PROBLEM_STALE] = "stale index",
        [PFW_PROBLEM_EMPTY] = "empty trace",
        [PFW_PROBLEM_MISSING_RANKS] = "missing ranks",
        [PFW_PROBLEM_STRAY] = "stray events",
        [PFW_PROBLEM_SEVERAL_JOBS] = "several jobs",
        [PFW_PROBLEM_CLOCKS] = "clocks disagree",
        [PFW_PROBLEM_CUT_INPUT] = "cut input",
        [PFW_PROBLEM_SKIPPED_RECORDS] = "skipped records",
        [PFW_PROBLEM_LOST_EVENTS] = "lost events",
        [PFW_PROBLEM_NO_CLOCK] = "no clock",
        [PFW_PROBLEM_UNKNOWN_UNIT] = "unknown time unit",
    };
    problem_list *check = context;
    pfw_reporter *reporter = check->reporter;
    const char *detail = problem->cause ? problem->cause : "";

    if (problem->line)
        detail = pfw_reporter_format(reporter, "line %" PRIu64 ": %s", problem->line, detail);
    add(check, names[problem->kind], pfw_reporter_text(reporter, problem->path),
        pfw_reporter_number(reporter, PFW_MAX(problem->count, 1)), detail);
}

pfw_status pfw_list_unended(pfw_reporter *reporter, pfw_table **processes, pfw_error *error)
{
    const pfw_stage unended = {.where = "cat == dftracer and name in (start, end)",
                               .group_by = "run_dir,process",
                               .aggregates = "ends=sum(name == end),rank=min(rank)",
                               .having = "ends == 0",
                               .sort = "run_dir,process"};

    return pfw_reporter_ask(reporter, pfw_plan_open_stages(NULL, &unended, 1), processes, error);
}

static pfw_status find_unended(problem_list *check, pfw_error *error)
{
    const pfw_stage starts = {.where = "cat == dftracer and name == start", .aggregates = "count"};
    pfw_table *table;

    PFW_TRY(
        pfw_reporter_ask(check->reporter, pfw_plan_open_stages(NULL, &starts, 1), &table, error));
    check->marks_processes = pfw_cell_at(table, 0, 0) > 0;

    PFW_TRY(pfw_list_unended(check->reporter, &table, error));
    for (size_t row = 0; row < table->row_count; row++)
        add(check, "no end record", pfw_column_named(table, "process")->cells[row], 1,
            "the process was killed, or is still running");
    return PFW_OK;
}

static pfw_status find_other_clock(problem_list *check, pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(check->reporter->run);
    pfw_table *early;

    if (facts->first_ns >= facts->origin_ns)
        return PFW_OK;

    pfw_plan *plan = pfw_plan_open(NULL);

    pfw_plan_filter(plan, pfw_expr_between(&check->reporter->tests, "start", INT64_MIN, -1));
    pfw_plan_group_by(plan, "cat");
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_sort(plan, "count", PFW_DESCENDING);
    pfw_plan_sort(plan, "cat", PFW_ASCENDING);
    PFW_TRY(pfw_reporter_ask(check->reporter, plan, &early, error));
    for (size_t row = 0; row < early->row_count; row++)
        add(check, "another clock", pfw_cell_at(early, 0, row), pfw_cell_at(early, 1, row),
            "these events are stamped before 2001, and are left out of the span");
    return PFW_OK;
}

pfw_status pfw_write_problems(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_section_spec spec = {"problems", "Problems", PFW_COLUMNS(COLUMNS), .shown = 8};
    problem_list check = {.reporter = reporter, .table = pfw_reporter_section(reporter, spec)};

    if (!check.table)
        return pfw_fail_memory(error);
    PFW_TRY(find_other_clock(&check, error));
    pfw_run_problems(reporter->run, add_known_problem, &check);
    PFW_TRY(find_unended(&check, error));

    if (check.table->row_count == 0)
        pfw_reporter_note(
            reporter, PFW_NOTE_FINDING, "The run looks whole: no cut or empty file%s.",
            check.marks_processes ? ", broken line or unfinished process" : " or broken line");
    else
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "The run has %zu %s, listed below.",
                          check.table->row_count,
                          pfw_plural((int64_t)check.table->row_count, "problem", "problems"));
    return PFW_OK;
}

typedef struct {
    pfw_reporter *reporter;
    const char *label;
    unsigned told_kinds;
} warning_state;

static void warn_once_a_kind(void *context, const pfw_problem *problem)
{
    warning_state *self = context;

    if (!pfw_problem_is_loss(problem->kind) && !(self->told_kinds >> problem->kind & 1))
        pfw_reporter_note(self->reporter, PFW_NOTE_WARNING, "%s%s: %s", self->label, problem->path,
                          problem->cause);
    self->told_kinds |= 1U << problem->kind;
}

void pfw_warn_of_problems(pfw_reporter *reporter)
{
    pfw_run_problems(reporter->run, warn_once_a_kind,
                     &(warning_state){reporter, reporter->other ? "run A: " : "", 0});
    if (reporter->other)
        pfw_run_problems(reporter->other, warn_once_a_kind,
                         &(warning_state){reporter, "run B: ", 0});
}
