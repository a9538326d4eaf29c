#include "view/grid.h"

/* Times in traces are within this of zero, so differences from a window's ends cannot overflow. */
#define TIME_LIMIT_NS (((int64_t)1 << 62) - 1)

enum {
    QUICK_ROWS = 1000000, /* decoded and drawn in a few frames' time */
    FINE_ROWS = 40000000
};

pfw_status pfw_grid_read(pfw_grid *grid, const pfw_call *call, pfw_error *error)
{
    int64_t origin_ns = pfw_run_describe(call->viewer->run)->origin_ns;
    int64_t from_ns;
    int64_t to_ns;

    *grid = (pfw_grid){.origin_ns = origin_ns == PFW_MISSING ? 0 : origin_ns, .resolution_ns = -1};

    int64_t most_ns = TIME_LIMIT_NS - PFW_MAX(grid->origin_ns, 0);

    PFW_TRY(pfw_call_integer(call, "from", 0, most_ns - 1, &from_ns, error));
    PFW_TRY(pfw_call_integer(call, "to", from_ns + 1, most_ns, &to_ns, error));
    PFW_TRY(pfw_call_integer(call, "columns", 1, PFW_MAX_COLUMNS, &grid->columns, error));

    grid->interval_ns = PFW_MIN(pfw_run_describe(call->viewer->run)->interval_ns, TIME_LIMIT_NS);
    grid->begin_ns = grid->origin_ns + from_ns;
    grid->end_ns = grid->origin_ns + to_ns;
    grid->column_ns = (double)(to_ns - from_ns) / (double)grid->columns;
    grid->columns_per_ns = 1 / grid->column_ns;
    return PFW_OK;
}

void pfw_grid_choose_resolution(pfw_grid *grid, const pfw_call *call, size_t processes)
{
    const pfw_run_facts *facts = pfw_run_describe(call->viewer->run);
    bool is_fine = pfw_call_text(call, "fine") != NULL;
    double budget = is_fine ? FINE_ROWS : QUICK_ROWS;
    double window_ns = (double)(grid->end_ns - grid->begin_ns);

    grid->chunk_rows = (double)facts->events / (double)PFW_MAX(facts->chunks, 1);

    /* A process writes its chunks one after another, so only window / resolution of them can be
     * longer than the resolution. */
    double resolution_ns = window_ns * (double)processes * grid->chunk_rows / budget;

    grid->resolution_ns = (double)facts->events <= budget ? -1 : resolution_ns;
}

static double length_of(const pfw_entry *entry)
{
    return (double)entry->last_end - (double)entry->ts.least;
}

bool pfw_grid_blurs(const pfw_grid *grid, const pfw_entry *entry)
{
    return length_of(entry) > grid->column_ns;
}

bool pfw_grid_takes_summary(const pfw_grid *grid, const pfw_entry *entry)
{
    if (grid->resolution_ns < 0)
        return false;

    /* A large part is a group of chunks, whose own summaries are sharper and nearly as cheap. */
    return !pfw_grid_blurs(grid, entry) ||
           (length_of(entry) <= grid->resolution_ns && (double)entry->rows <= 2 * grid->chunk_rows);
}
