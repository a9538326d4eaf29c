#include "pfw/report.h"

#include "report/kinds.h"
#include "report/problems.h"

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

static pfw_status add_the_rest(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_table *totals = reporter->totals;
    const pfw_report_kind *kind;
    pfw_roles present = reporter->roles | pfw_run_own_roles(reporter->run) | PFW_ALWAYS;

    /* Missing sums sort last. */
    if (totals->row_count > 0 && pfw_cell_at(totals, PFW_TOTALS_SUM_DUR, 0) != PFW_MISSING)
        present |= PFW_WITH_DURATIONS;
    for (size_t at = 0; (kind = pfw_report_kind_at(at)); at++)
        if (kind->applies_to & present)
            PFW_TRY(pfw_reporter_make(reporter, pfw_report_name(at),
                                      kind->make_in_page ? kind->make_in_page : kind->make, error));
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

static pfw_status make(pfw_reporter *reporter, size_t index, pfw_error *error)
{
    const pfw_report_kind *kind = pfw_report_kind_at(index);
    const char *name = pfw_report_name(index);

    PFW_TRY(pfw_reporter_open(reporter, error));
    reporter->result->texts = reporter->texts;
    reporter->result->matched_nothing = reporter->totals->row_count == 0;
    PFW_TRY(pfw_reporter_make(reporter, name, kind->make, error));
    if (kind != &PFW_SUMMARY_REPORT)
        pfw_warn_of_problems(reporter);
    if (reporter->options->everything) {
        PFW_TRY(pfw_reporter_make(reporter, name, pfw_make_slowest_calls, error));
        PFW_TRY(add_the_rest(reporter, error));
    }
    return reporter->failed ? pfw_fail_memory(error)
                            : publish(reporter->result, reporter->options->limit, error);
}

pfw_status pfw_report_run(pfw_run *run, pfw_run *other, const pfw_report_options *options,
                          pfw_report **report, pfw_error *error)
{
    pfw_reporter reporter = {.run = run, .other = other, .options = options};
    size_t index;

    *report = NULL;
    PFW_TRY(pfw_report_choose(options, &index, error));
    if ((pfw_report_kind_at(index) == &PFW_COMPARE_REPORT) != (other != NULL))
        return pfw_fail(error, PFW_USAGE, "%s takes %s", pfw_report_name(index),
                        other ? "one run" : "two runs");
    reporter.result = calloc(1, sizeof *reporter.result);
    if (!reporter.result)
        return pfw_fail_memory(error);

    pfw_status status = make(&reporter, index, error);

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
