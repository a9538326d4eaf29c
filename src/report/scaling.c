/* How a job's time changes with its ranks, over several runs. */
#include <math.h>

#include "base/table.h"
#include "base/texts.h"
#include "report/budget/shares.h"
#include "report/kinds.h"

#define TRANSFERS (PFW_ROLE(READ) | PFW_ROLE(WRITE) | PFW_ROLE(COPY))
/* Work within this factor of equal, or of the ratio of the ranks, is called so. */
#define CLEAR_FACTOR 1.3

enum {
    RUN,
    RANKS,
    SPAN, /* the first of the budget's times */
    BANDWIDTH = SPAN + PFW_BUDGET_TIMES,
    SPEEDUP,
    EFFICIENCY,
    SAMPLES,
    BYTES,
    COLUMN_COUNT
};

static const pfw_column COLUMNS[COLUMN_COUNT] = {
    {.name = "run", .type = PFW_TYPE_TEXT},
    {.name = "ranks", .type = PFW_TYPE_COUNT},
    PFW_TIME_COLUMN("span"),
    PFW_TIME_COLUMN("compute"),
    PFW_TIME_COLUMN("communication"),
    PFW_TIME_COLUMN("waiting"),
    PFW_TIME_COLUMN("checkpoint"),
    PFW_TIME_COLUMN("io"),
    PFW_TIME_COLUMN("other"),
    {.name = "bandwidth", .type = PFW_TYPE_BANDWIDTH},
    {.name = "speedup", .type = PFW_TYPE_REAL},
    {.name = "efficiency", .type = PFW_TYPE_REAL},
    {.name = "samples", .type = PFW_TYPE_COUNT},
    {.name = "bytes", .type = PFW_TYPE_BYTES},
};

/* A job lasts as long as its longest rank, so other takes in the time that the rest are done. */
static void set_times(const pfw_table *ranks, pfw_cell *cells)
{
    pfw_shares shares = pfw_shares_of_ranks(ranks, 0);
    pfw_cell *times = cells + SPAN;

    cells[RANKS] = (pfw_cell)shares.count;
    times[PFW_BUDGET_SPAN] = 0;
    for (size_t row = 0; row < ranks->row_count; row++)
        if (pfw_cell_at(ranks, PFW_BUDGET_JOB, row) == 0)
            times[PFW_BUDGET_SPAN] = PFW_MAX(times[0], pfw_cell_at(ranks, PFW_BUDGET_SPAN, row));

    times[PFW_BUDGET_OTHER] = times[PFW_BUDGET_SPAN];
    for (size_t at = PFW_BUDGET_COMPUTE; at < PFW_BUDGET_OTHER; at++) {
        times[at] =
            PFW_MIN((pfw_cell)(shares.times_ns[at] / shares.count), times[PFW_BUDGET_OTHER]);
        times[PFW_BUDGET_OTHER] -= times[at];
    }
}

static pfw_cell integer_or_missing(pfw_cell cell)
{
    return pfw_cell_is_integer(cell) ? cell : PFW_MISSING;
}

static pfw_status set_work(pfw_reporter *reporter, pfw_cell *cells, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(
        reporter, pfw_reporter_keep_span(reporter, pfw_reporter_roles(reporter, TRANSFERS)));
    pfw_table *answer;

    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_BANDWIDTH});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &answer, error));
    cells[BANDWIDTH] = pfw_cell_at(answer, 0, 0);
    cells[SAMPLES] = integer_or_missing(pfw_role_total(reporter, PFW_ROLE(ITEM), PFW_TOTAL_CALLS));
    cells[BYTES] = integer_or_missing(pfw_role_total(reporter, TRANSFERS, PFW_TOTAL_BYTES));
    return PFW_OK;
}

