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
        [PFW_PROBLEM_CUT] = "cut file",           [PFW_PROBLEM_SKIPPED] = "skipped lines",
        [PFW_PROBLEM_FAILED] = "missing data",    [PFW_PROBLEM_STALE] = "stale index",
        [PFW_PROBLEM_EMPTY] = "empty trace",      [PFW_PROBLEM_MISSING_RANKS] = "missing ranks",
        [PFW_PROBLEM_STRAY] = "stray events",     [PFW_PROBLEM_SEVERAL_JOBS] = "several jobs",
        [PFW_PROBLEM_CLOCKS] = "clocks disagree",
    };
    problem_list *check = context;
    pfw_reporter *reporter = check->reporter;
    const char *detail = problem->cause ? problem->cause : "";

    if (problem->line)
        detail = pfw_reporter_format(reporter, "line %" PRIu64 ": %s", problem->line, detail);
    add(check, names[problem->kind], pfw_reporter_text(reporter, problem->path),
        pfw_reporter_number(reporter, PFW_MAX(problem->count, 1)), detail);
}

static pfw_status find_unended(problem_list *check, pfw_error *error)
{
    const pfw_bytes names[] = {PFW_LITERAL("start"), PFW_LITERAL("end")};
    pfw_reporter *reporter = check->reporter;
    pfw_plan *plan = pfw_plan_open(NULL);
    pfw_table *marks;

    pfw_plan_filter(plan, pfw_expr_is(&reporter->tests, "cat", PFW_LITERAL("dftracer")));
    pfw_plan_filter(plan, pfw_expr_in(&reporter->tests, "name", names, PFW_COUNT_OF(names)));
    pfw_plan_group_by(plan, "process");
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_sort(plan, "process", PFW_ASCENDING);
    pfw_plan_sort(plan, "name", PFW_ASCENDING);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &marks, error));

    check->marks_processes = marks->row_count > 0;

    /* A process's "end" sorts just before its "start". */
    for (size_t row = 0; row < marks->row_count; row++)
        if (pfw_cell_is(reporter->texts, pfw_cell_at(marks, 1, row), "start") &&
            (row == 0 || pfw_cell_at(marks, 0, row - 1) != pfw_cell_at(marks, 0, row)))
            add(check, "no end record", pfw_cell_at(marks, 0, row), 1,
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
