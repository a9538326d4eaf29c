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

static void note_totals(pfw_draft *draft, pfw_cell metadata_ns, pfw_cell all_ns)
{
    static const char *const verbs[] = {"Read", "Wrote", "Copied"};

    for (pfw_role role = PFW_ROLE_READ; role <= PFW_ROLE_COPY; role++) {
        pfw_cell bytes = pfw_census_total(draft, role, PFW_CENSUS_SUM_SIZE);
        double time_ns = pfw_draft_real(draft, pfw_census_total(draft, role, PFW_CENSUS_SUM_DUR));
        double calls = pfw_draft_real(draft, pfw_census_total(draft, role, PFW_CENSUS_COUNT));
        double size = pfw_draft_real(draft, bytes);

        if (bytes != PFW_MISSING && time_ns > 0)
            pfw_draft_note(draft, PFW_NOTE_FINDING, "%s %s, %s a call, at %s.",
                           verbs[role - PFW_ROLE_READ], pfw_human_bytes(size).text,
                           pfw_human_bytes(size / calls).text,
                           pfw_human_bandwidth(size / time_ns * PFW_SECOND_NS).text);
    }
    if (pfw_draft_real(draft, all_ns) > 0 && metadata_ns != PFW_MISSING)
        pfw_draft_note(draft, PFW_NOTE_FINDING,
                       "Metadata calls take %.0f%% of the %s spent in I/O.",
                       pfw_cell_real(pfw_draft_ratio(draft, metadata_ns, all_ns, 100)),
                       pfw_draft_time(draft, all_ns).text);
}

static void write_kinds(pfw_draft *draft)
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
    pfw_table *table = pfw_draft_section(
        draft, (pfw_form){"kinds", "Data against metadata", PFW_COLUMNS(columns), .bar = "time"});
    pfw_cell rows[METADATA + 1][PFW_COUNT_OF(columns)];
    pfw_cell all_ns = PFW_MISSING;

    for (pfw_role role = PFW_ROLE_READ; role <= PFW_ROLE_NAMESPACE; role++) {
        pfw_cell *row = rows[PFW_MIN(role - PFW_ROLE_READ, METADATA)];
        pfw_cell time_ns = pfw_census_total(draft, role, PFW_CENSUS_SUM_DUR);

        if (role != PFW_ROLE_NAMESPACE)
            row[KIND_CALLS] = row[KIND_TIME] = PFW_MISSING;
        row[0] = pfw_draft_text(draft, kind_of(role));
        row[KIND_BYTES] = pfw_census_total(draft, role, PFW_CENSUS_SUM_SIZE);
        pfw_draft_add(draft, &row[KIND_CALLS], pfw_census_total(draft, role, PFW_CENSUS_COUNT));
        pfw_draft_add(draft, &row[KIND_TIME], time_ns);
        pfw_draft_add(draft, &all_ns, time_ns);
    }
    for (size_t at = 0; at <= METADATA; at++) {
        pfw_cell *row = rows[at];

        row[KIND_PERCENT] = pfw_draft_ratio(draft, row[KIND_TIME], all_ns, 100);
        row[KIND_BANDWIDTH] =
            pfw_draft_ratio(draft, row[KIND_BYTES], row[KIND_TIME], PFW_SECOND_NS);
        if (row[KIND_CALLS] != PFW_MISSING)
            pfw_draft_row(draft, table, row);
    }
    note_totals(draft, rows[METADATA][KIND_TIME], all_ns);
}

static void write_operations(pfw_draft *draft)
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
    pfw_table *table =
        pfw_draft_section(draft, (pfw_form){"operations", "Operations", PFW_COLUMNS(columns),
                                            .shown = 12, .spare = {"cat"}});
    const pfw_table *census = draft->census;

    for (size_t row = 0; row < census->row_count; row++) {
        pfw_role role = pfw_census_purpose(draft, row).role;
        pfw_cell cat = pfw_cell_at(census, PFW_CENSUS_CAT, row);
        pfw_cell bytes = pfw_cell_at(census, PFW_CENSUS_SUM_SIZE, row);
        pfw_cell time_ns = pfw_cell_at(census, PFW_CENSUS_SUM_DUR, row);

        if (role >= PFW_ROLE_READ)
            pfw_draft_row(draft, table,
                          (pfw_cell[]){cat, pfw_cell_at(census, PFW_CENSUS_NAME, row),
                                       pfw_draft_text(draft, kind_of(role)),
                                       pfw_cell_at(census, PFW_CENSUS_COUNT, row), bytes, time_ns,
                                       pfw_cell_at(census, PFW_CENSUS_MEAN_DUR, row),
                                       pfw_draft_ratio(draft, bytes, time_ns, PFW_SECOND_NS)});
    }
}

