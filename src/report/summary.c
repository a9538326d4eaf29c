/* Why the run was slow, what it is, where its time went, and whether it is whole. */
#include "report/diagnose/diagnose.h"
#include "report/diagnose/overview.h"
#include "report/gpu/gpus.h"
#include "report/join.h"
#include "report/kinds.h"
#include "report/problems.h"

#include "exec/threads.h"

/* The columns of the groups by thread, after its own. Those of a span come last. */
enum {
    BY_COUNT = PFW_THREAD_COLUMNS,
    BY_SUM,
    BY_SPAN
};

enum {
    FIRST_START,
    LAST_START,
    LAST_END,
    SPAN_COLUMNS
};

enum {
    FIRST_FINDINGS = 3
};

static const pfw_column RUN_COLUMNS[] = {
    {.name = "files", .type = PFW_TYPE_COUNT},
    {.name = "events", .type = PFW_TYPE_COUNT},
    {.name = "processes", .type = PFW_TYPE_COUNT},
    {.name = "threads", .type = PFW_TYPE_COUNT},
    {.name = "hosts", .type = PFW_TYPE_COUNT},
    {.name = "ranks", .type = PFW_TYPE_COUNT},
    {.name = "first_ts", .type = PFW_TYPE_TIMESTAMP},
    {.name = "last_ts", .type = PFW_TYPE_TIMESTAMP},
    {.name = "span", .type = PFW_TYPE_DURATION},
};

typedef struct {
    pfw_cell first_ns;
    pfw_cell last_ns;
    pfw_cell length_ns;
} span;

static void aggregate_span(pfw_plan *plan)
{
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN, .column = "ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "end"});
}

static span span_at(pfw_reporter *reporter, const pfw_table *table, size_t column, size_t row)
{
    pfw_cell first_ns = pfw_cell_at(table, column + FIRST_START, row);
    pfw_cell last_ns = PFW_MAX(pfw_cell_at(table, column + LAST_START, row),
                               pfw_cell_at(table, column + LAST_END, row));

    return (span){first_ns, last_ns,
                  first_ns == PFW_MISSING
                      ? PFW_MISSING
                      : pfw_reporter_number(reporter, (pfw_wide)last_ns - first_ns)};
}

/* Stray events, and those on another clock, would make the run years long. */
static pfw_status move_to_run_clock(pfw_reporter *reporter, span *whole, pfw_error *error)
{
    const pfw_expression *test = pfw_reporter_keep_span(reporter, NULL);
    pfw_table *ends;

    if (!test)
        return PFW_OK;

    pfw_plan *plan = pfw_reporter_plan(reporter, test);

    aggregate_span(plan);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &ends, error));
    if (pfw_cell_at(ends, FIRST_START, 0) != PFW_MISSING)
        *whole = span_at(reporter, ends, 0, 0);
    return PFW_OK;
}

/* The streams of a device are no threads, and it is no process: its rows get the process that it
 * works for. */
static pfw_status fold_devices(pfw_reporter *reporter, pfw_table *threads, bool **are_devices,
                               pfw_error *error)
{
    pfw_gpus gpus = {0};
    pfw_status status = pfw_gpus_find(&gpus, reporter, error);

    *are_devices = pfw_arena_array(&reporter->scratch, threads->row_count + 1, sizeof(bool));
    for (size_t row = 0; *are_devices && row < threads->row_count; row++) {
        pfw_thread thread = pfw_thread_of_row(threads, row);

        (*are_devices)[row] =
            pfw_is_device_thread(&gpus, &thread, &threads->columns[PFW_THREAD_PROCESS].cells[row]);
    }
    pfw_gpus_free(&gpus);
    return *are_devices ? status : pfw_fail_memory(error);
}

static void drop_devices(pfw_table *threads, const bool *are_devices)
{
    size_t kept = 0;

    for (size_t row = 0; row < threads->row_count; row++) {
        for (size_t at = 0; at < threads->column_count; at++)
            threads->columns[at].cells[kept] = pfw_cell_at(threads, at, row);
        kept += !are_devices[row];
    }
    threads->row_count = kept;
}

/* An event with neither a pid nor a tid is on no thread. */
static pfw_cell count_threads(const pfw_table *threads, const bool *are_devices)
{
    pfw_cell count = 0;

    for (size_t row = 0; row < threads->row_count; row++)
        count += !are_devices[row] && (pfw_cell_at(threads, PFW_THREAD_PID, row) != PFW_MISSING ||
                                       pfw_cell_at(threads, PFW_THREAD_TID, row) != PFW_MISSING);
    return count;
}

static pfw_status write_run(pfw_reporter *reporter, const pfw_table *threads,
                            const bool *are_devices, pfw_error *error)
{
    enum {
        EVENTS = SPAN_COLUMNS,
        PROCESSES,
        HOSTS,
        RANKS
    };
    pfw_plan *plan = pfw_plan_open_table(threads);
    pfw_table *all;

    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN, .column = "min_ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "max_ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "max_end"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "count"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_DISTINCT, .column = "process"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_DISTINCT, .column = "host"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_DISTINCT, .column = "rank"});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &all, error));

    span whole = span_at(reporter, all, 0, 0);

    PFW_TRY(move_to_run_clock(reporter, &whole, error));
    pfw_reporter_row(
        reporter,
        pfw_reporter_section(reporter, (pfw_section_spec){"run", "Run", PFW_COLUMNS(RUN_COLUMNS),
                                                          .spare = {"last_ts"}}),
        (pfw_cell[]){(pfw_cell)pfw_run_describe(reporter->run)->files,
                     threads->row_count ? pfw_cell_at(all, EVENTS, 0) : 0,
                     pfw_cell_at(all, PROCESSES, 0), count_threads(threads, are_devices),
                     pfw_cell_at(all, HOSTS, 0), pfw_cell_at(all, RANKS, 0), whole.first_ns,
                     whole.last_ns, whole.length_ns});
    return PFW_OK;
}

