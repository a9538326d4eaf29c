/* Calls, bytes, time and bandwidth of I/O: by kind, operation, rank, file, size and time. */
#include <math.h>

#include "base/clock.h"
#include "exec/aggregate/time_axis.h"
#include "report/bins.h"
#include "report/makers.h"

#define FILE_CALLS (PFW_ROLES_OF_IO | PFW_ROLE(NAMESPACE))
#define METADATA_CALLS (PFW_ROLE(ACCESS) | PFW_ROLE(NAMESPACE))

enum {
    USUAL_BUCKETS = 30,
    MOST_BUCKETS = 1000000
};

/* The columns of a breakdown by one key.  */
enum {
    KEY,
    CALLS,
    READ_BYTES,
    WRITTEN_BYTES,
    TIME,
    TRANSFER_TIME,
    BANDWIDTH,
    COPIED_BYTES,
    BREAKDOWN_COLUMNS
};

/* The columns of the sums behind it, after the key. */
enum {
    SUM_CALLS = 1,
    SUM_TIME,
    SUM_BYTES
};

/* The calls that pass a test, by a field or, with an axis, by buckets of start. */
typedef struct {
    const pfw_expression *test;
    const char *key;
    const pfw_time_axis *axis;
} breakdown;

static const char *kind_of(pfw_role role)
{
    switch (role) {
    case PFW_ROLE_READ:
        return "read";
    case PFW_ROLE_WRITE:
        return "write";
    case PFW_ROLE_COPY:
        return "copy";
    case PFW_ROLE_LIBRARY:
        return "library";
    case PFW_ROLE_SYNC:
        return "sync";
    case PFW_ROLE_ACCESS:
    case PFW_ROLE_NAMESPACE:
        return "metadata";
    default:
        return "other";
    }
}

static void note_totals(pfw_reporter *reporter, pfw_cell all_ns)
{
    static const char *const verbs[] = {"Read", "Wrote", "Copied"};
    pfw_cell metadata_ns = pfw_role_total(reporter, METADATA_CALLS, PFW_TOTAL_TIME);

    for (pfw_role role = PFW_ROLE_READ; role <= PFW_ROLE_COPY; role++) {
        pfw_cell bytes = pfw_role_total(reporter, 1U << role, PFW_TOTAL_BYTES);
        double time_ns =
            pfw_reporter_real(reporter, pfw_role_total(reporter, 1U << role, PFW_TOTAL_TIME));
        double calls =
            pfw_reporter_real(reporter, pfw_role_total(reporter, 1U << role, PFW_TOTAL_CALLS));
        double size = pfw_reporter_real(reporter, bytes);

        if (bytes != PFW_MISSING && time_ns > 0)
            pfw_reporter_note(reporter, PFW_NOTE_FINDING, "%s %s, %s a call, at %s.",
                              verbs[role - PFW_ROLE_READ], pfw_human_bytes(size).text,
                              pfw_human_bytes(size / calls).text,
                              pfw_human_bandwidth(size / time_ns * PFW_SECOND_NS).text);
    }
    if (pfw_reporter_real(reporter, all_ns) > 0 && metadata_ns != PFW_MISSING)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "Metadata calls take %.0f%% of the %s spent in I/O.",
                          pfw_cell_real(pfw_reporter_ratio(reporter, metadata_ns, all_ns, 100)),
                          pfw_reporter_time(reporter, all_ns).text);
}