/* Adds the reporter's run to the last section, whose texts are another run's. */
static pfw_status add_run(pfw_reporter *reporter, pfw_error *error)
{
    pfw_table *table = reporter->result->sections.items[reporter->result->sections.count - 1].table;
    pfw_cell cells[COLUMN_COUNT];
    const pfw_table *ranks;

    PFW_TRY(pfw_budget_ranks(reporter, &ranks, error));
    for (size_t at = 0; at < COLUMN_COUNT; at++)
        cells[at] = PFW_MISSING;
    if (ranks->row_count)
        cells[RUN] = pfw_texts_add(
            table->texts, pfw_texts_get(ranks->texts, pfw_cell_at(ranks, PFW_BUDGET_RUN_DIR, 0)));
    /* Profiles of one file each are often in one folder. */
    if (reporter->run->index.traces.count == 1)
        cells[RUN] = pfw_texts_add(
            table->texts, pfw_texts_get(reporter->run->texts, pfw_run_path_cell(reporter->run, 0)));
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        table->columns[SPAN + at].approximate |= ranks->columns[at].approximate;

    if (pfw_budget_threads(reporter)->job_count == 1) {
        set_times(ranks, cells);
        PFW_TRY(set_work(reporter, cells, error));
    } else {
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "run %zu is left empty, as it has %s",
                          table->row_count + 1,
                          ranks->row_count ? "several jobs" : "no selected event");
    }
    pfw_reporter_row(reporter, table, cells);
    return PFW_OK;
}

static pfw_status add_other_run(pfw_reporter *reporter, pfw_run *run, pfw_error *error)
{
    pfw_reporter own = {.run = run, .options = reporter->options, .result = reporter->result};
    pfw_status status = pfw_reporter_open(&own, error);

    if (status == PFW_OK)
        status = pfw_reporter_make(&own, reporter->report, add_run, error);
    pfw_reporter_close(&own);
    return status;
}

/* Against the first run. Not finite, or 0, if either lacks the figure. */
static double ratio_of(const pfw_table *table, size_t column, size_t row)
{
    pfw_cell own = pfw_cell_at(table, column, row);
    pfw_cell first = pfw_cell_at(table, column, 0);

    return own > 0 && first > 0 ? (double)own / (double)first : 0;
}

/* The run whose ranks differ most from the first's, or of equals the last. 0 if there is none. */
static size_t find_farthest(const pfw_table *table)
{
    size_t farthest = 0;

    for (size_t row = 1; row < table->row_count; row++)
        if (ratio_of(table, SPAN, row) > 0 &&
            fabs(log(ratio_of(table, RANKS, row))) >= fabs(log(ratio_of(table, RANKS, farthest))))
            farthest = row;
    return farthest;
}

typedef struct {
    const char *name; /* NULL if nothing tells the work */
    double ratio;
    bool grows; /* it is nearer to the ratio of the ranks than to 1 */
} workload;

static workload compare_work(const pfw_table *table, size_t row)
{
    double ranks = ratio_of(table, RANKS, row);
    const workload measures[] = {
        {"samples", .ratio = ratio_of(table, SAMPLES, row)},
        {"total compute time", .ratio = ratio_of(table, SPAN + PFW_BUDGET_COMPUTE, row) * ranks},
        {"bytes", .ratio = ratio_of(table, BYTES, row)},
    };

    for (const workload *work = measures; work < measures + PFW_COUNT_OF(measures); work++)
        if (work->ratio > 0)
            return (workload){work->name, work->ratio,
                              fabs(log(work->ratio / ranks)) < fabs(log(work->ratio))};
    return (workload){0};
}

static void set_speedups(pfw_table *table, bool work_grows)
{
    for (size_t row = 0; row < table->row_count; row++) {
        if (ratio_of(table, SPAN, row) <= 0)
            continue;

        double speedup = 1 / ratio_of(table, SPAN, row);

        table->columns[SPEEDUP].cells[row] = pfw_cell_from_real(speedup);
        table->columns[EFFICIENCY].cells[row] =
            pfw_cell_from_real(work_grows ? speedup : speedup / ratio_of(table, RANKS, row));
    }
}

