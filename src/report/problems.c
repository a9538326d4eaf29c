#include "report/problems.h"

#include <inttypes.h>
#include <math.h>

/* Ranks of one job start and end within moments of each other. */
static const double NOTICEABLE_NS = 1e9;

static const pfw_column COLUMNS[] = {
    {.name = "problem", .type = PFW_TYPE_TEXT},
    {.name = "where", .type = PFW_TYPE_TEXT},
    {.name = "count", .type = PFW_TYPE_COUNT},
    {.name = "detail", .type = PFW_TYPE_TEXT},
};

/* The columns of a group of events, after its keys. */
enum {
    FIRST,
    LAST_START,
    LAST_END
};

/* The first keys of a group of processes. */
enum {
    RANK,
    HOST
};

typedef struct {
    pfw_draft *draft;
    pfw_table *table;
    bool has_several_jobs;
    bool marks_processes; /* with start and end events, which old tracers lack */
} checkup;

static void add(checkup *check, const char *problem, pfw_cell where, pfw_cell count,
                const char *detail)
{
    pfw_draft *draft = check->draft;

    pfw_draft_row(
        draft, check->table,
        (pfw_cell[]){pfw_draft_text(draft, problem), where, count, pfw_draft_text(draft, detail)});
}

static void add_file_problem(void *context, const pfw_problem *problem)
{
    static const char *const names[] = {"cut file", "skipped lines", "missing data", "stale index"};
    checkup *check = context;
    pfw_draft *draft = check->draft;
    const char *detail = problem->cause ? problem->cause : "";

    if (problem->line)
        detail = pfw_draft_format(draft, "line %" PRIu64 ": %s", problem->line, detail);
    add(check, names[problem->kind], pfw_draft_text(draft, problem->path),
        pfw_draft_number(draft, PFW_MAX(problem->count, 1)), detail);
}

static pfw_status find_unended(checkup *check, pfw_error *error)
{
    pfw_query query = {.group_by = "process,name", .aggregates = "count", .sort = "process,name"};
    pfw_draft *draft = check->draft;
    pfw_table *marks;

    PFW_TRY(pfw_draft_narrow(draft, &query.selection, "where",
                             "cat == 'dftracer' and name in ('start', 'end')", error));
    PFW_TRY(pfw_draft_ask(draft, query, &marks, error));

    check->marks_processes = marks->row_count > 0;

    /* A process's "end" sorts just before its "start". */
    for (size_t row = 0; row < marks->row_count; row++)
        if (pfw_cell_is(draft->texts, pfw_cell_at(marks, 1, row), "start") &&
            (row == 0 || pfw_cell_at(marks, 0, row - 1) != pfw_cell_at(marks, 0, row)))
            add(check, "no end record", pfw_cell_at(marks, 0, row), 1,
                "the process was killed, or is still running");
    return PFW_OK;
}

/* The first and last times of each group of the events on the run's clock. */
static pfw_status ask_spans(checkup *check, const char *group_by, const char *sort,
                            pfw_table **spans, pfw_error *error)
{
    pfw_query query = {.group_by = group_by, .aggregates = "min:ts,max:ts,max:end", .sort = sort};

    PFW_TRY(pfw_draft_narrow(check->draft, &query.selection, "ts", "0ns..", error));
    return pfw_draft_ask(check->draft, query, spans, error);
}

static pfw_cell last_of(const pfw_table *spans, size_t keys, size_t row)
{
    return PFW_MAX(pfw_cell_at(spans, keys + LAST_START, row),
                   pfw_cell_at(spans, keys + LAST_END, row));
}

static void add_jobs(checkup *check, const pfw_table *groups, size_t row, int64_t count,
                     const char *sign)
{
    pfw_draft *draft = check->draft;
    size_t column = pfw_cell_at(groups, RANK, row) == PFW_MISSING ? HOST : RANK;

    if (count < 2 || check->has_several_jobs)
        return;
    check->has_several_jobs = true;
    add(check, "several jobs",
        pfw_draft_text(draft, pfw_draft_format(draft, "%s %s", groups->columns[column].name,
                                               pfw_draft_shown(draft, groups, column, row))),
        count, pfw_draft_format(draft, "%s; choose one job with --ts or --trace", sign));
}

/* A rank lives once, on one host, and its workers inside its life. So each process that begins
 * elsewhere, or well after all before it have ended, is of another job. In a run without ranks,
 * each host stands for one. */