static void write_kinds(pfw_reporter *reporter)
{
    static const pfw_column columns[] = {
        {.name = "kind", .type = PFW_TYPE_TEXT},
        {.name = "calls", .type = PFW_TYPE_COUNT},
        {.name = "bytes", .type = PFW_TYPE_BYTES},
        {.name = "bandwidth", .type = PFW_TYPE_BANDWIDTH},
        {.name = "time", .type = PFW_TYPE_DURATION},
        {.name = "time_percent", .type = PFW_TYPE_REAL},
    };
    pfw_table *table =
        pfw_reporter_section(reporter, (pfw_section_spec){"kinds", "Data against metadata",
                                                          PFW_COLUMNS(columns), .bar = "time"});
    pfw_cell all_ns = pfw_role_total(reporter, FILE_CALLS, PFW_TOTAL_TIME);

    for (pfw_role role = PFW_ROLE_READ; role <= PFW_ROLE_ACCESS; role++) {
        pfw_roles roles = role == PFW_ROLE_ACCESS ? METADATA_CALLS : 1U << role;
        pfw_cell calls = pfw_role_total(reporter, roles, PFW_TOTAL_CALLS);
        pfw_cell bytes = pfw_role_total(reporter, roles, PFW_TOTAL_BYTES);
        pfw_cell time_ns = pfw_role_total(reporter, roles, PFW_TOTAL_TIME);

        if (calls != PFW_MISSING)
            pfw_reporter_row(
                reporter, table,
                (pfw_cell[]){pfw_reporter_text(reporter, kind_of(role)), calls, bytes,
                             pfw_reporter_ratio(reporter, bytes, time_ns, PFW_SECOND_NS), time_ns,
                             pfw_reporter_ratio(reporter, time_ns, all_ns, 100)});
    }
    note_totals(reporter, all_ns);
}

static void write_operations(pfw_reporter *reporter)
{
    static const pfw_column columns[] = {
        {.name = "cat", .type = PFW_TYPE_TEXT},
        {.name = "name", .type = PFW_TYPE_TEXT},
        {.name = "kind", .type = PFW_TYPE_TEXT},
        {.name = "calls", .type = PFW_TYPE_COUNT},
        {.name = "bytes", .type = PFW_TYPE_BYTES},
        {.name = "time", .type = PFW_TYPE_DURATION},
        {.name = "mean", .type = PFW_TYPE_DURATION},
        {.name = "bandwidth", .type = PFW_TYPE_BANDWIDTH},
    };
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"operations", "Operations", PFW_COLUMNS(columns), .shown = 12,
                                     .spare = {"cat"}});
    const pfw_table *totals = reporter->totals;

    for (size_t row = 0; row < totals->row_count; row++) {
        pfw_role role = pfw_totals_role(reporter, row);
        pfw_cell cat = pfw_cell_at(totals, PFW_TOTALS_CAT, row);
        pfw_cell bytes = pfw_cell_at(totals, PFW_TOTALS_SUM_SIZE, row);
        pfw_cell time_ns = pfw_cell_at(totals, PFW_TOTALS_SUM_DUR, row);

        if (role >= PFW_ROLE_READ)
            pfw_reporter_row(
                reporter, table,
                (pfw_cell[]){cat, pfw_cell_at(totals, PFW_TOTALS_NAME, row),
                             pfw_reporter_text(reporter, kind_of(role)),
                             pfw_cell_at(totals, PFW_TOTALS_COUNT, row), bytes, time_ns,
                             pfw_cell_at(totals, PFW_TOTALS_MEAN_DUR, row),
                             pfw_reporter_ratio(reporter, bytes, time_ns, PFW_SECOND_NS)});
    }
}

/* Turns each bucket's bandwidth into its bytes. The running total is what is rounded, so that they
 * add up to the bytes of the calls. */
static void convert_to_bytes(pfw_reporter *reporter, const pfw_time_axis *axis, pfw_table *sums)
{
    pfw_cell *cells = sums->columns[SUM_BYTES].cells;
    long double total = 0;

    for (size_t row = 0; row < sums->row_count; row++) {
        pfw_wide before = (pfw_wide)roundl(total);

        if (cells[row] == PFW_MISSING)
            continue;
        total += (long double)pfw_cell_real(cells[row]) *
                 pfw_time_axis_length(axis, pfw_cell_at(sums, KEY, row)) / PFW_SECOND_NS;
        cells[row] = pfw_reporter_number(reporter, (pfw_wide)roundl(total) - before);
    }
    sums->columns[SUM_BYTES].type = PFW_TYPE_BYTES;
}