static pfw_table *open_breakdown(pfw_draft *draft, pfw_form form, const char *key, pfw_type type)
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

    form.hides_empty = true;
    form.spare[0] = "transfer_time";
    form.columns = columns;
    form.column_count = BREAKDOWN_COLUMNS;
    return pfw_draft_section(draft, form);
}

static void add_group(pfw_draft *draft, pfw_column *columns, size_t row, const pfw_table *groups,
                      size_t group, pfw_role role)
{
    static const size_t byte_columns[] = {READ_BYTES, WRITTEN_BYTES, COPIED_BYTES};
    pfw_cell time_ns = pfw_cell_at(groups, BY_DUR, group);
    pfw_cell bytes = pfw_cell_at(groups, BY_SIZE, group);

    pfw_draft_add(draft, &columns[CALLS].cells[row], pfw_cell_at(groups, BY_COUNT, group));
    pfw_draft_add(draft, &columns[TIME].cells[row], time_ns);
    if (!(TRANSFERS & 1U << role))
        return;
    pfw_draft_add(draft, &columns[TRANSFER_TIME].cells[row], time_ns);
    pfw_draft_add(draft, &columns[byte_columns[role - PFW_ROLE_READ]].cells[row], bytes);
}

/* Adds up groups of a key, cat and name by their key. Bandwidth is over over_ns, or if that is 0,
 * over the time in reads and writes. */
static void fold(pfw_draft *draft, pfw_table *table, const pfw_table *groups, pfw_dictionary *rows,
                 int64_t over_ns)
{
    pfw_purposes known = {0};

    for (size_t group = 0; group < groups->row_count && !draft->failed; group++) {
        pfw_purpose purpose =
            pfw_purposes_get(&known, draft->texts, pfw_cell_at(groups, BY_CAT, group),
                             pfw_cell_at(groups, BY_NAME, group));

        if (!(FILE_CALLS & 1U << purpose.role))
            continue;

        uint32_t row = pfw_draft_keyed_row(draft, table, rows, pfw_cell_at(groups, BY_KEY, group));

        if (row != PFW_NO_ID)
            add_group(draft, table->columns, row, groups, group, purpose.role);
    }
    pfw_dictionary_free(rows);

    for (size_t row = 0; !draft->failed && row < table->row_count; row++) {
        pfw_cell bytes = pfw_cell_at(table, READ_BYTES, row);

        pfw_draft_add(draft, &bytes, pfw_cell_at(table, WRITTEN_BYTES, row));
        pfw_draft_add(draft, &bytes, pfw_cell_at(table, COPIED_BYTES, row));
        table->columns[BANDWIDTH].cells[row] = pfw_draft_ratio(
            draft, bytes, over_ns ? over_ns : pfw_cell_at(table, TRANSFER_TIME, row),
            PFW_SECOND_NS);
    }
}

static pfw_status write_by_rank(pfw_draft *draft, pfw_query query, pfw_error *error)
{
    pfw_table *table =
        open_breakdown(draft, (pfw_form){"ranks", "Ranks", .shown = 8}, "rank", PFW_TYPE_ID);
    pfw_table *groups;

    query.group_by = "rank,cat,name";
    query.sort = "rank";
    PFW_TRY(pfw_draft_ask(draft, query, &groups, error));
    fold(draft, table, groups, &(pfw_dictionary){0}, 0);
    pfw_draft_sort(draft, table, TIME, true);
    return PFW_OK;
}

