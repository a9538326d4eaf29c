/* What the run is, where its time went, and whether it is whole. */
#include "report/makers.h"
#include "report/problems.h"

#include "base/table.h"
#include "expr/expression.h"

/* The columns of the groups by thread. */
enum {
    BY_PROCESS,
    BY_RANK,
    BY_TID,
    BY_HOST,
    BY_COUNT,
    BY_SUM,
    BY_FIRST,
    BY_LAST_START,
    BY_LAST_END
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

static pfw_cell count_distinct(pfw_reporter *reporter, const pfw_table *table, size_t column)
{
    pfw_dictionary seen = {0};

    for (size_t row = 0; row < table->row_count; row++) {
        pfw_cell cell = pfw_cell_at(table, column, row);

        reporter->failed |= cell != PFW_MISSING && pfw_number_cells(&seen, &cell, 1) == PFW_NO_ID;
    }

    pfw_cell count = (pfw_cell)seen.keys.count;

    pfw_dictionary_free(&seen);
    return count;
}

static pfw_cell last_of(const pfw_table *threads, size_t row)
{
    return PFW_MAX(pfw_cell_at(threads, BY_LAST_START, row),
                   pfw_cell_at(threads, BY_LAST_END, row));
}

static pfw_cell span_of(pfw_reporter *reporter, pfw_cell first_ns, pfw_cell last_ns)
{
    return first_ns == PFW_MISSING ? PFW_MISSING
                                   : pfw_reporter_number(reporter, (pfw_wide)last_ns - first_ns);
}

/* Stray events, and those on another clock, would make the run years long. */
static pfw_status move_to_run_clock(pfw_reporter *reporter, pfw_cell *first_ns, pfw_cell *last_ns,
                                    pfw_error *error)
{
    pfw_query query = {.selection = reporter->options->selection,
                       .aggregates = "min:ts,max:ts,max:end"};
    pfw_table *span;

    PFW_TRY(pfw_reporter_keep_span(reporter, &query.selection, error));
    if (query.selection == reporter->options->selection)
        return PFW_OK;
    PFW_TRY(pfw_reporter_ask(reporter, query, &span, error));
    if (span->row_count > 0 && pfw_cell_at(span, 0, 0) != PFW_MISSING) {
        *first_ns = pfw_cell_at(span, 0, 0);
        *last_ns = PFW_MAX(pfw_cell_at(span, 1, 0), pfw_cell_at(span, 2, 0));
    }
    return PFW_OK;
}

static pfw_status write_run(pfw_reporter *reporter, const pfw_table *threads, pfw_error *error)
{
    pfw_cell events = 0;
    pfw_cell thread_count = 0;
    pfw_cell first_ns = PFW_MISSING;
    pfw_cell last_ns = PFW_MISSING;

    for (size_t row = 0; row < threads->row_count; row++) {
        pfw_cell own_ns = pfw_cell_at(threads, BY_FIRST, row);

        pfw_reporter_add(reporter, &events, pfw_cell_at(threads, BY_COUNT, row));
        thread_count += pfw_cell_at(threads, BY_PROCESS, row) != PFW_MISSING ||
                        pfw_cell_at(threads, BY_TID, row) != PFW_MISSING;
        first_ns = row == 0 ? own_ns : PFW_MIN(first_ns, own_ns);
        last_ns = PFW_MAX(last_ns, last_of(threads, row));
    }
    PFW_TRY(move_to_run_clock(reporter, &first_ns, &last_ns, error));

    pfw_reporter_row(
        reporter,
        pfw_reporter_section(reporter, (pfw_section_spec){"run", "Run", PFW_COLUMNS(RUN_COLUMNS),
                                                          .spare = {"last_ts"}}),
        (pfw_cell[]){(pfw_cell)pfw_run_describe(reporter->run)->files, events,
                     count_distinct(reporter, threads, BY_PROCESS), thread_count,
                     count_distinct(reporter, threads, BY_HOST),
                     count_distinct(reporter, threads, BY_RANK), first_ns, last_ns,
                     span_of(reporter, first_ns, last_ns)});
    return PFW_OK;
}

static void write_categories(pfw_reporter *reporter)
{
    static const size_t sums[] = {PFW_TOTALS_COUNT, PFW_TOTALS_SUM_SIZE, PFW_TOTALS_SUM_DUR};
    const pfw_column *totals = reporter->totals->columns;
    const pfw_column columns[] = {totals[PFW_TOTALS_CAT], totals[sums[0]], totals[sums[1]],
                                  totals[sums[2]]};
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"categories", "Categories", PFW_COLUMNS(columns), .shown = 5,
                                     .hides_empty = true, .bar = "sum_dur"});
    pfw_dictionary rows = {0};

    for (size_t at = 0; at < reporter->totals->row_count; at++) {
        uint32_t row =
            pfw_reporter_keyed_row(reporter, table, &rows, totals[PFW_TOTALS_CAT].cells[at]);

        for (size_t sum = 0; row != PFW_NO_ID && sum < PFW_COUNT_OF(sums); sum++)
            pfw_reporter_add(reporter, &table->columns[1 + sum].cells[row],
                             totals[sums[sum]].cells[at]);
    }
    pfw_dictionary_free(&rows);
    pfw_reporter_sort(reporter, table, PFW_COUNT_OF(columns) - 1, true);
}

