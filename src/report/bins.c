#include "report/bins.h"

pfw_status pfw_bins_count(pfw_reporter *reporter, const pfw_expression *test, const char *field,
                          pfw_histogram *bins, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, test);

    pfw_plan_histogram(plan, field, bins);
    PFW_TRY(pfw_reporter_stream(reporter, plan, NULL, NULL, error));
    reporter->estimated += bins->estimated;
    return PFW_OK;
}

void pfw_bins_write(pfw_reporter *reporter, pfw_table *table, const pfw_histogram *bins)
{
    size_t series = table ? table->column_count - PFW_BIN_FIRST_COUNT : 0;
    pfw_cell cells[PFW_BIN_FIRST_COUNT + PFW_MAX_SERIES];
    pfw_histogram all = {0};
    size_t first = 0;
    size_t end = PFW_BIN_COUNT;

    for (size_t at = 0; at < series; at++) {
        pfw_histogram_merge(&all, &bins[at]);
        table->columns[PFW_BIN_FIRST_COUNT + at].approximate = bins[at].estimated > 0;
    }
    while (end > 0 && all.counts[end - 1] == 0)
        end--;
    while (first < end && all.counts[first] == 0)
        first++;

    for (size_t bin = first; bin < end; bin++) {
        pfw_wide to = ((pfw_wide)1 << bin) / 2;

        cells[PFW_BIN_FROM] = bin == 0 ? all.least_negative : (pfw_cell)(to / 2);
        cells[PFW_BIN_TO] = pfw_reporter_number(reporter, to);
        for (size_t at = 0; at < series; at++)
            cells[PFW_BIN_FIRST_COUNT + at] = pfw_reporter_number(reporter, bins[at].counts[bin]);
        pfw_reporter_row(reporter, table, cells);
    }
}

pfw_table *pfw_bins_section(pfw_reporter *reporter, const char *title, pfw_type type,
                            const pfw_histogram *bins)
{
    const pfw_column columns[] = {{.name = "from", .type = type},
                                  {.name = "to", .type = type},
                                  {.name = "count", .type = PFW_TYPE_COUNT}};
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){"histogram", title, PFW_COLUMNS(columns), .bar = "count",
                                     .chart = PFW_CHART_BINS, .series = {"count"}});

    pfw_bins_write(reporter, table, bins);
    return table;
}
