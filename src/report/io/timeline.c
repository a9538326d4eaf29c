/* The io report's table over time. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "report/io/tables.h"
#include "report/join.h"

enum {
    USUAL_BUCKETS = 30,
    MOST_BUCKETS = 1000000
};

enum {
    START,
    CALLS,
    READ,
    WRITTEN,
    TIME,
    TRANSFER_TIME,
    BANDWIDTH,
    COPIED,
    IOPS,
    COLUMN_COUNT
};

/* The least of 1, 2 or 5 times a power of ten that cuts the span into few enough buckets. */
static int64_t round_bucket(pfw_wide span_ns)
{
    static const int64_t steps[] = {1, 2, 5};

    for (int64_t power = 1;; power *= 10)
        for (size_t at = 0; at < PFW_COUNT_OF(steps); at++)
            if ((pfw_wide)power * steps[at] * USUAL_BUCKETS > span_ns)
                return power * steps[at];
}

/* By start and op: what spreading the calls that cross an edge adds to the time of those that start
 * there. The calls of one category follow each other on a thread, so their busy is their time. */
static pfw_status spread_time(const pfw_io_report *io, int64_t bucket_ns, pfw_table **moved,
                              pfw_error *error)
{
    pfw_reporter *reporter = io->reporter;
    const char *crosses = pfw_reporter_format(
        reporter,
        PFW_IS_IO " and (kind == aggregated or start %% %" PRId64 "ns + dur > %" PRId64 "ns%s%s)",
        bucket_ns, bucket_ns, io->clip.cuts_events ? " or dur > " : "",
        io->clip.cuts_events ? io->clip.time : "");

    return pfw_reporter_ask(
        reporter,
        PFW_STAGES(
            pfw_reporter_plan(reporter, pfw_reporter_keep_span(reporter, NULL)),
            {.where = crosses,
             .bucket_ns = bucket_ns,
             .group_by = "run_dir,process,rank,tid,cat,op",
             .aggregates = "whole=sum(dur),inside=busy"},
            {.group_by = "start,op", .aggregates = "moved=sum(inside - coalesce(whole, 0))"}),
        moved, error);
}

static pfw_status sum_buckets(const pfw_io_report *io, int64_t bucket_ns, pfw_table **sums,
                              pfw_error *error)
{
    const pfw_stage by_op = {.where = PFW_IS_IO,
                             .bucket_ns = bucket_ns,
                             .group_by = "op",
                             .aggregates = "calls=count,whole=sum(dur),rate=bandwidth,pace=iops"};
    const pfw_stage stages[] = {
        {.fields = "start,op,calls,rate,pace,time=coalesce(whole + moved, whole, moved)"},
        {.group_by = "start",
         .aggregates =
             "calls=sum(calls),read=sum(if(op == read, rate)),written=sum(if(op == write, rate)),"
             "time=sum(time),transfer_time=sum(if(op in (read, write, copy), time)),"
             "bandwidth=sum(rate),copied=sum(if(op == copy, rate)),iops=sum(pace)",
         .sort = "start"}};
    pfw_reporter *reporter = io->reporter;
    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_reporter_keep_span(reporter, NULL));
    pfw_table *moved;

    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(plan, by_op), sums, error));
    PFW_TRY(spread_time(io, bucket_ns, &moved, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, *sums, moved, 2, sums, error));
    return pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(*sums), stages[0], stages[1]),
                            sums, error);
}

/* Turns each bucket's bandwidth into its bytes. The running total is what is rounded, so that they
 * add up to the bytes of the calls. */
static void convert_to_bytes(pfw_reporter *reporter, const pfw_time_axis *axis, pfw_table *sums,
                             size_t column)
{
    pfw_cell *cells = sums->columns[column].cells;
    long double total = 0;

    for (size_t row = 0; row < sums->row_count; row++) {
        pfw_wide before = (pfw_wide)roundl(total);

        if (cells[row] == PFW_MISSING)
            continue;
        total += (long double)pfw_cell_real(cells[row]) *
                 pfw_time_axis_length(axis, pfw_cell_at(sums, START, row)) / PFW_SECOND_NS;
        cells[row] = pfw_reporter_number(reporter, (pfw_wide)roundl(total) - before);
    }
    sums->columns[column].type = PFW_TYPE_BYTES;
}

/* A sum of rates has the rounding errors of each. Where it stands for a whole amount, that is
 * divided once instead, so 0.2 and 0.4 give 0.6. */