static pfw_status write_by_file(pfw_draft *draft, pfw_query query, pfw_error *error)
{
    pfw_table *table =
        open_breakdown(draft, (pfw_form){"files", "Files", .shown = 10}, "file", PFW_TYPE_TEXT);
    pfw_table *groups;

    query.group_by = "file,cat,name";
    PFW_TRY(pfw_draft_narrow(draft, &query.selection, "where", "has(file)", error));
    PFW_TRY(pfw_draft_ask(draft, query, &groups, error));
    fold(draft, table, groups, &(pfw_dictionary){0}, 0);
    pfw_draft_sort(draft, table, TIME, true);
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

static pfw_status choose_bucket(pfw_draft *draft, pfw_query query, int64_t *bucket_ns,
                                pfw_error *error)
{
    pfw_wide span_ns = 0;
    pfw_table *ends;

    query.aggregates = "min:ts,max:ts";
    PFW_TRY(pfw_draft_ask(draft, query, &ends, error));
    if (ends->row_count > 0)
        span_ns = (pfw_wide)pfw_cell_at(ends, 1, 0) - pfw_cell_at(ends, 0, 0);
    *bucket_ns = draft->options->bucket_ns ? draft->options->bucket_ns : round_bucket(span_ns);
    if (span_ns / *bucket_ns >= MOST_BUCKETS)
        return pfw_fail(error, PFW_USAGE,
                        "--bucket %s cuts %s into over a million rows; use a longer one, or --ts",
                        pfw_human_time((double)*bucket_ns).text,
                        pfw_human_time((double)span_ns).text);
    return PFW_OK;
}

static pfw_status write_over_time(pfw_draft *draft, pfw_query query, pfw_error *error)
{
    pfw_form form = {"timeline", .bar = "bandwidth", .chart = PFW_CHART_COLUMNS,
                     .series = {"bandwidth"}};
    pfw_dictionary rows = {0};
    pfw_table *groups;

    PFW_TRY(pfw_draft_keep_span(draft, &query.selection, error));
    PFW_TRY(choose_bucket(draft, query, &query.bucket_ns, error));
    query.group_by = "cat,name";
    query.sort = "start";
    PFW_TRY(pfw_draft_ask(draft, query, &groups, error));
    form.title = pfw_draft_format(draft, "Bandwidth over time, in steps of %s",
                                  pfw_human_time((double)query.bucket_ns).text);

    pfw_table *table = open_breakdown(draft, form, "start", PFW_TYPE_OFFSET);

    /* A pause in I/O is a result too, so empty buckets get their rows. */
    for (pfw_wide start_ns = groups->row_count ? pfw_cell_at(groups, BY_KEY, 0) : 0;
         groups->row_count && start_ns <= pfw_cell_at(groups, BY_KEY, groups->row_count - 1);
         start_ns += query.bucket_ns) {
        uint32_t row = pfw_draft_keyed_row(draft, table, &rows, (pfw_cell)start_ns);

        if (row == PFW_NO_ID)
            break;
        table->columns[CALLS].cells[row] = 0;
    }
    fold(draft, table, groups, &rows, query.bucket_ns);
    return PFW_OK;
}

static pfw_status write_sizes(pfw_draft *draft, pfw_error *error)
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

        PFW_TRY(pfw_draft_select(draft, roles[at], &selection, error));
        PFW_TRY(pfw_bins_scan(draft, selection, pfw_field_of(PFW_FIELD_SIZE), &bins[at], error));
    }
    pfw_bins_write(draft,
                   pfw_draft_section(
                       draft, (pfw_form){"sizes", "Transfer sizes", PFW_COLUMNS(columns),
                                         .chart = PFW_CHART_BINS, .series = {"reads", "writes"}}),
                   bins);
    return PFW_OK;
}

pfw_status pfw_make_io(pfw_draft *draft, pfw_error *error)
{
    pfw_query query = {.aggregates = "count,sum:dur,sum:size"};

    PFW_TRY(pfw_draft_select(draft, FILE_CALLS, &query.selection, error));
    write_kinds(draft);
    write_operations(draft);
    PFW_TRY(write_by_rank(draft, query, error));
    PFW_TRY(write_by_file(draft, query, error));
    PFW_TRY(write_sizes(draft, error));
    PFW_TRY(write_over_time(draft, query, error));

    pfw_draft_warn_of_sizes(draft);
    if (draft->roles & FILE_CALLS)
        pfw_draft_note(draft, PFW_NOTE_METHOD,
                       "Times are sums over POSIX and STDIO calls, and bandwidth is bytes over the "
                       "time in transfers: what one thread sees. Over time it is the whole "
                       "job's bytes over the step, each call counted where it starts.");
    else
        pfw_draft_note(draft, PFW_NOTE_WARNING, "%s", PFW_NO_IO_CALLS);
    return PFW_OK;
}
