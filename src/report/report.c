#include "pfw/report.h"

#include "base/suggest.h"
#include "report/makers.h"
#include "report/measure.h"
#include "report/problems.h"

enum {
    TAKES_EVERYTHING = 1 << 0,
    TAKES_FIELD = 1 << 1,
    TAKES_BUCKET = 1 << 2,
    TAKES_DIALECT = 1 << 3,
    TAKES_PAIRING = 1 << 4,
    TAKES_CALLERS = 1 << 5,
    TAKES_GATE = 1 << 6,
    TAKES_RUNS = 1 << 7,
    TAKES_FOLDERS = 1 << 8,
};

/* Beside the roles: some selected event has a duration. */
#define DURATIONS (1U << PFW_ROLE_COUNT)
#define ALWAYS (DURATIONS << 1)

typedef struct {
    const char *name;
    const char *heading;
    pfw_report_maker *make;
    pfw_status (*check)(const pfw_report_options *options, pfw_error *error);
    unsigned takes;
    pfw_roles applies_to;           /* a page of every report has it if any of these is selected */
    pfw_report_maker *make_in_page; /* where that differs from make */
} report_kind;

/* The simulation holds every step, and costs a page more than any other report. */
static pfw_status make_dlio_if_small(pfw_reporter *reporter, pfw_error *error)
{
    const int64_t most_events = 5000000;
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);
    const pfw_table *totals = reporter->totals;
    pfw_wide selected = 0;

    for (size_t row = 0; row < totals->row_count; row++)
        selected += pfw_reporter_wide(reporter, pfw_cell_at(totals, PFW_TOTALS_COUNT, row));
    if (PFW_MIN(selected, (pfw_wide)(facts->events - facts->aggregated_calls)) <= most_events)
        return pfw_make_dlio(reporter, error);

    pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                      "A page of so many events leaves out the simulation. `pfw-report dlio` gives "
                      "the workload.");
    return PFW_OK;
}

static const report_kind KINDS[] = {
    {"summary", "The run", pfw_make_summary, .takes = TAKES_EVERYTHING},
    {"diagnose", "Why the job was slow", pfw_make_diagnose, .applies_to = ALWAYS},
    {"budget", "Where each rank's time went", pfw_make_budget, .applies_to = DURATIONS,
     .make_in_page = pfw_make_budget_with_heat_maps},
    {"steps", "Epochs and steps", pfw_make_steps, .applies_to = PFW_ROLE(EPOCH) | PFW_ROLE(STEP)},
    {"phases", "Phases of training", pfw_make_phases,
     .applies_to = PFW_ROLE(PREPROCESS) - PFW_ROLE(ROOT)},
    {"ranks", "Which rank is slow", pfw_make_ranks,
     .applies_to = PFW_ROLE(COMPUTE) | PFW_ROLE(WAIT) | PFW_ROLES_OF_IO | PFW_ROLE(OPERATOR) |
                   PFW_ROLE(GPU_COMPUTE)},
    {"overlap", "What compute did not hide", pfw_make_overlap, .applies_to = PFW_ROLE(COMPUTE)},
    {"gpu", "What the GPUs did", pfw_make_gpu, .applies_to = PFW_ROLES_OF_GPU},
    {"io", "Input and output", pfw_make_io, .takes = TAKES_BUCKET, .applies_to = PFW_ROLES_OF_IO},
    {"dataflow", "Which program fed which", pfw_make_dataflow,
     .applies_to = PFW_ROLE(WRITE) | PFW_ROLE(COPY)},
    {"tree", "How calls nest", pfw_make_tree, .takes = TAKES_CALLERS, .applies_to = DURATIONS},
    {"histogram", "Distribution", pfw_make_histogram, pfw_check_measure, TAKES_FIELD,
     .applies_to = DURATIONS},
    {"fit", "Fitted models", pfw_make_fit, pfw_check_measure, TAKES_FIELD, PFW_ROLE(COMPUTE),
     pfw_make_compute_fit},
    {"dlio", "A DLIO workload", pfw_make_dlio, pfw_check_dlio, TAKES_DIALECT, PFW_ROLE(ITEM),
     make_dlio_if_small},
    {"idle", "Idle CPUs and running tasks", pfw_make_idle, .applies_to = PFW_ROLE(SWITCH)},
    {"compare", "What changed", pfw_make_compare, pfw_check_compare, .takes = TAKES_GATE},
    {"scaling", "How the job scales", pfw_make_scaling, .takes = TAKES_RUNS},
    {"latency", "Message latency", pfw_make_latency, pfw_check_latency, .takes = TAKES_PAIRING},
    {"replay", "A job for fio", pfw_make_replay, pfw_check_replay, .takes = TAKES_FOLDERS},
};