static pfw_status write_categories(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_section_spec spec = {"categories", "Categories", .shown = 5, .hides_empty = true,
                                   .bar = "sum_dur"};
    pfw_plan *plan = pfw_plan_open_table(reporter->totals);
    pfw_table *categories;

    pfw_plan_group_by(plan, "cat");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "count", "count"});
    pfw_plan_aggregate(plan,
                       (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "sum_size", "sum_size"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "sum_dur", "sum_dur"});
    pfw_plan_sort(plan, "sum_dur", PFW_DESCENDING);
    pfw_plan_sort(plan, "count", PFW_DESCENDING);
    pfw_plan_sort(plan, "cat", PFW_ASCENDING);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &categories, error));
    pfw_reporter_section_of(reporter, spec, categories);
    return PFW_OK;
}

static pfw_status list_threads(pfw_reporter *reporter, const pfw_expression *test,
                               pfw_table **threads, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, test);

    pfw_plan_group_by_thread(plan);
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    aggregate_span(plan);
    pfw_plan_sort(plan, "sum_dur", PFW_DESCENDING);
    pfw_plan_sort(plan, "count", PFW_DESCENDING);
    pfw_plan_sort(plan, "process", PFW_ASCENDING);
    pfw_plan_sort(plan, "tid", PFW_ASCENDING);
    pfw_plan_sort(plan, "rank", PFW_ASCENDING);
    pfw_plan_sort(plan, "host", PFW_ASCENDING);
    return pfw_reporter_ask(reporter, plan, threads, error);
}

/* A thread that has events in the run's span gets the span of those. */
static pfw_status drop_stray_times(pfw_reporter *reporter, pfw_table *threads, pfw_error *error)
{
    const pfw_expression *test = pfw_reporter_keep_span(reporter, NULL);
    size_t inside = threads->column_count + BY_SPAN - PFW_THREAD_COLUMNS;
    pfw_table *both;

    if (!test)
        return PFW_OK;
    PFW_TRY(list_threads(reporter, test, &both, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, threads, both, PFW_THREAD_COLUMNS, &both, error));
    for (size_t row = 0; row < threads->row_count; row++)
        for (size_t at = 0; at < SPAN_COLUMNS && pfw_cell_at(both, inside, row) != PFW_MISSING;
             at++)
            threads->columns[BY_SPAN + at].cells[row] = pfw_cell_at(both, inside + at, row);
    return PFW_OK;
}

static void write_threads(pfw_reporter *reporter, const pfw_table *threads)
{
    const pfw_column *by = threads->columns;
    pfw_column columns[] = {by[PFW_THREAD_PROCESS], by[PFW_THREAD_RANK], by[PFW_THREAD_TID],
                            by[BY_COUNT], by[BY_SUM]};
    pfw_table shown = {columns, PFW_COUNT_OF(columns), .row_count = threads->row_count};
    pfw_cell *lengths = pfw_reporter_add_column(reporter, &shown, "span", PFW_TYPE_DURATION);

    for (size_t row = 0; lengths && row < threads->row_count; row++)
        lengths[row] = span_at(reporter, threads, BY_SPAN, row).length_ns;
    reporter->failed |= !lengths;
    pfw_reporter_section_of(
        reporter, (pfw_section_spec){"threads", "Threads", .shown = 4, .hides_empty = true},
        &shown);
}

static pfw_status make_summary(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_section_spec names = {"names", "Names", .shown = 8, .hides_empty = true,
                                    .spare = {"cat"}};
    uint64_t unselectable = reporter->left_out;
    pfw_table *threads;
    bool *are_devices;

    /* A page of every report has the findings from diagnose. */
    PFW_TRY(pfw_diagnose(
        reporter, reporter->options->everything ? 0 : FIRST_FINDINGS,
        (pfw_job_describer *[]){pfw_describe_gpus, pfw_describe_loop, pfw_describe_io, NULL},
        error));
    PFW_TRY(list_threads(reporter, NULL, &threads, error));
    PFW_TRY(fold_devices(reporter, threads, &are_devices, error));
    PFW_TRY(write_run(reporter, threads, are_devices, error));
    drop_devices(threads, are_devices);
    PFW_TRY(drop_stray_times(reporter, threads, error));
    PFW_TRY(write_categories(reporter, error));
    pfw_reporter_section_of(reporter, names, reporter->totals);
    write_threads(reporter, threads);
    pfw_reporter_warn_of_sizes(reporter);
    PFW_TRY(pfw_write_problems(reporter, error));

    /* That an aggregated row has no end takes nothing from these tables. */
    reporter->left_out = unselectable;
    pfw_reporter_note(reporter, PFW_NOTE_METHOD, "Sums count nested events at every level.");
    return PFW_OK;
}

const pfw_report_kind PFW_SUMMARY_REPORT = {
    .heading = "The run",
    .make = make_summary,
    .example = "run/ -o report.html",
};
