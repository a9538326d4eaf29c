/* The time that the slowest process spent in each phase of training. */
#include "report/makers.h"

/* The POSIX category takes the place after the last phase. */
enum {
    POSIX_PHASE = PFW_ROLE_ITEM + 1,
    PHASE_LIMIT
};

enum {
    BY_PROCESS,
    BY_CAT,
    BY_NAME,
    BY_COUNT,
    BY_SUM
};

enum {
    PHASE,
    MAX_SUM,
    PROCESS,
    MEAN_SUM,
    COUNT
};

static const pfw_column COLUMNS[] = {
    {.name = "phase", .type = PFW_TYPE_TEXT},   {.name = "max_sum_dur", .type = PFW_TYPE_DURATION},
    {.name = "process", .type = PFW_TYPE_TEXT}, {.name = "mean_sum_dur", .type = PFW_TYPE_DURATION},
    {.name = "count", .type = PFW_TYPE_COUNT},
};

typedef struct {
    pfw_wide count;
    pfw_wide sum_ns;
    unsigned generation;
} process_phase;

typedef struct {
    pfw_wide count;
    pfw_wide sum_ns;
    pfw_wide largest_ns;
    pfw_cell largest_process;
    uint64_t processes;
} phase;

/* Adds up the rows of one process, from first, and returns the row after them. */
static size_t sum_process(const pfw_reporter *reporter, const pfw_table *groups, size_t first,
                          pfw_class_cache *known, process_phase *sums)
{
    pfw_cell process = pfw_cell_at(groups, BY_PROCESS, first);
    size_t row = first;

    for (; row < groups->row_count && pfw_cell_at(groups, BY_PROCESS, row) == process; row++) {
        pfw_cell cat = pfw_cell_at(groups, BY_CAT, row);
        pfw_event_class event_class =
            pfw_classify_cached(known, reporter->texts, cat, pfw_cell_at(groups, BY_NAME, row));
        size_t place = event_class.role < (pfw_role)POSIX_PHASE ? event_class.role : PFW_ROLE_NONE;
        process_phase *sum =
            &sums[pfw_cell_is(reporter->texts, cat, "POSIX") ? POSIX_PHASE : place];

        if (pfw_cell_at(groups, BY_SUM, row) == PFW_MISSING)
            continue;
        if (sum->count == 0 || event_class.generation < sum->generation)
            *sum = (process_phase){.generation = event_class.generation};
        if (event_class.generation == sum->generation) {
            sum->count += pfw_reporter_wide(reporter, pfw_cell_at(groups, BY_COUNT, row));
            sum->sum_ns += pfw_reporter_wide(reporter, pfw_cell_at(groups, BY_SUM, row));
        }
    }
    return row;
}

static void add_process(phase *total, const process_phase *sum, pfw_cell process)
{
    if (sum->count == 0)
        return;
    if (total->processes++ == 0 || sum->sum_ns > total->largest_ns) {
        total->largest_ns = sum->sum_ns;
        total->largest_process = process;
    }
    total->count += sum->count;
    total->sum_ns += sum->sum_ns;
}

static void add_row(pfw_reporter *reporter, pfw_table *table, const char *name, const phase *total)
{
    pfw_cell cells[] = {pfw_reporter_text(reporter, name), PFW_MISSING, PFW_MISSING, PFW_MISSING,
                        PFW_MISSING};

    if (total->processes > 0) {
        cells[MAX_SUM] = pfw_reporter_number(reporter, total->largest_ns);
        cells[PROCESS] = total->largest_process;
        cells[MEAN_SUM] = pfw_reporter_number(reporter, (total->sum_ns + total->processes / 2) /
                                                            total->processes);
        cells[COUNT] = pfw_reporter_number(reporter, total->count);
    }
    pfw_reporter_row(reporter, table, cells);
}

static void write_phases(pfw_reporter *reporter, const phase *totals)
{
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){
                      "phases", "Time in each phase: the largest and the mean sum of a process",
                      PFW_COLUMNS(COLUMNS), .bar = "max_sum_dur", .chart = PFW_CHART_BARS,
                      .series = {"max_sum_dur", "mean_sum_dur"}});
    bool has_phases = false;

    for (pfw_role role = PFW_ROLE_ROOT; role <= PFW_ROLE_ITEM; role++) {
        add_row(reporter, table, pfw_phase_name(role), &totals[role]);
        has_phases |= totals[role].processes > 0;
    }
    add_row(reporter, table, "POSIX", &totals[POSIX_PHASE]);

    if (has_phases)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                          "fetch.block is the training step, fetch.iter the wait for a batch, and "
                          "item the loading of a sample. An empty row was not recorded.");
    else
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no event names a phase of training; " PFW_RECORD_PHASES);
}

pfw_status pfw_make_phases(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_query query = {.selection = reporter->options->selection,
                             .group_by = "process,cat,name",
                             .aggregates = "count,sum:dur",
                             .sort = "process"};
    phase totals[PHASE_LIMIT] = {0};
    pfw_class_cache known = {0};
    pfw_table *groups;

    PFW_TRY(pfw_reporter_ask(reporter, query, &groups, error));
    for (size_t row = 0; row < groups->row_count;) {
        pfw_cell process = pfw_cell_at(groups, BY_PROCESS, row);
        process_phase sums[PHASE_LIMIT] = {0};

        row = sum_process(reporter, groups, row, &known, sums);
        for (size_t at = 0; at < PHASE_LIMIT; at++)
            add_process(&totals[at], &sums[at], process);
    }
    write_phases(reporter, totals);
    return PFW_OK;
}