/* In the order of the keys. */
static pfw_status sum_calls(pfw_reporter *reporter, breakdown by, pfw_roles roles, pfw_table **sums,
                            pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, by.test);

    pfw_plan_filter(plan, pfw_reporter_roles(reporter, roles));
    if (by.axis)
        pfw_plan_group_by_bucket(plan, by.key, by.axis->bucket_ns);
    else
        pfw_plan_group_by(plan, by.key);
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    if (by.axis)
        pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_BANDWIDTH});
    else if (roles != FILE_CALLS)
        pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "size"});
    pfw_plan_sort(plan, by.key, PFW_ASCENDING);
    PFW_TRY(pfw_reporter_ask(reporter, plan, sums, error));
    if (by.axis)
        convert_to_bytes(reporter, by.axis, *sums);
    return PFW_OK;
}

static pfw_table *open_breakdown(pfw_reporter *reporter, pfw_section_spec spec,
                                 const pfw_column *key)
{
    const pfw_column columns[BREAKDOWN_COLUMNS] = {
        {.name = key->name, .type = key->type},
        {.name = "calls", .type = PFW_TYPE_COUNT},
        {.name = "read", .type = PFW_TYPE_BYTES},
        {.name = "written", .type = PFW_TYPE_BYTES},
        {.name = "time", .type = PFW_TYPE_DURATION},
        {.name = "transfer_time", .type = PFW_TYPE_DURATION},
        {.name = "bandwidth", .type = PFW_TYPE_BANDWIDTH},
        {.name = "copied", .type = PFW_TYPE_BYTES},
    };

    spec.hides_empty = true;
    spec.spare[0] = "transfer_time";
    spec.columns = columns;
    spec.column_count = BREAKDOWN_COLUMNS;
    return pfw_reporter_section(reporter, spec);
}

static void add_key(pfw_reporter *reporter, pfw_table *table, pfw_cell key, pfw_cell calls,
                    pfw_cell time_ns)
{
    pfw_reporter_row(reporter, table,
                     (pfw_cell[]){key, calls, PFW_MISSING, PFW_MISSING, time_ns, PFW_MISSING,
                                  PFW_MISSING, PFW_MISSING});
}

/* A pause in I/O is a result too, so empty buckets get their rows. */
static void add_keys(pfw_reporter *reporter, pfw_table *table, const pfw_table *sums,
                     int64_t bucket_ns)
{
    const pfw_cell *keys = sums->columns[KEY].cells;

    for (size_t row = 0; row < sums->row_count; row++) {
        if (bucket_ns && row > 0)
            for (pfw_cell start_ns = keys[row - 1] + bucket_ns; start_ns < keys[row];
                 start_ns += bucket_ns)
                add_key(reporter, table, start_ns, 0, PFW_MISSING);
        add_key(reporter, table, keys[row], pfw_cell_at(sums, SUM_CALLS, row),
                pfw_cell_at(sums, SUM_TIME, row));
    }
}

/* The sums have some of the table's keys, in the same order. Bandwidth gathers the bytes. */
static void add_transfers(pfw_reporter *reporter, pfw_table *table, size_t column,
                          const pfw_table *sums)
{
    pfw_column *columns = table->columns;
    size_t next = 0;

    for (size_t row = 0; row < table->row_count && next < sums->row_count; row++) {
        if (columns[KEY].cells[row] != pfw_cell_at(sums, KEY, next))
            continue;
        columns[column].cells[row] = pfw_cell_at(sums, SUM_BYTES, next);
        pfw_reporter_add(reporter, &columns[BANDWIDTH].cells[row], columns[column].cells[row]);
        pfw_reporter_add(reporter, &columns[TRANSFER_TIME].cells[row],
                         pfw_cell_at(sums, SUM_TIME, next++));
    }
}

/* Buckets come in order, with bandwidth over their width. Other keys come by their time, with
 * bandwidth over the time in transfers. */