static pfw_status find_separate_lives(checkup *check, pfw_error *error)
{
    enum {
        KEYS = 3
    };
    pfw_table *spans;
    pfw_cell last_ns = PFW_MISSING;
    int64_t lives = 0;
    int64_t most = 0;
    size_t example = 0;

    PFW_TRY(ask_spans(check, "rank,host,pid", "rank,host,min_ts", &spans, error));
    for (size_t row = 0; row < spans->row_count; row++) {
        size_t owner = pfw_cell_at(spans, RANK, 0) == PFW_MISSING ? HOST : RANK;
        bool is_new =
            row == 0 || pfw_cell_at(spans, owner, row) != pfw_cell_at(spans, owner, row - 1);
        double pause_ns = (double)((pfw_wide)pfw_cell_at(spans, KEYS + FIRST, row) - last_ns);

        if (pfw_cell_at(spans, owner, row) == PFW_MISSING)
            break;
        if (is_new || pfw_cell_at(spans, HOST, row) != pfw_cell_at(spans, HOST, row - 1) ||
            pause_ns > NOTICEABLE_NS) {
            lives = is_new ? 1 : lives + 1;
            last_ns = PFW_MISSING;
        }
        last_ns = PFW_MAX(last_ns, last_of(spans, KEYS, row));
        example = lives > most ? row : example;
        most = PFW_MAX(most, lives);
    }
    if (most > 0)
        add_jobs(check, spans, example, most, "it ran at separate times or places");
    return PFW_OK;
}

/* Jobs that shared their hosts and their time still each have a main loop. */
static pfw_status find_separate_loops(checkup *check, pfw_error *error)
{
    pfw_query query = {
        .group_by = "rank,host", .aggregates = "distinct:process", .sort = "-distinct_process"};
    pfw_table *loops;

    PFW_TRY(pfw_draft_narrow(check->draft, &query.selection, "where",
                             "has(rank) and name in ('ai_root', 'DLIOBenchmark.run')", error));
    PFW_TRY(pfw_draft_ask(check->draft, query, &loops, error));
    if (loops->row_count > 0)
        add_jobs(check, loops, 0, pfw_cell_at(loops, HOST + 1, 0),
                 "several processes ran its training loop");
    return PFW_OK;
}

/* A host that starts late still ends with the others; one with a wrong clock is moved at both
 * ends. The host with the median start is taken as right. */
static pfw_status find_skew(checkup *check, pfw_error *error)
{
    enum {
        NAME,
        KEYS
    };
    pfw_table *spans;

    PFW_TRY(ask_spans(check, "host", "min_ts", &spans, error));
    for (size_t row = 0; row < spans->row_count; row++) {
        size_t usual = (spans->row_count - 1) / 2;
        double first_ns = (double)((pfw_wide)pfw_cell_at(spans, KEYS + FIRST, row) -
                                   pfw_cell_at(spans, KEYS + FIRST, usual));
        double last_ns =
            (double)((pfw_wide)last_of(spans, KEYS, row) - last_of(spans, KEYS, usual));
        double skew_ns = fmin(fabs(first_ns), fabs(last_ns));

        if (pfw_cell_at(spans, NAME, row) == PFW_MISSING ||
            pfw_cell_at(spans, NAME, usual) == PFW_MISSING || first_ns * last_ns <= 0 ||
            skew_ns < NOTICEABLE_NS)
            continue;
        add(check, "clocks disagree", pfw_cell_at(spans, NAME, row), 1,
            pfw_draft_format(check->draft, "it starts and ends at least %s %s than %s",
                             pfw_human_time(skew_ns).text, first_ns > 0 ? "later" : "earlier",
                             pfw_draft_shown(check->draft, spans, NAME, usual)));
    }
    return PFW_OK;
}

static pfw_status find_other_clock(checkup *check, pfw_error *error)
{
    pfw_query query = {.group_by = "cat", .aggregates = "count"};
    pfw_table *early;

    PFW_TRY(pfw_draft_narrow(check->draft, &query.selection, "ts", "..0ns", error));
    PFW_TRY(pfw_draft_ask(check->draft, query, &early, error));
    for (size_t row = 0; row < early->row_count; row++)
        add(check, "another clock", pfw_cell_at(early, 0, row), pfw_cell_at(early, 1, row),
            "these events are stamped before 2001, and are left out of the span");
    return PFW_OK;
}

pfw_status pfw_write_problems(pfw_draft *draft, pfw_error *error)
{
    const pfw_form form = {"problems", "Problems", PFW_COLUMNS(COLUMNS), .shown = 8};
    checkup check = {.draft = draft, .table = pfw_draft_section(draft, form)};

    if (!check.table)
        return pfw_fail_memory(error);
    PFW_TRY(find_separate_lives(&check, error));
    PFW_TRY(find_separate_loops(&check, error));
    if (!check.has_several_jobs)
        PFW_TRY(find_skew(&check, error));
    PFW_TRY(find_other_clock(&check, error));
    pfw_run_problems(draft->run, add_file_problem, &check);
    PFW_TRY(find_unended(&check, error));

    if (check.table->row_count == 0)
        pfw_draft_note(draft, PFW_NOTE_FINDING, "The run looks whole: no cut file%s.",
                       check.marks_processes ? ", broken line or unfinished process"
                                             : " or broken line");
    else
        pfw_draft_note(draft, PFW_NOTE_FINDING, "The run has %zu %s, listed below.",
                       check.table->row_count,
                       pfw_plural((int64_t)check.table->row_count, "problem", "problems"));
    return PFW_OK;
}
