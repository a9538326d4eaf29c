/* Calls, bytes, time and bandwidth of I/O: by kind, operation, rank, file, size and time. */
#include "base/clock.h"
#include "report/bins.h"
#include "report/makers.h"

#define TRANSFERS (PFW_ROLE(READ) | PFW_ROLE(WRITE) | PFW_ROLE(COPY))
#define FILE_CALLS (PFW_ROLES_OF_IO | PFW_ROLE(NAMESPACE))
#define METADATA_CALLS (PFW_ROLE(ACCESS) | PFW_ROLE(NAMESPACE))

enum {
    USUAL_BUCKETS = 30,
    MOST_BUCKETS = 1000000
};

/* The columns of a breakdown by one key. In the plan's answer, bandwidth still holds the bytes. */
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

/* Each is the sum of an aggregate over the calls of some roles. */
static const struct {
    pfw_column column;
    const char *aggregate;
    pfw_roles roles;
} SUMS[BREAKDOWN_COLUMNS] = {
    [CALLS] = {{"calls", PFW_TYPE_COUNT}, "count", FILE_CALLS},
    [READ_BYTES] = {{"read", PFW_TYPE_BYTES}, "sum_size", PFW_ROLE(READ)},
    [WRITTEN_BYTES] = {{"written", PFW_TYPE_BYTES}, "sum_size", PFW_ROLE(WRITE)},
    [TIME] = {{"time", PFW_TYPE_DURATION}, "sum_dur", FILE_CALLS},
    [TRANSFER_TIME] = {{"transfer_time", PFW_TYPE_DURATION}, "sum_dur", TRANSFERS},
    [BANDWIDTH] = {{"bandwidth", PFW_TYPE_BANDWIDTH}, "sum_size", TRANSFERS},
    [COPIED_BYTES] = {{"copied", PFW_TYPE_BYTES}, "sum_size", PFW_ROLE(COPY)},
};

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

static bool add_sum_inputs(pfw_reporter *reporter, pfw_table *groups)
{
    const pfw_cell *roles = pfw_reporter_add_roles(reporter, groups);

    for (size_t at = CALLS; roles && at < BREAKDOWN_COLUMNS; at++) {
        pfw_column from = *pfw_column_named(groups, SUMS[at].aggregate);
        pfw_cell *cells =
            pfw_reporter_add_column(reporter, groups, SUMS[at].column.name, from.type);

        if (!cells)
            return false;
        for (size_t row = 0; row < groups->row_count; row++)
            cells[row] = SUMS[at].roles & 1U << roles[row] ? from.cells[row] : PFW_MISSING;
    }
    return roles != NULL;
}

/* Finishes a plan that has its one key. Steps of time come in order, and others by their time. */
static pfw_status break_down(pfw_reporter *reporter, pfw_plan *plan, pfw_table **sums,
                             pfw_error *error)
{
    pfw_table *answer;

    pfw_plan_group_by(plan, "cat");
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "size"});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &answer, error));

    pfw_table groups = *answer;
    pfw_column key = groups.columns[KEY];

    if (!add_sum_inputs(reporter, &groups))
        return pfw_fail_memory(error);

    plan = pfw_plan_open_table(&groups);
    pfw_plan_filter(plan, pfw_expr_has(&reporter->tests, "calls"));
    pfw_plan_group_by(plan, key.name);
    for (size_t at = CALLS; at < BREAKDOWN_COLUMNS; at++)
        pfw_plan_aggregate(plan,
                           (pfw_aggregation){PFW_AGGREGATE_SUM, .column = SUMS[at].column.name,
                                             SUMS[at].column.name});
    if (!pfw_type_is_time(key.type))
        pfw_plan_sort(plan, "time", PFW_DESCENDING);
    pfw_plan_sort(plan, key.name, PFW_ASCENDING);
    return pfw_reporter_ask(reporter, plan, sums, error);
}

static pfw_table *open_breakdown(pfw_reporter *reporter, pfw_section_spec spec,
                                 const pfw_table *sums)
{
    pfw_column columns[BREAKDOWN_COLUMNS] = {
        {sums->columns[KEY].name, .type = sums->columns[KEY].type}};

    for (size_t at = CALLS; at < BREAKDOWN_COLUMNS; at++)
        columns[at] = SUMS[at].column;
    spec.hides_empty = true;
    spec.spare[0] = "transfer_time";
    spec.columns = columns;
    spec.column_count = BREAKDOWN_COLUMNS;
    return pfw_reporter_section(reporter, spec);
}