static pfw_status write_breakdown(pfw_reporter *reporter, breakdown by, pfw_section_spec spec,
                                  pfw_error *error)
{
    static const size_t byte_columns[] = {READ_BYTES, WRITTEN_BYTES, COPIED_BYTES};
    pfw_table *sums;

    PFW_TRY(sum_calls(reporter, by, FILE_CALLS, &sums, error));

    pfw_table *table = open_breakdown(reporter, spec, &sums->columns[KEY]);

    if (!table)
        return pfw_fail_memory(error);
    add_keys(reporter, table, sums, by.axis ? by.axis->bucket_ns : 0);
    for (pfw_role role = PFW_ROLE_READ; role <= PFW_ROLE_COPY; role++) {
        if (!(reporter->roles & 1U << role))
            continue;
        PFW_TRY(sum_calls(reporter, by, 1U << role, &sums, error));
        add_transfers(reporter, table, byte_columns[role - PFW_ROLE_READ], sums);
    }

    for (size_t row = 0; row < table->row_count; row++) {
        pfw_cell *bandwidth = &table->columns[BANDWIDTH].cells[row];
        pfw_cell over_ns =
            by.axis ? (pfw_cell)pfw_time_axis_length(by.axis, pfw_cell_at(table, KEY, row))
                    : pfw_cell_at(table, TRANSFER_TIME, row);

        *bandwidth = pfw_reporter_ratio(reporter, *bandwidth, over_ns, PFW_SECOND_NS);
    }
    return by.axis ? PFW_OK : pfw_reporter_sort(reporter, table, TIME, PFW_DESCENDING, error);
}

/* The least of 1, 2 or 5 times a power of ten that cuts the span into few enough buckets. */
static int64_t round_bucket(pfw_wide span_ns)
{
    static const int64_t steps[] = {1, 2, 5};

    for (int64_t power = 1;; power *= 10)
        for (size_t at = 0; at < PFW_COUNT_OF(steps); at++)
            if ((pfw_wide)power * steps[at] * USUAL_BUCKETS > span_ns)
                return power * steps[at];
}

/* The least or the most of a field of the calls that pass, or PFW_MISSING. */
static pfw_status find_extreme(pfw_reporter *reporter, const pfw_expression *test,
                               pfw_aggregation extreme, int64_t *time_ns, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, test);
    pfw_table *answer;

    pfw_plan_filter(plan, pfw_reporter_roles(reporter, FILE_CALLS));
    if (strcmp(extreme.column, "end") == 0) /* which an aggregated row lacks */
        pfw_plan_filter(
            plan, pfw_expr_not(&reporter->tests,
                               pfw_expr_is(&reporter->tests, "kind", PFW_LITERAL("aggregated"))));
    pfw_plan_aggregate(plan, extreme);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &answer, error));
    *time_ns = answer->row_count ? pfw_cell_at(answer, 0, 0) : PFW_MISSING;
    return PFW_OK;
}

/* From the first start to the last moment that a call covers inside the windows. */
static pfw_status find_span(pfw_reporter *reporter, breakdown by, pfw_wide *span_ns,
                            pfw_error *error)
{
    static const pfw_aggregation extremes[] = {{PFW_AGGREGATE_MIN, .column = "ts"},
                                               {PFW_AGGREGATE_MAX, .column = "ts"},
                                               {PFW_AGGREGATE_MAX, .column = "end"}};
    const pfw_intervals *windows = &by.axis->windows;
    int64_t times_ns[PFW_COUNT_OF(extremes)];

    for (size_t at = 0; at < PFW_COUNT_OF(extremes); at++)
        PFW_TRY(find_extreme(reporter, by.test, extremes[at], &times_ns[at], error));

    pfw_wide end_ns = PFW_MAX((pfw_wide)times_ns[1] + by.axis->row_ns, times_ns[2]);

    end_ns =
        PFW_MIN(end_ns, windows->count ? windows->items[windows->count - 1].end_ns : INT64_MIN);
    *span_ns = times_ns[0] == PFW_MISSING ? 0 : PFW_MAX(end_ns - 1, times_ns[1]) - times_ns[0];
    return PFW_OK;
}

