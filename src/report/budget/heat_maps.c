/* The budget of each rank over time. Communication has no map: it is long for the ranks that wait,
 * and the parts here are long for the rank that they wait for. */
#include "report/budget/tables.h"
#include "report/kinds.h"
#include "write/scale.h"

enum {
    MOST_BUCKETS = 200,
    FEWEST_BUCKETS = 10,
    MOST_CELLS = 400000, /* ranks times buckets, which take about 50 MiB */
};

static const pfw_column COLUMNS[] = {
    {.name = "start", .type = PFW_TYPE_OFFSET},
    {.name = "rank", .type = PFW_TYPE_TEXT},
    {.name = "percent", .type = PFW_TYPE_REAL},
};

/* The columns of the budget from first to last add up to what is shown. */
typedef struct {
    const char *name;
    const char *what;
    size_t first;
    size_t last;
} heat_map;

static const heat_map MAPS[] = {
    {"compute_map", "compute", PFW_BUDGET_COMPUTE, PFW_BUDGET_COMPUTE},
    {"storage_map", "waiting, checkpoints and I/O", PFW_BUDGET_WAITING, PFW_BUDGET_IO},
};

static double time_of(pfw_reporter *reporter, const heat_map *map, const pfw_table *table,
                      size_t row)
{
    double time_ns = 0;

    for (size_t at = map->first; at <= map->last; at++)
        time_ns += pfw_reporter_real(reporter, pfw_cell_at(table, at, row));
    return time_ns;
}

static bool is_blank(pfw_reporter *reporter, const heat_map *map, const pfw_table *pieces)
{
    for (size_t row = 0; row < pieces->row_count; row++)
        if (time_of(reporter, map, pieces, row) > 0)
            return false;
    return true;
}

static void add_map(pfw_reporter *reporter, const heat_map *map, const pfw_table *pieces,
                    int64_t bucket_ns)
{
    const char *title = pfw_reporter_format(reporter, "Percent of each %s spent in %s",
                                            pfw_human_time((double)bucket_ns).text, map->what);
    pfw_table *table = pfw_reporter_section(
        reporter,
        (pfw_section_spec){map->name, title, PFW_COLUMNS(COLUMNS), .chart = PFW_CHART_HEAT,
                           .bucket_ns = bucket_ns, .is_only_drawn = true});
    pfw_cell label = PFW_MISSING;

    for (size_t row = 0; row < pieces->row_count; row++) {
        pfw_cell rank = pfw_cell_at(pieces, PFW_PIECE_ROW, row);
        double percent = 100 * time_of(reporter, map, pieces, row) / (double)bucket_ns;

        if (row == 0 || rank != pfw_cell_at(pieces, PFW_PIECE_ROW, row - 1))
            label = pfw_reporter_text(reporter, pfw_budget_label(reporter, (size_t)rank));
        pfw_reporter_row(reporter, table,
                         (pfw_cell[]){pfw_cell_at(pieces, PFW_PIECE_START, row), label,
                                      pfw_cell_from_real(percent)});
    }
}

/* 0 if the ranks are too many for a map. */
static pfw_status choose_bucket(pfw_reporter *reporter, const pfw_table *ranks, int64_t *bucket_ns,
                                pfw_error *error)
{
    size_t buckets = PFW_MIN(MOST_CELLS / PFW_MAX(ranks->row_count, 1), MOST_BUCKETS);
    pfw_plan *plan = pfw_plan_open_table(ranks);
    pfw_table *ends;

    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN,
                                               .column = ranks->columns[PFW_BUDGET_BEGIN].name});
    pfw_plan_aggregate(
        plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = ranks->columns[PFW_BUDGET_END].name});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &ends, error));

    double span_ns = (double)(pfw_reporter_wide(reporter, pfw_cell_at(ends, 1, 0)) -
                              pfw_reporter_wide(reporter, pfw_cell_at(ends, 0, 0)));

    *bucket_ns = buckets >= FEWEST_BUCKETS && span_ns >= (double)buckets
                     ? (int64_t)pfw_round_step(span_ns / (double)buckets)
                     : 0;
    return PFW_OK;
}

pfw_status pfw_make_budget_with_heat_maps(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_table *ranks;
    const pfw_table *pieces;
    int64_t bucket_ns;

    PFW_TRY(PFW_BUDGET_REPORT.make(reporter, error));
    PFW_TRY(pfw_budget_ranks(reporter, &ranks, error));
    PFW_TRY(choose_bucket(reporter, ranks, &bucket_ns, error));
    /* Separate jobs share no time. */
    if (!bucket_ns || pfw_budget_threads(reporter)->job_count > 1)
        return PFW_OK;

    PFW_TRY(pfw_budget_buckets(reporter, bucket_ns, &pieces, error));
    for (const heat_map *map = MAPS; map < MAPS + PFW_COUNT_OF(MAPS); map++)
        if (!is_blank(reporter, map, pieces))
            add_map(reporter, map, pieces, bucket_ns);
    return PFW_OK;
}
