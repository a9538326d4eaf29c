/* How much loading and I/O compute did not hide. */
#include "report/makers.h"
#include "report/rank_rows.h"

/* The columns of one activity follow each other. */
enum {
    ALL,
    EXPOSED
};

/* What lies outside compute is what the activity adds to the union with it. The intervals of
 * aggregated rows do not tell. */
static pfw_status add_activity(pfw_reporter *reporter, pfw_table *rows, pfw_roles roles,
                               const char *name, const char *exposed_name, pfw_error *error)
{
    const pfw_expression *test = pfw_reporter_roles(reporter, roles);
    bool may_be_hidden = reporter->roles & roles && reporter->roles & PFW_ROLES_OF_COMPUTE;
    const pfw_expression *either =
        may_be_hidden ? pfw_expr_or(&reporter->tests, test,
                                    pfw_reporter_roles(reporter, PFW_ROLES_OF_COMPUTE))
                      : pfw_reporter_roles(reporter, 0);

    PFW_TRY(pfw_rank_rows_time(reporter, rows, name, test, error));
    PFW_TRY(pfw_rank_rows_time(reporter, rows, exposed_name, either, error));

    const pfw_cell *compute = pfw_column_named(rows, "compute")->cells;
    const pfw_column *columns = pfw_column_named(rows, name);
    pfw_cell *exposed = columns[EXPOSED].cells;

    for (size_t row = 0; row < rows->row_count; row++)
        exposed[row] = columns[EXPOSED].approximate || !pfw_cell_is_integer(exposed[row]) ||
                               compute[row] == PFW_MISSING || columns[ALL].cells[row] == PFW_MISSING
                           ? PFW_MISSING
                           : exposed[row] - compute[row];
    return PFW_OK;
}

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

static void note_verdict(pfw_reporter *reporter, const pfw_table *ranks, const pfw_table *rows)
{
    size_t jobs = PFW_MIN(pfw_budget_threads(reporter)->job_count, (size_t)PFW_DESCRIBED_JOBS);

    pfw_warn_of_mixed_jobs(reporter);
    for (size_t job = 0; job < jobs; job++) {
        note_exposed(reporter, ranks, (pfw_cell)job, "loading", pfw_column_named(rows, "loading"));
        note_exposed(reporter, ranks, (pfw_cell)job, "I/O", pfw_column_named(rows, "io"));
    }
    if (!(reporter->roles & PFW_ROLES_OF_COMPUTE))
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no span is known to be compute, so what it hides is empty; %s",
                          pfw_advise_phase(reporter, "compute"));
    else if (!(reporter->roles & PFW_ROLES_OF_IO) && !reporter->options->selection)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "%s", PFW_NO_IO_CALLS);
}

pfw_status pfw_make_overlap(pfw_reporter *reporter, pfw_error *error)
{
    static const char *const shown[] = {"rank", "compute",    "loading", "loading_exposed",
                                        "io",   "io_exposed", "waiting", NULL};
    static const char *const worst_first[] = {"waiting", "loading_exposed", "io_exposed", "io",
                                              NULL};
    static const char *const needed[] = {"compute", "loading", "io", "waiting", NULL};
    const pfw_section_spec spec = {
        "overlap", "Time of each rank, with its workers; worst first", .shown = 32,
        .chart = PFW_CHART_BARS,
        .series = {"compute", "loading", "loading_exposed", "waiting", "io_exposed"}};
    const pfw_table *ranks;

    PFW_TRY(pfw_budget_ranks(reporter, &ranks, error));

    pfw_table rows = pfw_rank_rows(ranks);

    PFW_TRY(pfw_rank_rows_time(reporter, &rows, "compute",
                               pfw_reporter_roles(reporter, PFW_ROLES_OF_COMPUTE), error));
    PFW_TRY(pfw_rank_rows_time(reporter, &rows, "waiting",
                               pfw_reporter_roles(reporter, PFW_ROLE(WAIT)), error));
    PFW_TRY(add_activity(reporter, &rows, PFW_ROLE(ITEM), "loading", "loading_exposed", error));
    PFW_TRY(add_activity(reporter, &rows, PFW_ROLES_OF_IO, "io", "io_exposed", error));
    PFW_TRY(pfw_rank_rows_section(reporter, spec, &rows,
                                  (pfw_rank_layout){shown, worst_first, needed}, error));
    note_verdict(reporter, ranks, &rows);
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "Each time is the length of a union of intervals. Exposed is the part outside "
        "compute; waiting is the time that the rank stood still for a batch. An "
        "empty time was not recorded, or not selected.");
    return PFW_OK;
}