static void write_names(pfw_reporter *reporter)
{
    const pfw_table *totals = reporter->totals;
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"names", "Names", totals->columns, totals->column_count,
                                     .shown = 8, .hides_empty = true, .spare = {"cat"}});

    reporter->failed |= !table || !pfw_table_append(table, totals);
}

static void write_threads(pfw_reporter *reporter, const pfw_table *threads)
{
    const pfw_column *by = threads->columns;
    const pfw_column columns[] = {by[BY_PROCESS], by[BY_RANK],
                                  by[BY_TID],     by[BY_COUNT],
                                  by[BY_SUM],     {.name = "span", .type = PFW_TYPE_DURATION}};
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"threads", "Threads", PFW_COLUMNS(columns), .shown = 4,
                                     .hides_empty = true});

    for (size_t row = 0; row < threads->row_count; row++)
        pfw_reporter_row(
            reporter, table,
            (pfw_cell[]){by[BY_PROCESS].cells[row], by[BY_RANK].cells[row], by[BY_TID].cells[row],
                         by[BY_COUNT].cells[row], by[BY_SUM].cells[row],
                         span_of(reporter, by[BY_FIRST].cells[row], last_of(threads, row))});
}

static double time_of(pfw_reporter *reporter, pfw_role role)
{
    return pfw_reporter_real(reporter, pfw_role_total(reporter, role, PFW_TOTALS_SUM_DUR));
}

static void note_training(pfw_reporter *reporter)
{
    static const struct {
        pfw_role role;
        const char *label;
    } parts[] = {{PFW_ROLE_COMPUTE, "compute"},
                 {PFW_ROLE_COMMUNICATION, "communication"},
                 {PFW_ROLE_WAIT, "waiting for data"}};
    double loop_ns = time_of(reporter, PFW_ROLE_STEP) + time_of(reporter, PFW_ROLE_WAIT);
    const char *shares = "";

    if (!(reporter->roles & PFW_ROLE(STEP)))
        loop_ns = 0;
    loop_ns = PFW_MAX(loop_ns, time_of(reporter, PFW_ROLE_EPOCH));
    for (size_t at = 0; loop_ns > 0 && at < PFW_COUNT_OF(parts); at++) {
        double share = time_of(reporter, parts[at].role) / loop_ns;

        /* A selection can hold a part without the whole. */
        if (share > 0 && share <= 1)
            shares = pfw_reporter_format(reporter, "%s%s%.0f%% %s", shares, *shares ? ", " : "",
                                         100 * share, parts[at].label);
    }
    if (*shares)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "Training time: %s.", shares);
}

static void note_io(pfw_reporter *reporter)
{
    pfw_cell read = pfw_role_total(reporter, PFW_ROLE_READ, PFW_TOTALS_SUM_SIZE);
    pfw_cell written = pfw_role_total(reporter, PFW_ROLE_WRITE, PFW_TOTALS_SUM_SIZE);
    pfw_cell copied = pfw_role_total(reporter, PFW_ROLE_COPY, PFW_TOTALS_SUM_SIZE);
    const char *moved = "";
    double io_ns = 0;

    for (pfw_role role = PFW_ROLE_READ; role <= PFW_ROLE_NAMESPACE; role++)
        io_ns += time_of(reporter, role);
    if (read != PFW_MISSING)
        moved = pfw_reporter_format(reporter, ", %s read",
                                    pfw_human_bytes(pfw_reporter_real(reporter, read)).text);
    if (written != PFW_MISSING)
        moved = pfw_reporter_format(reporter, "%s, %s written", moved,
                                    pfw_human_bytes(pfw_reporter_real(reporter, written)).text);
    if (copied != PFW_MISSING)
        moved = pfw_reporter_format(reporter, "%s, %s copied", moved,
                                    pfw_human_bytes(pfw_reporter_real(reporter, copied)).text);
    if (reporter->roles & PFW_ROLES_OF_IO)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "I/O: %s in calls over all threads%s.",
                          pfw_human_time(io_ns).text, moved);
}

pfw_status pfw_make_summary(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_query query = {.selection = reporter->options->selection,
                             .group_by = "process,rank,tid,host",
                             .aggregates = "count,sum:dur,min:ts,max:ts,max:end",
                             .sort = "-sum_dur,-count,process,tid"};
    uint64_t unselectable = reporter->left_out;
    pfw_table *threads;

    PFW_TRY(pfw_reporter_ask(reporter, query, &threads, error));
    PFW_TRY(write_run(reporter, threads, error));
    write_categories(reporter);
    write_names(reporter);
    write_threads(reporter, threads);
    note_training(reporter);
    note_io(reporter);
    pfw_reporter_warn_of_sizes(reporter);
    PFW_TRY(pfw_write_problems(reporter, error));

    /* That an aggregated row has no end takes nothing from these tables. */
    reporter->left_out = unselectable;
    pfw_reporter_note(reporter, PFW_NOTE_METHOD, "Sums count nested events at every level.");
    return PFW_OK;
}