/* The part that is furthest above what perfect scaling would make of the first run's. */
static const char *describe_loss(pfw_reporter *reporter, const pfw_table *table, size_t row,
                                 bool work_grows)
{
    double shrinks = work_grows ? 1 : ratio_of(table, RANKS, row);
    double most_ns = (double)pfw_cell_at(table, SPAN, row) / 20; /* under 5% is not worth naming */
    const char *text = "";

    for (size_t at = PFW_BUDGET_COMPUTE; at < PFW_BUDGET_TIMES; at++) {
        double lost_ns = (double)pfw_cell_at(table, SPAN + at, row) -
                         (double)pfw_cell_at(table, SPAN + at, 0) / shrinks;

        if (lost_ns > most_ns)
            text =
                pfw_reporter_format(reporter, " The largest loss is %s in %s.",
                                    pfw_human_time(lost_ns).text, table->columns[SPAN + at].name);
        most_ns = PFW_MAX(most_ns, lost_ns);
    }
    return text;
}

static void note_work(pfw_reporter *reporter, const pfw_table *table, size_t row, workload work)
{
    if (!work.name) {
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "Nothing tells how much work the runs did, so it is taken to be equal.");
        return;
    }

    double ranks = ratio_of(table, RANKS, row);
    bool is_clear = fabs(log(work.ratio / (work.grows ? ranks : 1))) < log(CLEAR_FACTOR);
    const char *verdict = work.grows ? "grows with the ranks, so this is weak scaling"
                                     : "does not grow with the ranks, so this is strong scaling";

    pfw_reporter_note(
        reporter, PFW_NOTE_FINDING, "The work %s: %s times the ranks have %s times the %s.",
        is_clear ? verdict
                 : "is neither equal nor in step with the ranks, so the efficiency is rough",
        pfw_human_real(ranks).text, pfw_human_real(work.ratio).text, work.name);
}

static void note_verdict(pfw_reporter *reporter, const pfw_table *table, size_t row, workload work)
{
    const char *first = pfw_reporter_shown(reporter, table, RANKS, 0);
    const char *speedup = pfw_reporter_shown(reporter, table, SPEEDUP, row);

    if (ratio_of(table, RANKS, row) == 1) {
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "The runs have the same number of ranks, %s, so they tell nothing of "
                          "scaling. The speedup of the last is %s.",
                          first, speedup);
        return;
    }
    pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                      "From %s to %s ranks the job goes from %s to %s: a speedup of %s, and an "
                      "efficiency of %.0f%%.%s",
                      first, pfw_reporter_shown(reporter, table, RANKS, row),
                      pfw_reporter_shown(reporter, table, SPAN, 0),
                      pfw_reporter_shown(reporter, table, SPAN, row), speedup,
                      100 * pfw_cell_real(pfw_cell_at(table, EFFICIENCY, row)),
                      describe_loss(reporter, table, row, work.grows));
    note_work(reporter, table, row, work);
}

static pfw_status make_scaling(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_section_spec spec = {
        "scaling",
        "Each run, on its average rank",
        PFW_COLUMNS(COLUMNS),
        .chart = PFW_CHART_SCALING,
        .series = {PFW_BUDGET_PARTS},
        .spare = {"samples", "bytes", "bandwidth", "other", "checkpoint"},
        .hides_empty = true};
    pfw_table *table = pfw_reporter_section(reporter, spec);

    if (!table)
        return pfw_fail_memory(error);
    PFW_TRY(add_run(reporter, error));
    for (size_t at = 0; at < reporter->options->run_count; at++)
        PFW_TRY(add_other_run(reporter, reporter->options->runs[at], error));
    if (reporter->failed)
        return pfw_fail_memory(error);

    size_t farthest = find_farthest(table);
    workload work = compare_work(table, farthest);

    set_speedups(table, work.grows);
    if (farthest)
        note_verdict(reporter, table, farthest, work);
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "Span is that of the longest rank, and speedup the first run's span over this "
        "run's. Efficiency is %s. Bandwidth is the whole job's, while it moves bytes.",
        work.grows ? "the same, as in weak scaling" : "speedup over the ratio of their ranks");
    return PFW_OK;
}

const pfw_report_kind PFW_SCALING_REPORT = {
    .heading = "How the job scales",
    .make = make_scaling,
    .example = "n2/ n4/ n8/",
};