const char *pfw_report_name(size_t index)
{
    return index < PFW_COUNT_OF(KINDS) ? KINDS[index].name : NULL;
}

const char *pfw_report_heading(const char *name)
{
    const report_kind *kind = KINDS;

    while (strcmp(kind->name, name) != 0)
        kind++;
    return kind->heading;
}

const pfw_column *pfw_column_named(const pfw_table *table, const char *name)
{
    for (size_t at = 0; name && at < table->column_count; at++)
        if (strcmp(table->columns[at].name, name) == 0)
            return &table->columns[at];
    return NULL;
}

bool pfw_column_is_empty(const pfw_column *column, size_t first, size_t end)
{
    for (size_t row = first; row < end; row++)
        if (column->cells[row] != PFW_MISSING)
            return false;
    return true;
}

static pfw_status find_kind(const char *name, const report_kind **kind, pfw_error *error)
{
    const char *names[PFW_COUNT_OF(KINDS) + 1];
    size_t chosen = 0;

    for (size_t at = 0; at < PFW_COUNT_OF(names); at++)
        names[at] = pfw_report_name(at);
    if (name)
        PFW_TRY(pfw_choose("report", pfw_bytes_of(name), names, &chosen, error));
    *kind = &KINDS[chosen];
    return PFW_OK;
}

static pfw_status check(const pfw_report_options *options, const report_kind **kind,
                        pfw_error *error)
{
    const struct {
        bool is_given;
        unsigned bit;
        const char *message;
    } uses[] = {
        {options->everything, TAKES_EVERYTHING, "only summary can hold every report"},
        {options->field != NULL, TAKES_FIELD, "--field is for histogram and fit"},
        {options->callers != NULL, TAKES_CALLERS, "--callers is for tree"},
        {options->fail_on != NULL, TAKES_GATE, "--fail-on is for compare"},
        {options->run_count > 0, TAKES_RUNS, "several runs are for scaling"},
        {options->root || options->folder, TAKES_FOLDERS, "--root is for replay"},
        {options->bucket_ns != 0, TAKES_BUCKET, "--bucket is for io"},
        {options->dialect || options->seed, TAKES_DIALECT, "--dialect and --seed are for dlio"},
        {options->from || options->to || options->key || options->from_where || options->to_where,
         TAKES_PAIRING, "--from, --to and --key are for latency"},
    };

    PFW_TRY(find_kind(options->name, kind, error));
    for (size_t at = 0; at < PFW_COUNT_OF(uses); at++)
        if (uses[at].is_given && !((*kind)->takes & uses[at].bit))
            return pfw_fail(error, PFW_USAGE, "%s, not %s", uses[at].message, (*kind)->name);
    if (options->bucket_ns < 0)
        return pfw_fail(error, PFW_USAGE, "--bucket must be above 0, as in 1s");
    return (*kind)->check ? (*kind)->check(options, error) : PFW_OK;
}

pfw_status pfw_report_check(const pfw_report_options *options, pfw_error *error)
{
    const report_kind *kind;

    return check(options, &kind, error);
}