static pfw_status write_buckets(pfw_reporter *reporter, pfw_time_axis *axis, pfw_error *error)
{
    pfw_section_spec spec = {"timeline", .bar = "bandwidth", .chart = PFW_CHART_COLUMNS,
                             .series = {"bandwidth"}};
    breakdown by = {pfw_reporter_keep_span(reporter, NULL), "start", axis};
    pfw_wide span_ns;

    PFW_TRY(find_span(reporter, by, &span_ns, error));
    axis->bucket_ns =
        reporter->options->bucket_ns ? reporter->options->bucket_ns : round_bucket(span_ns);
    if (span_ns / axis->bucket_ns >= MOST_BUCKETS)
        return pfw_fail(error, PFW_USAGE,
                        "--bucket %s cuts %s into over a million rows; use a longer one, or --ts",
                        pfw_human_time((double)axis->bucket_ns).text,
                        pfw_human_time((double)span_ns).text);

    spec.title = pfw_reporter_format(reporter, "Bandwidth over time, in steps of %s",
                                     pfw_human_time((double)axis->bucket_ns).text);
    return write_breakdown(reporter, by, spec, error);
}

static pfw_status write_over_time(pfw_reporter *reporter, pfw_error *error)
{
    pfw_time_axis axis;
    pfw_status status =
        pfw_time_axis_start(&axis, pfw_run_describe(reporter->run), reporter->options->selection)
            ? write_buckets(reporter, &axis, error)
            : pfw_fail_memory(error);

    free(axis.windows.items);
    return status;
}

static pfw_status write_sizes(pfw_reporter *reporter, pfw_error *error)
{
    static const pfw_column columns[] = {
        {.name = "from", .type = PFW_TYPE_BYTES},
        {.name = "to", .type = PFW_TYPE_BYTES},
        {.name = "reads", .type = PFW_TYPE_COUNT},
        {.name = "writes", .type = PFW_TYPE_COUNT},
    };
    const pfw_roles roles[] = {PFW_ROLE(READ), PFW_ROLE(WRITE)};
    pfw_histogram bins[PFW_COUNT_OF(roles)];

    for (size_t at = 0; at < PFW_COUNT_OF(roles); at++)
        PFW_TRY(pfw_bins_count(reporter, pfw_reporter_roles(reporter, roles[at]), "size", &bins[at],
                               error));
    pfw_bins_write(
        reporter,
        pfw_reporter_section(
            reporter, (pfw_section_spec){"sizes", "Transfer sizes", PFW_COLUMNS(columns),
                                         .chart = PFW_CHART_BINS, .series = {"reads", "writes"}}),
        bins);
    return PFW_OK;
}

pfw_status pfw_make_io(pfw_reporter *reporter, pfw_error *error)
{
    const breakdown by_rank = {.key = "rank"};
    const breakdown by_file = {pfw_expr_has(&reporter->tests, "file"), .key = "file"};

    write_kinds(reporter);
    write_operations(reporter);
    PFW_TRY(write_breakdown(reporter, by_rank, (pfw_section_spec){"ranks", "Ranks", .shown = 8},
                            error));
    PFW_TRY(write_breakdown(reporter, by_file, (pfw_section_spec){"files", "Files", .shown = 10},
                            error));
    PFW_TRY(write_sizes(reporter, error));
    PFW_TRY(write_over_time(reporter, error));

    pfw_reporter_warn_of_sizes(reporter);
    if (reporter->roles & FILE_CALLS)
        pfw_reporter_note(
            reporter, PFW_NOTE_METHOD,
            "Times are sums over POSIX and STDIO calls, and bandwidth is bytes over the "
            "time in transfers: what one thread sees. Over time it is the whole "
            "job's bytes over the step, with a call's bytes spread evenly over its duration.");
    else
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "%s", PFW_NO_IO_CALLS);
    return PFW_OK;
}
