/* Which program read what another had written. */
#include "report/dataflow/candidates.h"
#include "report/dataflow/file_flows.h"
#include "report/io/tables.h"
#include "report/kinds.h"

enum {
    WRITER,
    READER,
    FILES,
    BYTES
};

static pfw_status total_programs(pfw_reporter *reporter, const pfw_table *flows,
                                 pfw_table **programs, pfw_error *error)
{
    pfw_table numbered = *flows;
    pfw_cell *places = pfw_reporter_add_column(reporter, &numbered, "place", PFW_TYPE_COUNT);

    if (!places)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < flows->row_count; row++)
        places[row] = (pfw_cell)row;
    return pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_plan_open_table(&numbered),
                   {.group_by = "writer,reader",
                    .aggregates = "files=count,bytes=sum(bytes),delay=min(delay)",
                    .sort = "min(place)"}),
        programs, error);
}

static pfw_status note_largest(pfw_reporter *reporter, const pfw_table *programs, pfw_error *error)
{
    pfw_table *top;

    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_plan_open_table(programs),
                                        {.sort = "-bytes,-files", .limited = true, .limit = 1}),
                             &top, error));

    pfw_cell files = pfw_cell_at(top, FILES, 0);
    bool is_same = pfw_cell_at(top, WRITER, 0) == pfw_cell_at(top, READER, 0);
    const char *bytes =
        pfw_cell_at(top, BYTES, 0) == PFW_MISSING
            ? ""
            : pfw_reporter_format(reporter, "%s of ", pfw_reporter_shown(reporter, top, BYTES, 0));

    pfw_reporter_note(
        reporter, PFW_NOTE_FINDING, "%s%s read %s%s %s that %s%s had written.",
        programs->row_count == 1
            ? ""
            : pfw_reporter_format(reporter,
                                  "Data passed between %zu pairs of programs. Most of all, ",
                                  programs->row_count),
        pfw_reporter_shown(reporter, top, READER, 0), bytes, pfw_human_count(files).text,
        pfw_plural(files, "file", "files"), is_same ? "another process of " : "",
        pfw_reporter_shown(reporter, top, WRITER, 0));
    pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                      "Bytes are those read. Delay is the least time from the writer's last "
                      "recorded write to a read. "
                      "An open counts as a transfer without bytes, and renames are followed.");
    return PFW_OK;
}

/* The calls of aggregated rows have no order, and mostly no file. */
static pfw_status note_none(pfw_reporter *reporter, pfw_error *error)
{
    pfw_table *named;

    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_reporter_plan(reporter, NULL),
                                        {.where = PFW_IS_IO " and kind != aggregated and has(file)",
                                         .limited = true,
                                         .limit = 1,
                                         .fields = "ts"}),
                             &named, error));
    if (named->row_count > 0)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "In the %s calls, no process reads a file that another had written.",
                          reporter->left_out             ? "single"
                          : reporter->options->selection ? "selected"
                                                         : "recorded");
    else if (!(reporter->roles & PFW_ROLES_OF_IO))
        return pfw_io_warn_of_no_calls(reporter, error);
    else if (!reporter->left_out)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no selected call names its file; " PFW_RECORD_ARGUMENTS);
    return PFW_OK;
}

static pfw_status make_dataflow(pfw_reporter *reporter, pfw_error *error)
{
    const char *followed =
        pfw_spell_followed(reporter, PFW_OPENING_CALLS "," PFW_RENAMING_CALLS "," PFW_LINKING_CALLS
                                                       "," PFW_REMOVING_CALLS ",close");
    const pfw_expression *test = pfw_expr_has(&reporter->tests, "op");
    pfw_table *flows;
    pfw_table *programs;

    PFW_TRY(pfw_reporter_keep_single(reporter, reporter->options->selection, &test, error));
    PFW_TRY(pfw_find_candidates(reporter, &test, error));
    PFW_TRY(pfw_follow_files(reporter, pfw_reporter_keep_span(reporter, test), followed, &flows,
                             error));
    if (flows->row_count == 0 && reporter->options->everything) {
        reporter->left_out = 0; /* a page leaves this report out, and so its warning */
        return PFW_OK;
    }
    PFW_TRY(total_programs(reporter, flows, &programs, error));
    programs->columns[BYTES].approximate = pfw_column_named(flows, "bytes")->approximate;

    pfw_reporter_section_of(
        reporter,
        (pfw_section_spec){"files", "Files that passed data, by their first read", .shown = 20},
        flows);
    pfw_reporter_section_of(reporter,
                            (pfw_section_spec){"programs", "From program to program", .shown = 20,
                                               .chart = PFW_CHART_EDGES},
                            programs);
    return flows->row_count > 0 ? note_largest(reporter, programs, error)
                                : note_none(reporter, error);
}

const pfw_report_kind PFW_DATAFLOW_REPORT = {
    .heading = "Which program fed which",
    .make = make_dataflow,
    .applies_to = PFW_ROLE(WRITE) | PFW_ROLE(COPY),
};