static void divide_once(const pfw_time_axis *axis, pfw_table *sums, size_t column)
{
    const double most_error = 4 * DBL_EPSILON; /* half of one for each op, and for each step here */
    pfw_cell *cells = sums->columns[column].cells;

    for (size_t row = 0; row < sums->row_count; row++) {
        double length_ns = (double)pfw_time_axis_length(axis, pfw_cell_at(sums, START, row));
        double amount = pfw_cell_real(cells[row]) * length_ns / PFW_SECOND_NS;

        if (amount > 0 && fabs(amount - round(amount)) <= most_error * amount)
            cells[row] = pfw_cell_from_real(round(amount) * PFW_SECOND_NS / length_ns);
    }
}

/* A pause in I/O is a result too, so empty buckets get their rows. Those outside the windows do
 * not. */
static void add_buckets(pfw_reporter *reporter, const pfw_time_axis *axis, const pfw_table *sums,
                        pfw_table *table)
{
    pfw_cell cells[COLUMN_COUNT];

    for (size_t row = 0; row < sums->row_count; row++) {
        pfw_cell start_ns = pfw_cell_at(sums, START, row);

        if (pfw_time_axis_length(axis, start_ns) == 0)
            continue;
        for (size_t at = READ; at < COLUMN_COUNT; at++)
            cells[at] = PFW_MISSING;
        cells[CALLS] = 0;
        while (table->row_count > 0 && (cells[START] += axis->bucket_ns) < start_ns)
            if (pfw_time_axis_length(axis, cells[START]) > 0)
                pfw_reporter_row(reporter, table, cells);

        for (size_t at = 0; at < COLUMN_COUNT; at++)
            cells[at] = pfw_cell_at(sums, at, row);
        pfw_reporter_row(reporter, table, cells);
    }
}

/* By default no shorter than an aggregated row, which tells nothing finer. */
static pfw_status choose_bucket(const pfw_io_report *io, int64_t *bucket_ns, pfw_error *error)
{
    pfw_reporter *reporter = io->reporter;
    pfw_span span;

    PFW_TRY(pfw_clip_span(reporter, &io->clip, pfw_expr_has(&reporter->tests, "op"), NULL, &span,
                          error));

    pfw_wide span_ns = PFW_MAX((pfw_wide)span.bounds.end_ns - span.bounds.begin_ns - 1, 0);

    *bucket_ns = PFW_MAX(round_bucket(span_ns), PFW_MICROSECOND_NS);
    if (span.has_aggregated_rows && io->clip.axis.row_ns > *bucket_ns)
        *bucket_ns = io->clip.axis.row_ns;
    if (reporter->options->bucket_ns > 0)
        *bucket_ns = reporter->options->bucket_ns;
    if (span_ns >= (pfw_wide)*bucket_ns * MOST_BUCKETS)
        return pfw_fail(error, PFW_USAGE,
                        "--bucket %s cuts %s into over a million rows; use a longer one, or --ts",
                        pfw_human_time((double)*bucket_ns).text,
                        pfw_human_time((double)span_ns).text);
    return PFW_OK;
}

pfw_status pfw_io_write_timeline(const pfw_io_report *io, pfw_error *error)
{
    pfw_section_spec spec = {"timeline",
                             .bar = "bandwidth",
                             .chart = PFW_CHART_COLUMNS,
                             .series = {"bandwidth"},
                             .spare = {"transfer_time", "iops"},
                             .hides_empty = true};
    pfw_reporter *reporter = io->reporter;
    pfw_time_axis axis = io->clip.axis;
    pfw_table *sums;

    PFW_TRY(choose_bucket(io, &axis.bucket_ns, error));
    PFW_TRY(sum_buckets(io, axis.bucket_ns, &sums, error));
    convert_to_bytes(reporter, &axis, sums, READ);
    convert_to_bytes(reporter, &axis, sums, WRITTEN);
    convert_to_bytes(reporter, &axis, sums, COPIED);
    divide_once(&axis, sums, BANDWIDTH);
    divide_once(&axis, sums, IOPS);

    spec.title = pfw_reporter_format(reporter, "Bandwidth over time, in steps of %s",
                                     pfw_human_time((double)axis.bucket_ns).text);
    spec.columns = sums->columns;
    spec.column_count = COLUMN_COUNT;

    pfw_table *table = pfw_reporter_section(reporter, spec);

    if (table && io->knows_interval)
        add_buckets(reporter, &axis, sums, table);
    return PFW_OK;
}