/* A report that the trace cannot support becomes a warning: the page is still worth having. */
static pfw_status add_the_rest(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_table *totals = reporter->totals;
    pfw_roles present = reporter->roles | pfw_run_own_roles(reporter->run) | ALWAYS;

    /* Missing sums sort last. */
    if (totals->row_count > 0 && pfw_cell_at(totals, PFW_TOTALS_SUM_DUR, 0) != PFW_MISSING)
        present |= DURATIONS;
    for (const report_kind *kind = KINDS; kind < KINDS + PFW_COUNT_OF(KINDS); kind++) {
        pfw_report_maker *make = kind->make_in_page ? kind->make_in_page : kind->make;

        if (!(kind->applies_to & present))
            continue;

        pfw_status status = pfw_reporter_make(reporter, kind->name, make, error);

        if (status == PFW_BAD_INPUT && kind->make == pfw_make_dlio)
            pfw_reporter_note(reporter, PFW_NOTE_WARNING, "%s", error->message);
        else if (status != PFW_OK)
            return status;
    }
    return PFW_OK;
}

static pfw_status publish(pfw_result *result, uint64_t limit, pfw_error *error)
{
    pfw_report *report = &result->report;
    pfw_report_table *tables =
        pfw_arena_array(&result->storage, result->sections.count + 1, sizeof *tables);

    if (!tables)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < result->sections.count; at++) {
        pfw_section *section = &result->sections.items[at];

        section->all_rows = PFW_MAX(section->all_rows, section->table->row_count);
        if (limit && section->spec.shown) {
            section->spec.shown = (size_t)limit;
            *section->table = pfw_section_shown(section);
        }
        if (!section->spec.is_only_drawn)
            tables[report->table_count++] = (pfw_report_table){section->report, section->spec.name,
                                                               section->spec.title, section->table};
    }
    report->tables = tables;
    report->notes = result->notes.items;
    report->note_count = result->notes.count;
    return PFW_OK;
}

static pfw_status make(pfw_reporter *reporter, const report_kind *kind, pfw_error *error)
{
    PFW_TRY(pfw_reporter_open(reporter, error));
    reporter->result->texts = reporter->texts;
    reporter->result->matched_nothing = reporter->totals->row_count == 0;
    PFW_TRY(pfw_reporter_make(reporter, kind->name, kind->make, error));
    if (kind->make != pfw_make_summary)
        pfw_warn_of_problems(reporter);
    if (reporter->options->everything) {
        PFW_TRY(pfw_reporter_make(reporter, kind->name, pfw_make_slowest_calls, error));
        PFW_TRY(add_the_rest(reporter, error));
    }
    return reporter->failed ? pfw_fail_memory(error)
                            : publish(reporter->result, reporter->options->limit, error);
}

pfw_status pfw_report_run(pfw_run *run, pfw_run *other, const pfw_report_options *options,
                          pfw_report **report, pfw_error *error)
{
    pfw_reporter reporter = {.run = run, .other = other, .options = options};
    const report_kind *kind;

    *report = NULL;
    PFW_TRY(check(options, &kind, error));
    if ((kind->make == pfw_make_compare) != (other != NULL))
        return pfw_fail(error, PFW_USAGE, "%s takes %s", kind->name,
                        other ? "one run" : "two runs");
    reporter.result = calloc(1, sizeof *reporter.result);
    if (!reporter.result)
        return pfw_fail_memory(error);

    pfw_status status = make(&reporter, kind, error);

    pfw_reporter_close(&reporter);
    if (status == PFW_OK)
        *report = &reporter.result->report;
    else
        pfw_report_close(&reporter.result->report);
    return status;
}

void pfw_report_close(pfw_report *report)
{
    pfw_result *result = (pfw_result *)report;

    if (!report)
        return;
    for (size_t at = 0; at < result->sections.count; at++)
        pfw_table_close(result->sections.items[at].table);
    free(result->sections.items);
    free(result->notes.items);
    pfw_arena_free(&result->storage);
    free(result);
}
