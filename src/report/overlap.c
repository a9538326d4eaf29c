/* How much loading and I/O compute did not hide. */
#include "report/makers.h"
#include "report/rank_times.h"

static const size_t COLUMNS[] = {
    PFW_RANK,    PFW_RANK_COMPUTE,    PFW_RANK_LOADING, PFW_RANK_LOADING_EXPOSED,
    PFW_RANK_IO, PFW_RANK_IO_EXPOSED, PFW_RANK_WAITING};

static void note_exposed(pfw_reporter *reporter, const char *what, size_t all_column,
                         size_t exposed_column)
{
    const pfw_table *times = reporter->rank_times;
    double all_ns = 0;
    double exposed_ns = 0;
    double ranks = 0;

    for (size_t row = 0; row < times->row_count; row++) {
        if (pfw_cell_at(times, exposed_column, row) == PFW_MISSING)
            continue;
        all_ns += pfw_reporter_real(reporter, pfw_cell_at(times, all_column, row));
        exposed_ns += pfw_reporter_real(reporter, pfw_cell_at(times, exposed_column, row));
        ranks++;
    }
    if (all_ns > 0)
        pfw_reporter_note(
            reporter, PFW_NOTE_FINDING, "Compute hides %.0f%% of %s, and leaves %s a rank exposed.",
            100 * (1 - exposed_ns / all_ns), what, pfw_human_time(exposed_ns / ranks).text);
}

pfw_status pfw_make_overlap(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_section_spec spec = {
        "overlap", "Time of each rank, with its workers", .shown = 32, .chart = PFW_CHART_BARS,
        .series = {"compute", "loading", "loading_exposed", "waiting", "io_exposed"}};

    PFW_TRY(pfw_rank_times(reporter, PFW_ROLE(COMPUTE) | PFW_ROLE(ITEM) | PFW_ROLE(WAIT), error));
    pfw_rank_section(reporter, spec, COLUMNS, PFW_COUNT_OF(COLUMNS));
    note_exposed(reporter, "loading", PFW_RANK_LOADING, PFW_RANK_LOADING_EXPOSED);
    note_exposed(reporter, "I/O", PFW_RANK_IO, PFW_RANK_IO_EXPOSED);
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "Each time is the length of a union of intervals. Exposed is the part outside "
        "compute; waiting is the time that the rank stood still for a batch.");
    return PFW_OK;
}