static void add_sums(pfw_reporter *reporter, pfw_table *table, const pfw_table *sums, size_t row,
                     pfw_cell over_ns)
{
    pfw_cell cells[BREAKDOWN_COLUMNS];

    for (size_t at = 0; at < BREAKDOWN_COLUMNS; at++)
        cells[at] = pfw_cell_at(sums, at, row);
    cells[BANDWIDTH] = pfw_reporter_ratio(reporter, cells[BANDWIDTH], over_ns, PFW_SECOND_NS);
    pfw_reporter_row(reporter, table, cells);
}

static pfw_status write_by(pfw_reporter *reporter, const pfw_expression *test, const char *key,
                           pfw_section_spec spec, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, test);
    pfw_table *sums;

    pfw_plan_group_by(plan, key);
    PFW_TRY(break_down(reporter, plan, &sums, error));

    pfw_table *table = open_breakdown(reporter, spec, sums);

    for (size_t row = 0; row < sums->row_count; row++)
        add_sums(reporter, table, sums, row, pfw_cell_at(sums, TRANSFER_TIME, row));
    return PFW_OK;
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

static pfw_status choose_bucket(pfw_reporter *reporter, const pfw_expression *test,
                                int64_t *bucket_ns, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, test);
    pfw_wide span_ns = 0;
    pfw_table *ends;

    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN, .column = "ts"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "ts"});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &ends, error));
    if (ends->row_count > 0)
        span_ns = (pfw_wide)pfw_cell_at(ends, 1, 0) - pfw_cell_at(ends, 0, 0);
    *bucket_ns =
        reporter->options->bucket_ns ? reporter->options->bucket_ns : round_bucket(span_ns);
    if (span_ns / *bucket_ns >= MOST_BUCKETS)
        return pfw_fail(error, PFW_USAGE,
                        "--bucket %s cuts %s into over a million rows; use a longer one, or --ts",
                        pfw_human_time((double)*bucket_ns).text,
                        pfw_human_time((double)span_ns).text);
    return PFW_OK;
}

static pfw_status write_over_time(pfw_reporter *reporter, const pfw_expression *test,
                                  pfw_error *error)
{
    pfw_section_spec spec = {"timeline", .bar = "bandwidth", .chart = PFW_CHART_COLUMNS,
                             .series = {"bandwidth"}};
    int64_t bucket_ns;
    pfw_table *sums;

    PFW_TRY(choose_bucket(reporter, test, &bucket_ns, error));

    pfw_plan *plan = pfw_reporter_plan(reporter, test);

    pfw_plan_group_by_bucket(plan, "start", bucket_ns);
    PFW_TRY(break_down(reporter, plan, &sums, error));
    spec.title = pfw_reporter_format(reporter, "Bandwidth over time, in steps of %s",
                                     pfw_human_time((double)bucket_ns).text);

    pfw_table *table = open_breakdown(reporter, spec, sums);
    const pfw_cell *starts = sums->columns[KEY].cells;

    for (size_t row = 0; row < sums->row_count; row++) {
        /* A pause in I/O is a result too, so empty buckets get their rows. */
        for (pfw_cell start_ns = row ? starts[row - 1] + bucket_ns : starts[0];
             start_ns < starts[row]; start_ns += bucket_ns)
            pfw_reporter_row(reporter, table,
                             (pfw_cell[]){start_ns, 0, PFW_MISSING, PFW_MISSING, PFW_MISSING,
                                          PFW_MISSING, PFW_MISSING, PFW_MISSING});
        add_sums(reporter, table, sums, row, bucket_ns);
    }
    return PFW_OK;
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
    const pfw_expression *calls = pfw_reporter_roles(reporter, FILE_CALLS);
    const pfw_expression *on_files =
        pfw_expr_and(&reporter->tests, calls, pfw_expr_has(&reporter->tests, "file"));

    write_kinds(reporter);
    write_operations(reporter);
    PFW_TRY(
        write_by(reporter, calls, "rank", (pfw_section_spec){"ranks", "Ranks", .shown = 8}, error));
    PFW_TRY(write_by(reporter, on_files, "file", (pfw_section_spec){"files", "Files", .shown = 10},
                     error));
    PFW_TRY(write_sizes(reporter, error));
    PFW_TRY(write_over_time(reporter, pfw_reporter_keep_span(reporter, calls), error));

    pfw_reporter_warn_of_sizes(reporter);
    if (reporter->roles & FILE_CALLS)
        pfw_reporter_note(
            reporter, PFW_NOTE_METHOD,
            "Times are sums over POSIX and STDIO calls, and bandwidth is bytes over the "
            "time in transfers: what one thread sees. Over time it is the whole "
            "job's bytes over the step, each call counted where it starts.");
    else
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "%s", PFW_NO_IO_CALLS);
    return PFW_OK;
}
