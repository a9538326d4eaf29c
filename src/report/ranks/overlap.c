/* How much loading and I/O compute did not hide. */
#include "report/budget/advice.h"
#include "report/kinds.h"
#include "report/ranks/rows.h"
#include "report/ranks/unions.h"

/* The columns of one activity follow each other. */
enum {
    ALL,
    EXPOSED
};

static void note_exposed(pfw_reporter *reporter, const pfw_table *ranks, pfw_cell job,
                         const char *what, const pfw_column *columns)
{
    double all_ns = 0;
    double exposed_ns = 0;
    double count = 0;

    for (size_t row = 0; row < ranks->row_count; row++) {
        if (columns[EXPOSED].cells[row] == PFW_MISSING ||
            pfw_cell_at(ranks, PFW_BUDGET_JOB, row) != job)
            continue;
        all_ns += pfw_reporter_real(reporter, columns[ALL].cells[row]);
        exposed_ns += pfw_reporter_real(reporter, columns[EXPOSED].cells[row]);
        count++;
    }
    if (all_ns > 0)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "Compute hides %.0f%% of %s, and leaves %s a rank%s exposed.",
                          100 * (1 - exposed_ns / all_ns), what,
                          pfw_human_time(exposed_ns / count).text,
                          pfw_job_suffix(reporter, ranks, job));
}

static pfw_status note_verdict(pfw_reporter *reporter, const pfw_table *ranks,
                               const pfw_table *rows, pfw_error *error)
{
    size_t jobs = PFW_MIN(pfw_budget_threads(reporter)->job_count, (size_t)PFW_DESCRIBED_JOBS);

    pfw_warn_of_mixed_jobs(reporter);
    for (size_t job = 0; job < jobs; job++) {
        note_exposed(reporter, ranks, (pfw_cell)job, "the GPU's communication",
                     pfw_column_named(rows, "communication"));
        note_exposed(reporter, ranks, (pfw_cell)job, "loading", pfw_column_named(rows, "loading"));
        note_exposed(reporter, ranks, (pfw_cell)job, "I/O", pfw_column_named(rows, "io"));
    }
    if (!(reporter->roles & PFW_ROLES_THAT_COMPUTE))
        return pfw_warn_of_no_role(reporter, "compute", "compute, so what it hides is empty",
                                   error);
    if (reporter->roles & PFW_ROLES_OF_IO || reporter->options->selection)
        return PFW_OK;
    if (pfw_selects_profile(reporter))
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "A profile records neither I/O calls nor the loading in workers%s.",
                          reporter->roles & PFW_ROLE(GPU_COMMUNICATION)
                              ? ""
                              : ", and this one has no communication on a GPU");
    else
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "%s", PFW_NO_IO_CALLS);
    return PFW_OK;
}

static pfw_status make_overlap(pfw_reporter *reporter, pfw_error *error)
{
    /* Each list is cut short of communication where no GPU does any. */
    bool communicates = reporter->roles & PFW_ROLE(GPU_COMMUNICATION);
    const char *all = communicates ? "communication" : NULL;
    const char *exposed = communicates ? "communication_exposed" : NULL;
    const char *const shown[] = {"rank",       "compute", "loading", "loading_exposed", "io",
                                 "io_exposed", "waiting", all,       exposed,           NULL};
    const char *const worst_first[] = {"waiting", "loading_exposed", "io_exposed",
                                       "io",      exposed,           NULL};
    const char *const needed[] = {"compute", "loading", "io", "waiting", all, NULL};
    const pfw_section_spec spec = {
        "overlap",
        "Time of each rank, with its workers; worst first",
        .shown = 32,
        .chart = PFW_CHART_BARS,
        .hides_empty = pfw_selects_profile(reporter),
        .series = {"compute", "loading", "loading_exposed", "waiting", "io_exposed", exposed}};
    const pfw_table *ranks;

    PFW_TRY(pfw_budget_ranks(reporter, &ranks, error));

    pfw_table rows = pfw_rank_rows(ranks);

    PFW_TRY(pfw_rank_rows_unions(reporter, &rows, error));
    PFW_TRY(pfw_rank_rows_section(reporter, spec, &rows,
                                  (pfw_rank_layout){shown, worst_first, needed}, error));
    PFW_TRY(note_verdict(reporter, ranks, &rows, error));
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "Each time is the length of a union of intervals. Exposed is the part outside "
        "compute; waiting is the time that the rank stood still for a batch. An "
        "empty time was not recorded, or not selected.%s",
        pfw_computing_note(reporter));
    return PFW_OK;
}

const pfw_report_kind PFW_OVERLAP_REPORT = {
    .heading = "What compute did not hide",
    .make = make_overlap,
    .applies_to = PFW_ROLE(COMPUTE),
};
