/* Calls, bytes, time and bandwidth of I/O: by kind, operation, rank, file, size and time. */
#include "base/clock.h"
#include "report/bins.h"
#include "report/makers.h"

#define TRANSFERS (PFW_ROLE(READ) | PFW_ROLE(WRITE) | PFW_ROLE(COPY))
#define FILE_CALLS (PFW_ROLES_OF_IO | PFW_ROLE(NAMESPACE))

enum {
    USUAL_BUCKETS = 30,
    MOST_BUCKETS = 1000000
};

/* The columns of a breakdown by one key. */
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

/* The columns of the groups behind it. */
enum {
    BY_KEY,
    BY_CAT,
    BY_NAME,
    BY_COUNT,
    BY_DUR,
    BY_SIZE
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

static void note_totals(pfw_reporter *reporter, pfw_cell metadata_ns, pfw_cell all_ns)
{
    static const char *const verbs[] = {"Read", "Wrote", "Copied"};

    for (pfw_role role = PFW_ROLE_READ; role <= PFW_ROLE_COPY; role++) {
        pfw_cell bytes = pfw_role_total(reporter, role, PFW_TOTALS_SUM_SIZE);
        double time_ns =
            pfw_reporter_real(reporter, pfw_role_total(reporter, role, PFW_TOTALS_SUM_DUR));
        double calls =
            pfw_reporter_real(reporter, pfw_role_total(reporter, role, PFW_TOTALS_COUNT));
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
    enum {
        KIND_CALLS = 1,
        KIND_BYTES,
        KIND_BANDWIDTH,
        KIND_TIME,
        KIND_PERCENT,
        METADATA = PFW_ROLE_ACCESS - PFW_ROLE_READ
    };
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
    pfw_cell rows[METADATA + 1][PFW_COUNT_OF(columns)];
    pfw_cell all_ns = PFW_MISSING;

    for (pfw_role role = PFW_ROLE_READ; role <= PFW_ROLE_NAMESPACE; role++) {
        pfw_cell *row = rows[PFW_MIN(role - PFW_ROLE_READ, METADATA)];
        pfw_cell time_ns = pfw_role_total(reporter, role, PFW_TOTALS_SUM_DUR);

        if (role != PFW_ROLE_NAMESPACE)
            row[KIND_CALLS] = row[KIND_TIME] = PFW_MISSING;
        row[0] = pfw_reporter_text(reporter, kind_of(role));
        row[KIND_BYTES] = pfw_role_total(reporter, role, PFW_TOTALS_SUM_SIZE);
        pfw_reporter_add(reporter, &row[KIND_CALLS],
                         pfw_role_total(reporter, role, PFW_TOTALS_COUNT));
        pfw_reporter_add(reporter, &row[KIND_TIME], time_ns);
        pfw_reporter_add(reporter, &all_ns, time_ns);
    }
    for (size_t at = 0; at <= METADATA; at++) {
        pfw_cell *row = rows[at];

        row[KIND_PERCENT] = pfw_reporter_ratio(reporter, row[KIND_TIME], all_ns, 100);
        row[KIND_BANDWIDTH] =
            pfw_reporter_ratio(reporter, row[KIND_BYTES], row[KIND_TIME], PFW_SECOND_NS);
        if (row[KIND_CALLS] != PFW_MISSING)
            pfw_reporter_row(reporter, table, row);
    }
    note_totals(reporter, rows[METADATA][KIND_TIME], all_ns);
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
        pfw_role role = pfw_totals_class(reporter, row).role;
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

static pfw_table *open_breakdown(pfw_reporter *reporter, pfw_section_spec spec, const char *key,
                                 pfw_type type)
{
    const pfw_column columns[BREAKDOWN_COLUMNS] = {
        {.name = key, .type = type},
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

static void add_group(pfw_reporter *reporter, pfw_column *columns, size_t row,
                      const pfw_table *groups, size_t group, pfw_role role)
{
    static const size_t byte_columns[] = {READ_BYTES, WRITTEN_BYTES, COPIED_BYTES};
    pfw_cell time_ns = pfw_cell_at(groups, BY_DUR, group);
    pfw_cell bytes = pfw_cell_at(groups, BY_SIZE, group);

    pfw_reporter_add(reporter, &columns[CALLS].cells[row], pfw_cell_at(groups, BY_COUNT, group));
    pfw_reporter_add(reporter, &columns[TIME].cells[row], time_ns);
    if (!(TRANSFERS & 1U << role))
        return;
    pfw_reporter_add(reporter, &columns[TRANSFER_TIME].cells[row], time_ns);
    pfw_reporter_add(reporter, &columns[byte_columns[role - PFW_ROLE_READ]].cells[row], bytes);
}

/* Adds up groups of a key, cat and name by their key. Bandwidth is over over_ns, or if that is 0,
 * over the time in reads and writes. */
static void fold(pfw_reporter *reporter, pfw_table *table, const pfw_table *groups,
                 pfw_dictionary *rows, int64_t over_ns)
{
    pfw_class_cache known = {0};

    for (size_t group = 0; group < groups->row_count && !reporter->failed; group++) {
        pfw_event_class event_class =
            pfw_classify_cached(&known, reporter->texts, pfw_cell_at(groups, BY_CAT, group),
                                pfw_cell_at(groups, BY_NAME, group));

        if (!(FILE_CALLS & 1U << event_class.role))
            continue;

        uint32_t row =
            pfw_reporter_keyed_row(reporter, table, rows, pfw_cell_at(groups, BY_KEY, group));

        if (row != PFW_NO_ID)
            add_group(reporter, table->columns, row, groups, group, event_class.role);
    }
    pfw_dictionary_free(rows);

    for (size_t row = 0; !reporter->failed && row < table->row_count; row++) {
        pfw_cell bytes = pfw_cell_at(table, READ_BYTES, row);

        pfw_reporter_add(reporter, &bytes, pfw_cell_at(table, WRITTEN_BYTES, row));
        pfw_reporter_add(reporter, &bytes, pfw_cell_at(table, COPIED_BYTES, row));
        table->columns[BANDWIDTH].cells[row] = pfw_reporter_ratio(
            reporter, bytes, over_ns ? over_ns : pfw_cell_at(table, TRANSFER_TIME, row),
            PFW_SECOND_NS);
    }
}

static pfw_status write_by_rank(pfw_reporter *reporter, pfw_query query, pfw_error *error)
{
    pfw_table *table = open_breakdown(reporter, (pfw_section_spec){"ranks", "Ranks", .shown = 8},
                                      "rank", PFW_TYPE_ID);
    pfw_table *groups;

    query.group_by = "rank,cat,name";
    query.sort = "rank";
    PFW_TRY(pfw_reporter_ask(reporter, query, &groups, error));
    fold(reporter, table, groups, &(pfw_dictionary){0}, 0);
    pfw_reporter_sort(reporter, table, TIME, true);
    return PFW_OK;
}

static pfw_status write_by_file(pfw_reporter *reporter, pfw_query query, pfw_error *error)
{
    pfw_table *table = open_breakdown(reporter, (pfw_section_spec){"files", "Files", .shown = 10},
                                      "file", PFW_TYPE_TEXT);
    pfw_table *groups;

    query.group_by = "file,cat,name";
    PFW_TRY(pfw_reporter_narrow(reporter, &query.selection, "where", "has(file)", error));
    PFW_TRY(pfw_reporter_ask(reporter, query, &groups, error));
    fold(reporter, table, groups, &(pfw_dictionary){0}, 0);
    pfw_reporter_sort(reporter, table, TIME, true);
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

static pfw_status choose_bucket(pfw_reporter *reporter, pfw_query query, int64_t *bucket_ns,
                                pfw_error *error)
{
    pfw_wide span_ns = 0;
    pfw_table *ends;

    query.aggregates = "min:ts,max:ts";
    PFW_TRY(pfw_reporter_ask(reporter, query, &ends, error));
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

static pfw_status write_over_time(pfw_reporter *reporter, pfw_query query, pfw_error *error)
{
    pfw_section_spec spec = {"timeline", .bar = "bandwidth", .chart = PFW_CHART_COLUMNS,
                             .series = {"bandwidth"}};
    pfw_dictionary rows = {0};
    pfw_table *groups;

    PFW_TRY(pfw_reporter_keep_span(reporter, &query.selection, error));
    PFW_TRY(choose_bucket(reporter, query, &query.bucket_ns, error));
    query.group_by = "cat,name";
    query.sort = "start";
    PFW_TRY(pfw_reporter_ask(reporter, query, &groups, error));
    spec.title = pfw_reporter_format(reporter, "Bandwidth over time, in steps of %s",
                                     pfw_human_time((double)query.bucket_ns).text);

    pfw_table *table = open_breakdown(reporter, spec, "start", PFW_TYPE_OFFSET);

    /* A pause in I/O is a result too, so empty buckets get their rows. */
    for (pfw_wide start_ns = groups->row_count ? pfw_cell_at(groups, BY_KEY, 0) : 0;
         groups->row_count && start_ns <= pfw_cell_at(groups, BY_KEY, groups->row_count - 1);
         start_ns += query.bucket_ns) {
        uint32_t row = pfw_reporter_keyed_row(reporter, table, &rows, (pfw_cell)start_ns);

        if (row == PFW_NO_ID)
            break;
        table->columns[CALLS].cells[row] = 0;
    }
    fold(reporter, table, groups, &rows, query.bucket_ns);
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
    pfw_bins bins[PFW_COUNT_OF(roles)];

    for (size_t at = 0; at < PFW_COUNT_OF(roles); at++) {
        const pfw_selection *selection;

        PFW_TRY(pfw_reporter_select(reporter, roles[at], &selection, error));
        PFW_TRY(pfw_bins_scan(reporter, selection, pfw_field_of(PFW_FIELD_SIZE), &bins[at], error));
    }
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
    pfw_query query = {.aggregates = "count,sum:dur,sum:size"};

    PFW_TRY(pfw_reporter_select(reporter, FILE_CALLS, &query.selection, error));
    write_kinds(reporter);
    write_operations(reporter);
    PFW_TRY(write_by_rank(reporter, query, error));
    PFW_TRY(write_by_file(reporter, query, error));
    PFW_TRY(write_sizes(reporter, error));
    PFW_TRY(write_over_time(reporter, query, error));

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
